# Training that lasts long enough to watch, with Prometheus scraping port 9464.
#   gatehouse run --metrics-listen 127.0.0.1:9464 examples/suites/live.yaml
builtin: distributed
models: [gpt-mini, resnet18]
modes: [ddp]
iterations: 200
min_samples: 200
max_time: 2m
