# DDP, FSDP, FSDP2 and tensor parallelism, on every GPU or else on two Gloo ranks.
#   gatehouse run examples/suites/distributed.yaml
builtin: distributed
models: [gpt-mini, resnet18, wide-transformer]
# Lists widen the sweep, and hosts spread it:
#   ranks: [2, 4, 8]
#   batches: [16, 64]
#   lengths: [256, 1024]
#   hosts: [node1, node2]
