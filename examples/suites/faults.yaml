# Training with a slow rank, and with one that is killed.
#   gatehouse run examples/suites/faults.yaml
suites:
  slow-rank:
    builtin: distributed
    modes: [ddp]
    ranks: 2
    slow_rank: 1
    slow_by: 100ms
    iterations: 10
  killed-rank:
    builtin: distributed
    modes: [ddp, fsdp2]
    ranks: 2
    kill_rank: 1
    kill_at_step: 14
    checkpoint_every: 5
