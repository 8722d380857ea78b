#!/bin/sh
# Prints a CSV history in which "step" has each argument's value in turn, and "load" stays flat.
echo run,commit,time,branch,testbed,benchmark,unit,better,value
i=0
for value in "$@"; do
  i=$((i + 1))
  start="r$i,c$i,$((1767225600 + i * 3600)),main,rig"
  echo "$start,step,ms,lower,$value.$((i * 7 % 5))"
  echo "$start,load,ms,lower,200.$((i * 3 % 7))"
done
