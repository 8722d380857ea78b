groups:
  - name: gatehouse-main
    rules:
      - alert: GatehouseSevereRegression
        expr: sum by (testbed) (gatehouse_open_regressions{severity=~"high|critical"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.testbed }}: {{ $value }} series with a high or critical regression on main"
          description: "`gatehouse report weekly` gives the commits. Fix it, or accept it with `gatehouse baseline accept`."

      - alert: GatehouseRegressionLeftOpen
        expr: sum by (testbed) (gatehouse_open_regressions{severity=~"low|medium"}) > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.testbed }}: {{ $value }} series with a low or medium regression on main, for a day"

      - alert: GatehouseBenchmarkFailing
        expr: gatehouse_failing_series > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.testbed }}: {{ $value }} series failing on main, where they guard nothing"

      # Four days outlast a long weekend. After a month, a testbed is taken to be retired.
      - alert: GatehouseTestbedSilent
        expr: (time() - gatehouse_testbed_last_run_timestamp_seconds) > 4 * 86400 < 34 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.testbed }}: no run for over four days"

      - alert: GatehouseBlind
        expr: up{job="gatehouse"} == 0 or gatehouse_warehouse_read_failed == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: gatehouse serve is down, or cannot read its warehouse"

  - name: gatehouse-live
    rules:
      - alert: GatehouseTrainingStalled
        expr: increase(gatehouse_training_steps_total[15m]) == 0 and gatehouse_training_steps_total offset 15m and on (instance, suite) gatehouse_host_cpu_busy_ratio
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.suite }} has taken no step for 15 minutes"

      - alert: GatehouseTrainingRestarts
        expr: increase(gatehouse_training_restarts_total[30m]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.suite }} keeps restarting"

      - alert: GatehouseGPUThrottled
        expr: gatehouse_gpu_throttle_thermal_ratio{stat=""} > 0 or gatehouse_gpu_throttle_hardware_ratio{stat=""} > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.source }} is being slowed down by heat or by its power supply"

      - alert: GatehouseLinkErrors
        expr: avg_over_time(gatehouse_nic_link_errors_per_second{stat=""}[2m]) > 0.1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.source }} has link errors; check its cable"
