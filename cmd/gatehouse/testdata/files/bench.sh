#!/bin/sh
# A stand-in benchmark. Its times are the checkout's cost files, scaled by the
# runner's SLOWNESS in percent, with a jitter that repeats.
echo "${GATEHOUSE_BENCHMARKS:-all}" | paste -s -d ' ' - >>"$WORK/calls"
jitter=$(($(wc -l <"$WORK/calls") * 7 % 5))
echo benchmark,unit,value
for file in *.cost; do
  [ "$(cat "$file")" != crash ] || exit 3
  echo "${file%.cost},us,$(($(cat "$file") * ${SLOWNESS:-100} + jitter * 10))"
done
