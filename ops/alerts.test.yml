rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a long outage and a flapping one fire, and a blip does not
    interval: 1m
    input_series:
      - {series: 'idempotent_breaker_open{instance="long"}', values: 0 0 0 1 1 1}
      - {series: 'idempotent_breaker_open{instance="blip"}', values: 0 0 0 0 0 1}
      - {series: 'idempotent_outages_total{instance="blip"}', values: 0 0 0 0 0 1}
      - {series: 'idempotent_outages_total{instance="flapping"}', values: 0+1x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: IdempotentStoreOutage}
      - eval_time: 5m
        alertname: IdempotentStoreOutage
        exp_alerts:
          - exp_labels: {instance: long, severity: critical}
            exp_annotations:
              summary: long cannot rely on Redis. Duplicates that reach another instance can run.
          - exp_labels: {instance: flapping, severity: critical}
            exp_annotations:
              summary: flapping cannot rely on Redis. Duplicates that reach another instance can run.

  - name: one lost lease fires, and then clears
    interval: 1m
    input_series:
      - {series: 'idempotent_leases_lost_total{job="shop"}', values: 0 0 0 1x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: IdempotentLeaseLost}
      - eval_time: 3m
        alertname: IdempotentLeaseLost
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: A call of shop may have run twice. Its log names the operation and the key.
      - {eval_time: 20m, alertname: IdempotentLeaseLost}

  - name: a loss and an eviction fire and then clear, and a policy that evicts fires after an hour
    interval: 1m
    input_series:
      - {series: 'idempotent_records_lost_total{job="shop"}', values: 0 0 0 9x70}
      - {series: 'idempotent_store_evictions_total{job="shop"}', values: 0 0 0 500x70}
      - {series: 'idempotent_store_evicting{job="shop"}', values: 1x70}
      - {series: 'idempotent_store_evicting{job="bank"}', values: 0x70}
    alert_rule_test:
      - eval_time: 3m
        alertname: IdempotentRecordsLost
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: Redis has lost records of shop. Duplicates of those that were not written back can run.
      - eval_time: 3m
        alertname: IdempotentStoreEvicts
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: The Redis of shop is evicting keys, so duplicates can run. Give it more memory.
      - {eval_time: 20m, alertname: IdempotentRecordsLost}
      - {eval_time: 20m, alertname: IdempotentStoreEvicts}
      - {eval_time: 20m, alertname: IdempotentStoreMayEvict}
      - eval_time: 65m
        alertname: IdempotentStoreMayEvict
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: The Redis of shop drops records when it is full. Set maxmemory-policy to noeviction.

  - name: a jump fires, and a steady rate, a trickle or first calls do not
    interval: 1m
    input_series:
      - {series: 'idempotent_calls_total{operation="jumps",outcome="replayed"}', values: 0+20x90 2000+200x15}
      - {series: 'idempotent_calls_total{operation="jumps",outcome="conflict"}', values: 0x90 10+10x15}
      - {series: 'idempotent_calls_total{operation="steady",outcome="duplicate"}', values: 0+600x106}
      - {series: 'idempotent_calls_total{operation="steady",outcome="conflict"}', values: 0+60x106}
      - {series: 'idempotent_calls_total{operation="trickle",outcome="duplicate"}', values: 0x90 1+1x15}
      - {series: 'idempotent_calls_total{operation="trickle",outcome="conflict"}', values: 0x90 1+1x15}
      - {series: 'idempotent_calls_total{operation="busy",outcome="executed"}', values: 0x90 900+900x15}
    alert_rule_test:
      - {eval_time: 90m, alertname: IdempotentDuplicatesJumped}
      - {eval_time: 90m, alertname: IdempotentConflictsJumped}
      - eval_time: 102m
        alertname: IdempotentDuplicatesJumped
        exp_alerts:
          - exp_labels: {operation: jumps, severity: warning}
            exp_annotations:
              summary: Duplicates of jumps have jumped. Look for a client or a broker that retries.
      - eval_time: 102m
        alertname: IdempotentConflictsJumped
        exp_alerts:
          - exp_labels: {operation: jumps, severity: warning}
            exp_annotations:
              summary: Conflicts of jumps have jumped. Look for a client that reuses its keys.
