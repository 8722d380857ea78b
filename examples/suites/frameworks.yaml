# One model on PyTorch, ONNX Runtime and TensorFlow, head to head. A framework that is missing is skipped.
#   python3 -m pip install torch torchvision onnx onnxruntime tensorflow
#   gatehouse run --quick examples/suites/frameworks.yaml
builtin: frameworks
models: [resnet]
scenarios: [single-stream, offline, server]
latency_bound: 100ms
threads: 1
# A framework may have an interpreter of its own:
#   pythons: {tensorflow: .tools/tensorflow/bin/python}
# MLPerf's rule on duration takes an hour and a half for three frameworks:
#   min_duration: 10m
#   timeout: 3h
