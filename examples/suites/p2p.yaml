# What NVLink and peer-to-peer PCIe are worth: all-reduce with them and without.
# With fewer than two GPUs it runs on MPI, and the cell without is skipped.
#
#   gatehouse run examples/suites/p2p.yaml
builtin: collectives
collectives: [all_reduce]
matrix:
  p2p: [on, off]
