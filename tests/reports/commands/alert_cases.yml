# For `promtool test rules`, beside a copy of the installed rule.
rule_files: [mleak.rules.yml]
evaluation_interval: 1m
tests:
  - name: a lasting leak fires once, and names its keeper
    interval: 1m
    input_series:
      - {series: 'mleak_run_verdict{run="a",verdict="leak"}', values: 0x4 1x40}
      - {series: 'mleak_run_processes{run="a"}', values: 8x45}
      - {series: 'mleak_run_info{run="a",command="python train.py",host="node1"}', values: 1x45}
      - {series: 'mleak_memory_time_to_limit_seconds{run="a",device="cpu"}', values: 5400x45}
      - {series: 'mleak_memory_time_to_limit_seconds{run="a",device="gpu0"}', values: 90000x45}
      # The keeper is found only some minutes after the leak.
      - series: 'mleak_finding_bytes{run="a",kind="leak",resource="heap",line="train.py:8 in load"}'
        values: _x5 1048576x5 stale
      - series: 'mleak_finding_bytes{run="a",kind="leak",resource="heap",keeper="history",line="train.py:18 in train"}'
        values: _x11 2147483648x34
    alert_rule_test:
      - {eval_time: 19m, alertname: MleakJobLeaks, exp_alerts: []}
      - eval_time: 20m
        alertname: MleakJobLeaks
        exp_alerts:
          - exp_labels: {run: a, verdict: leak, severity: warning}
            exp_annotations:
              summary: "`python train.py` on node1 leaks"
              description: >-
                2GiB of heap memory, kept by `history`, at train.py:18 in train.
                Memory runs out in 1h 30m 0s. `mleak report` has the rest.

  - name: a leak of handles, with no keeper and no end of memory
    interval: 1m
    input_series:
      - {series: 'mleak_run_verdict{run="b",verdict="leak"}', values: 1x20}
      - {series: 'mleak_run_processes{run="b"}', values: 1x20}
      - {series: 'mleak_memory_time_to_limit_seconds{run="b",device="cpu"}', values: Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf}
      - {series: 'mleak_finding_handles{run="b",kind="leak",resource="fd",line="log.py:3 in write"}', values: 900x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: MleakJobLeaks
        exp_alerts:
          - exp_labels: {run: b, verdict: leak, severity: warning}
            exp_annotations:
              summary: b leaks
              description: 900 fd handles, at log.py:3 in write. `mleak report` has the rest.

  - name: a clean job, a load, and the text file of a job that has ended do not fire
    interval: 1m
    input_series:
      - {series: 'mleak_run_verdict{run="clean",verdict="leak"}', values: 0x30}
      - {series: 'mleak_run_verdict{run="clean",verdict="clean"}', values: 1x30}
      - {series: 'mleak_run_processes{run="clean"}', values: 1x30}
      - {series: 'mleak_run_verdict{run="load",verdict="leak"}', values: 1x10 0x20}
      - {series: 'mleak_run_processes{run="load"}', values: 1x30}
      - {series: 'mleak_run_verdict{run="ended",verdict="leak"}', values: 1x30}
      - {series: 'mleak_run_processes{run="ended"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 16m, alertname: MleakJobLeaks, exp_alerts: []}
      - {eval_time: 30m, alertname: MleakJobLeaks, exp_alerts: []}
