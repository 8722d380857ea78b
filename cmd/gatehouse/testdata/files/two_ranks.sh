#!/bin/sh
# Times all-reduces between a Gloo rank here and one in the network namespace of the process $FAR.
program='
import sys, time, torch, torch.distributed as dist
rank = int(sys.argv[1])
dist.init_process_group("gloo", init_method="file://" + sys.argv[2], rank=rank, world_size=2)
gradients = torch.zeros(1 << 16)
dist.barrier()
start = time.perf_counter()
for _ in range(10):
    dist.all_reduce(gradients)
if rank == 0:
    print(f"benchmark,unit,value\nall_reduce,s,{time.perf_counter() - start}")
dist.barrier()
dist.destroy_process_group()
'
meeting=$PWD/.git/meeting.$$
export OMP_NUM_THREADS=1
GLOO_SOCKET_IFNAME=far nsenter --target "$FAR" --net python3 -c "$program" 1 "$meeting" &
GLOO_SOCKET_IFNAME=near python3 -c "$program" 0 "$meeting" && wait $!
