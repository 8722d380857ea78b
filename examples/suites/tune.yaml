# The batch size, learning rate, bucket size and NCCL algorithm with which DDP
# trains fastest, within a limit on memory and without diverging.
#
#   gatehouse tune examples/suites/tune.yaml
#   gatehouse run tune_best.yaml
builtin: distributed
models: [gpt-mini]
modes: [ddp]
ranks: [2]
lengths: [128]
matrix:
  batch: [8, 32]
  learning_rate: [1e-4, 1e-3]
  bucket_mb: [5, 25]
  NCCL_ALGO: [Ring, Tree]
tune:
  maximize: throughput
  constraints:
    - peak_memory <= 20GiB
    - loss < 11
