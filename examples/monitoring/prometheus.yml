# prometheus --config.file examples/monitoring/prometheus.yml
global:
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  # gatehouse serve
  - job_name: gatehouse
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:8080"]

  # gatehouse run --metrics-listen 9400, on each runner. It is down between jobs.
  - job_name: gatehouse-live
    scrape_interval: 5s
    static_configs:
      - targets: ["127.0.0.1:9400"]
