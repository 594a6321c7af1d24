# An alert for Prometheus, on the metrics of `mleak export` or `mleak report --format prometheus`.
groups:
  - name: mleak
    rules:
      - alert: MleakJobLeaks
        # The keeper is not among the alert's labels: finding it later would start the wait again.
        expr: mleak_run_verdict{verdict="leak"} == 1 and ignoring (verdict) mleak_run_processes > 0
        # A data set that is still loading can look like a leak until it is done.
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with printf "mleak_run_info{run=%q}" $labels.run | query -}}
            `{{ . | first | label "command" }}` on {{ . | first | label "host" }}
            {{- else }}{{ $labels.run }}{{ end }} leaks
          description: >-
            {{ range printf "topk(1, mleak_finding_bytes{run=%q,kind='leak'})" $labels.run | query -}}
            {{ .Value | humanize1024 }}B of {{ .Labels.resource }} memory
            {{- with .Labels.keeper }}, kept by `{{ . }}`{{ end }}{{ with .Labels.line }}, at {{ . }}{{ end }}.
            {{ end -}}
            {{ range printf "topk(1, mleak_finding_handles{run=%q,kind='leak'})" $labels.run | query -}}
            {{ .Value | humanize }} {{ .Labels.resource }} handles
            {{- with .Labels.keeper }}, kept by `{{ . }}`{{ end }}{{ with .Labels.line }}, at {{ . }}{{ end }}.
            {{ end -}}
            {{ range printf "min(mleak_memory_time_to_limit_seconds{run=%q}) < Inf" $labels.run | query -}}
            Memory runs out in {{ .Value | humanizeDuration }}.
            {{ end -}}
            `mleak report` has the rest.
