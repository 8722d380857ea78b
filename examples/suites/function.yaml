# A team's own training step, on one device and under torchrun. From the repository's root:
#   gatehouse run examples/suites/function.yaml
suites:
  step:
    function: examples/suites/train_step.py:steps
    params: {batch: 128}
  step-ddp:
    function: examples/suites/train_step.py:steps
    ranks: 2
