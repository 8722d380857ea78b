# Training that lasts long enough to watch, with Prometheus scraping port 9400.
#   gatehouse run --metrics-listen 127.0.0.1:9400 examples/suites/live.yaml
builtin: distributed
models: [gpt-mini, resnet18]
modes: [ddp]
iterations: 100
min_iterations: 100
max_time: 2m
