#!/bin/sh
# Prints an all_reduce log whose sizes from 64 MiB take the argument times as long.
cat <<'END'
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 2 minBytes 1048576 maxBytes 268435456 step: 4(factor) warmup iters: 5 iters: 20 validation: 1
#  Rank  0 Group  0 Pid 11 on node device  0 [0000:1b:00] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid 11 on node device  1 [0000:43:00] NVIDIA H100 80GB HBM3
#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong
END
awk -v slow="$1" 'BEGIN {
  for (size = 2^20; size <= 2^28; size *= 4) {
    us = (10 + size / 3e5) * (size >= 2^26 ? slow : 1)
    half = sprintf("%.2f %.2f %.2f 0", us, size / us / 1e3, size / us / 1e3)
    printf "%d %d float sum -1 %s %s\n", size, size / 4, half, half
  }
}'
echo "# Out of bounds values : 0 OK"
