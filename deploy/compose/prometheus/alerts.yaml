# docs/operations.md says what to do about each. The proxies are expected under the job "nilwatch".
groups:
  - name: nilwatch
    rules:
      - alert: NilwatchDown
        expr: up{job="nilwatch"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its application may have no Redis."

      - alert: NilwatchCannotReachRedis
        expr: rate(nilwatch_connections_closed_total{cause="server_unreachable"}[1m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} turns clients away because it cannot connect to Redis."

      - alert: NilwatchRefusesConnections
        expr: increase(nilwatch_connections_closed_total{cause="too_many_connections"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is at max-connections."

      - alert: NilwatchInternalError
        expr: increase(nilwatch_internal_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} met a fault of its own; its log says where."

      - alert: NilwatchGuardsLost
        expr: increase(nilwatch_guards_lost_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lost guards to a fault, and stops the transactions that may have needed them."

      - alert: NilwatchRefusesCommands
        expr: sum by (job, rule) (increase(nilwatch_refusals_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The rule {{ $labels.rule }} is answering commands with errors."

      # The second line keeps a few nils on a quiet service from counting as a high share.
      - alert: NilwatchHighConflictShare
        expr: |
          sum by (job) (rate(nilwatch_transactions_total{outcome="conflict"}[5m]))
            / sum by (job) (rate(nilwatch_transactions_total{guarded="true"}[5m])) > 0.2
          and sum by (job) (rate(nilwatch_transactions_total{outcome="conflict"}[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of guarded transactions get nil."

      - alert: NilwatchWatchesLinger
        expr: sum by (job) (rate(nilwatch_windows_lingering_total[10m])) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Watches keep lingering, as they do when a code path skips UNWATCH.

      - alert: NilwatchDropsTelemetry
        expr: |
          sum by (job, instance) (rate(nilwatch_spans_dropped_total[5m]))
            + sum by (job, instance) (rate(nilwatch_telemetry_events_dropped_total[5m])) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} drops spans or events. Traffic is not affected."
