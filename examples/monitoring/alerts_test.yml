# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a severe regression is told at once, and a mild one after a day
    interval: 1m
    input_series:
      - {series: 'gatehouse_open_regressions{testbed="a",severity="high"}', values: 2x60 0x1500}
      - {series: 'gatehouse_open_regressions{testbed="b",severity="low"}', values: 1x1500}
      - {series: 'gatehouse_failing_series{testbed="a"}', values: 0x100 3x1400}
    promql_expr_test:
      - expr: &firing count by (alertname, testbed, instance, suite, source) (ALERTS{alertstate="firing"})
        eval_time: 5m
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="GatehouseRegressionLeftOpen",testbed="b"}', value: 1}
          - {labels: '{alertname="GatehouseBenchmarkFailing",testbed="a"}', value: 1}
    alert_rule_test:
      - alertname: GatehouseSevereRegression
        eval_time: 15m
        exp_alerts:
          - exp_labels: {testbed: a, severity: critical}
            exp_annotations:
              summary: "a: 2 series with a high or critical regression on main"
              description: "`gatehouse report weekly` gives the commits. Fix it, or accept it with `gatehouse baseline accept`."

  - name: silence is told after a long weekend, and not for a runner between jobs
    interval: 1m
    input_series:
      - {series: 'gatehouse_testbed_last_run_timestamp_seconds{testbed="weekend"}', values: -259200x30}
      - {series: 'gatehouse_testbed_last_run_timestamp_seconds{testbed="silent"}', values: -432000x30}
      - {series: 'gatehouse_testbed_last_run_timestamp_seconds{testbed="retired"}', values: -8640000x30}
      - {series: 'up{job="gatehouse",instance="down"}', values: 0x30}
      - {series: 'up{job="gatehouse-live",instance="idle"}', values: 0x30}
      - {series: 'gatehouse_warehouse_read_failed{instance="damaged"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GatehouseTestbedSilent",testbed="silent"}', value: 1}
          - {labels: '{alertname="GatehouseBlind",instance="down"}', value: 1}
          - {labels: '{alertname="GatehouseBlind",instance="damaged"}', value: 1}

  - name: trouble is told for the suite that is running, and not for one that ended or for a profile
    interval: 1m
    input_series:
      - {series: 'gatehouse_training_steps_total{instance="r",suite="stuck"}', values: 7x30}
      - {series: 'gatehouse_host_cpu_busy_ratio{instance="r",suite="stuck",source="host"}', values: 1x30}
      - {series: 'gatehouse_training_steps_total{instance="r",suite="ended"}', values: 7x30}
      - {series: 'gatehouse_training_steps_total{instance="s",suite="going"}', values: 0+5x30}
      - {series: 'gatehouse_host_cpu_busy_ratio{instance="s",suite="going",source="host"}', values: 1x30}
      - {series: 'gatehouse_training_restarts_total{instance="r",suite="stuck"}', values: 0x9 1x20}
      - {series: 'gatehouse_training_restarts_total{instance="s",suite="going"}', values: 0x9 1 2 3x20}
      - {series: 'gatehouse_gpu_throttle_thermal_ratio{instance="r",source="gpu0"}', values: 1x30}
      - {series: 'gatehouse_gpu_throttle_thermal_ratio{instance="r",source="gpu1"}', values: 0x19 1 0x10}
      - {series: 'gatehouse_gpu_throttle_thermal_ratio{instance="r",source="gpu2",stat="max"}', values: 1x30}
      - {series: 'gatehouse_nic_link_errors_per_second{instance="r",source="mlx5_0"}', values: 4x30}
      - {series: 'gatehouse_nic_link_errors_per_second{instance="r",source="mlx5_1"}', values: 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GatehouseTrainingStalled",instance="r",suite="stuck"}', value: 1}
          - {labels: '{alertname="GatehouseTrainingRestarts",instance="s",suite="going"}', value: 1}
          - {labels: '{alertname="GatehouseGPUThrottled",instance="r",source="gpu0"}', value: 1}
          - {labels: '{alertname="GatehouseLinkErrors",instance="r",source="mlx5_0"}', value: 1}
