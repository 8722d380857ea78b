#!/bin/sh
# Fills ./results with a folder for each of ten nights, as a team keeps them. From 2026-03-17, a new NCCL is slower.
set -e
for day in 11 12 13 14 15 16 17 18 19 20; do
  night=results/2026-03-$day
  mkdir -p "$night"
  if [ $day -lt 17 ]; then nccl=2.27.5 slow=1.00$day; else nccl=2.28.3 slow=1.30$day; fi
  { echo "NCCL version $nccl+cuda12.8"; sh "$FILES/nccl.sh" $slow; } >"$night/all_reduce.log"
  echo "{\"date\": \"202603$day-031500\", \"model_id\": \"org/llama\", \"num_prompts\": 100, \"output_throughput\": 7$day}" >"$night/serve.json"
  echo "Driver Version: 570.86" >"$night/nvidia-smi.txt"
done
echo "all_reduce_perf -b 1M -e 256M" >results/nightly.sh
sh "$FILES/nccl.sh" 9 >results/scratch.log
