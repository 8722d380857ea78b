#!/bin/sh
# Times a loop of about a tenth of a second for each round that the checkout asks for.
start=$(date +%s%N)
awk -v rounds="$(cat rounds)" 'BEGIN { for (i = 0; i < rounds * 2500000; i++) sum += i }'
echo benchmark,unit,value
echo "loop,ns,$(($(date +%s%N) - start))"
