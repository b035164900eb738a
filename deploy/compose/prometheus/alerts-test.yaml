# promtool test rules alerts-test.yaml. An entry without exp_alerts expects silence.
rule_files: [alerts.yaml]
evaluation_interval: 30s

tests:
  - name: one missed scrape is no outage
    interval: 30s
    input_series:
      - series: 'up{job="nilwatch",instance="a"}'
        values: 1 0 1 1 0+0x10
    alert_rule_test:
      - {eval_time: 30s, alertname: NilwatchDown}
      - eval_time: 4m
        alertname: NilwatchDown
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, severity: critical}
            exp_annotations:
              summary: a does not answer, so its application may have no Redis.

  - name: a short failover is no outage
    interval: 30s
    input_series:
      - series: 'nilwatch_connections_closed_total{job="nilwatch",instance="a",cause="server_unreachable"}'
        values: 0 9+0x10 10+5x20
      - series: 'nilwatch_connections_closed_total{job="nilwatch",instance="a",cause="client_closed"}'
        values: 0+5x40
    alert_rule_test:
      - {eval_time: 3m, alertname: NilwatchCannotReachRedis}
      - eval_time: 10m
        alertname: NilwatchCannotReachRedis
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, cause: server_unreachable, severity: critical}
            exp_annotations:
              summary: a turns clients away because it cannot connect to Redis.

  - name: one refused connection
    interval: 30s
    input_series:
      - series: 'nilwatch_connections_closed_total{job="nilwatch",instance="a",cause="too_many_connections"}'
        values: 0+0x10 1+0x60
    alert_rule_test:
      - {eval_time: 4m, alertname: NilwatchRefusesConnections}
      - {eval_time: 15m, alertname: NilwatchRefusesConnections}
      - eval_time: 6m
        alertname: NilwatchRefusesConnections
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, cause: too_many_connections, severity: critical}
            exp_annotations:
              summary: a is at max-connections.

  - name: one fault
    interval: 30s
    input_series:
      - series: 'nilwatch_internal_errors_total{job="nilwatch",instance="a"}'
        values: 0+0x10 1+0x60
    alert_rule_test:
      - {eval_time: 4m, alertname: NilwatchInternalError}
      - {eval_time: 25m, alertname: NilwatchInternalError}
      - eval_time: 6m
        alertname: NilwatchInternalError
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, severity: warning}
            exp_annotations:
              summary: a met a fault of its own; its log says where.

  - name: one lost guard
    interval: 30s
    input_series:
      - series: 'nilwatch_guards_lost_total{job="nilwatch",instance="a"}'
        values: 0+0x10 1+0x60
    alert_rule_test:
      - {eval_time: 4m, alertname: NilwatchGuardsLost}
      - {eval_time: 25m, alertname: NilwatchGuardsLost}
      - eval_time: 6m
        alertname: NilwatchGuardsLost
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, severity: warning}
            exp_annotations:
              summary: a lost guards to a fault, and stops the transactions that may have needed them.

  - name: one refused command
    interval: 30s
    input_series:
      - series: 'nilwatch_refusals_total{job="nilwatch",instance="a",rule="cross-slot"}'
        values: 0+0x10 1+0x60
    alert_rule_test:
      - {eval_time: 4m, alertname: NilwatchRefusesCommands}
      - {eval_time: 15m, alertname: NilwatchRefusesCommands}
      - eval_time: 6m
        alertname: NilwatchRefusesCommands
        exp_alerts:
          - exp_labels: {job: nilwatch, rule: cross-slot, severity: warning}
            exp_annotations:
              summary: The rule cross-slot is answering commands with errors.

  - name: unguarded transactions do not dilute the share
    interval: 30s
    input_series:
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="conflict",guarded="true"}'
        values: 0+60x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="true"}'
        values: 0+60x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="false"}'
        values: 0+9000x60
    alert_rule_test:
      - {eval_time: 9m, alertname: NilwatchHighConflictShare}
      - eval_time: 15m
        alertname: NilwatchHighConflictShare
        exp_alerts:
          - exp_labels: {job: nilwatch, severity: warning}
            exp_annotations:
              summary: 50% of guarded transactions get nil.

  - name: a low share is left alone
    interval: 30s
    input_series:
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="conflict",guarded="true"}'
        values: 0+60x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="true"}'
        values: 0+600x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="false"}'
        values: 0+9000x60
    alert_rule_test:
      - {eval_time: 15m, alertname: NilwatchHighConflictShare}

  - name: a quiet service is left alone
    interval: 30s
    input_series:
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="conflict",guarded="true"}'
        values: 0+1x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="true"}'
        values: 0+1x60
      - series: 'nilwatch_transactions_total{job="nilwatch",instance="a",outcome="committed",guarded="false"}'
        values: 0+9000x60
    alert_rule_test:
      - {eval_time: 15m, alertname: NilwatchHighConflictShare}

  - name: a steady leak
    interval: 30s
    input_series:
      - series: 'nilwatch_windows_lingering_total{job="nilwatch",instance="a"}'
        values: 0+1x90
    alert_rule_test:
      - {eval_time: 20m, alertname: NilwatchWatchesLinger}
      - eval_time: 40m
        alertname: NilwatchWatchesLinger
        exp_alerts:
          - exp_labels: {job: nilwatch, severity: info}
            exp_annotations:
              summary: Watches keep lingering, as they do when a code path skips UNWATCH.

  - name: no collector
    interval: 30s
    input_series:
      - series: 'nilwatch_spans_dropped_total{job="nilwatch",instance="a",reason="export_failed"}'
        values: 0+3x60
      - series: 'nilwatch_telemetry_events_dropped_total{job="nilwatch",instance="a"}'
        values: 0+0x60
    alert_rule_test:
      - {eval_time: 10m, alertname: NilwatchDropsTelemetry}
      - eval_time: 20m
        alertname: NilwatchDropsTelemetry
        exp_alerts:
          - exp_labels: {job: nilwatch, instance: a, severity: info}
            exp_annotations:
              summary: a drops spans or events. Traffic is not affected.
