groups:
  - name: idempotent
    rules:
      - alert: IdempotentStoreOutage
        # The second half catches outages that begin and end between two scrapes.
        expr: idempotent_breaker_open == 1 or increase(idempotent_outages_total[5m]) > 2
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot rely on Redis. Duplicates that reach another instance can run."

      - alert: IdempotentLeaseLost
        expr: sum by (job) (increase(idempotent_leases_lost_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "A call of {{ $labels.job }} may have run twice. Its log names the operation and the key."

      - alert: IdempotentRecordsLost
        expr: sum by (job) (increase(idempotent_records_lost_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Redis has lost records of {{ $labels.job }}. Duplicates of those that were not written back can run."

      - alert: IdempotentStoreEvicts
        # Every instance counts the same evictions.
        expr: max by (job) (increase(idempotent_store_evictions_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "The Redis of {{ $labels.job }} is evicting keys, so duplicates can run. Give it more memory."

      - alert: IdempotentStoreMayEvict
        expr: max by (job) (idempotent_store_evicting) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The Redis of {{ $labels.job }} drops records when it is full. Set maxmemory-policy to noeviction."

      - record: job_operation:idempotent_duplicates:rate5m
        expr: sum by (job, operation) (rate(idempotent_calls_total{outcome=~"duplicate|replayed|in_progress"}[5m]))

      - record: job_operation:idempotent_conflicts:rate5m
        expr: sum by (job, operation) (rate(idempotent_calls_total{outcome="conflict"}[5m]))

      # A jump is a rate above a floor, and over three times that of the hour before. With no history the floor decides.
      - alert: IdempotentDuplicatesJumped
        expr: >-
          job_operation:idempotent_duplicates:rate5m > 0.5
          unless job_operation:idempotent_duplicates:rate5m
          <= 3 * avg_over_time(job_operation:idempotent_duplicates:rate5m[1h] offset 15m)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Duplicates of {{ $labels.operation }} have jumped. Look for a client or a broker that retries."

      - alert: IdempotentConflictsJumped
        expr: >-
          job_operation:idempotent_conflicts:rate5m > 0.05
          unless job_operation:idempotent_conflicts:rate5m
          <= 3 * avg_over_time(job_operation:idempotent_conflicts:rate5m[1h] offset 15m)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Conflicts of {{ $labels.operation }} have jumped. Look for a client that reuses its keys."
