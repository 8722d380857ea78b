# Trains a small model, and shows what each way of shrinking it costs in accuracy and buys in speed, memory and size.
#   python3 -m pip install torch transformers
#   gatehouse run --quick examples/suites/compression.yaml
builtin: compression
methods: [quantization, pruning, distillation]
bits: [16, 8, 4]
sparsities: [50%, 75%, 90%]
