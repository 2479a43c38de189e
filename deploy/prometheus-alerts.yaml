# Name this file under `rule_files`. It expects a scrape job called aivax.
groups:
  - name: aivax
    rules:
      - alert: AivaxDown
        expr: up{job="aivax"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: AivaxDatabaseAway
        expr: aivax_dependency_up{name="database"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot reach its database."}

      - alert: AivaxRedisAway
        expr: aivax_dependency_up{name="redis"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot reach Redis, so pages update slowly."}

      - alert: AivaxServerErrors
        expr: >-
          sum(rate(aivax_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
          / sum(rate(aivax_http_requests_total{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of requests fail."}

      - alert: AivaxAnswersFail
        expr: >-
          sum by (gateway) (rate(aivax_answers_total{outcome=~".*failed"}[10m]))
          / sum by (gateway) (rate(aivax_answers_total[10m])) > 0.2
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of the answers of {{ $labels.gateway }} fail."}

      - alert: AivaxSlowFirstToken
        expr: histogram_quantile(0.95, sum by (gateway, le) (rate(aivax_first_token_seconds_bucket[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.gateway }} takes {{ $value | humanizeDuration }} to begin an answer."}

      - alert: AivaxOverloaded
        expr: histogram_quantile(0.95, rate(aivax_event_loop_lag_seconds_bucket[5m])) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is short of CPU. Add a replica."}

      - alert: AivaxRefusingAnswers
        expr: increase(aivax_overload_refusals_total[5m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has reached AIVAX_MAX_ANSWERS."}

      - alert: AivaxMessengersStuck
        expr: max by (queue) (aivax_waiting_oldest_seconds{queue=~"messenger_.*"}) > 900
        labels: {severity: warning}
        annotations: {summary: "A message has waited {{ $value | humanizeDuration }} in {{ $labels.queue }}."}

      - alert: AivaxDiskFull
        expr: aivax_data_folder_free_bytes < 1e9
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The data folder has {{ $value | humanize }}B left."}
