# The built-in training and inference suites as grids, each cell in a fresh process.
#
#   gatehouse run --dry-run examples/suites/grid.yaml
#   gatehouse run examples/suites/grid.yaml
#   gatehouse export
suites:
  training-grid:
    builtin: training
    matrix:
      model: [gpt-mini, resnet18]
      batch: [8, 32]
      type: [fp32, bf16]
      exclude:
        - {model: resnet18, type: bf16}
  inference-grid:
    builtin: inference
    models: [gpt-mini]
    types: [fp32]
    matrix:
      batch: [1, 16]
      include:
        - {batch: 4, OMP_NUM_THREADS: 1}
