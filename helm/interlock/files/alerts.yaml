# Alert rules for Prometheus. docs/telemetry.md says what to do about each.
# Every server reports the same gauges, so a rule takes their maximum. Each installation has its own job or namespace.
groups:
  - name: interlock.service
    rules:
      - alert: InterlockDown
        expr: absent(interlock_dependency_up{part="database"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Interlock server reports metrics.
      - alert: InterlockStorageDown
        expr: min by (namespace, job, part) (interlock_dependency_up{part!="redis"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: An Interlock server cannot use its {{ $labels.part }}.
      - alert: InterlockRedisDown
        expr: min by (namespace, job) (interlock_dependency_up{part="redis"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Redis does not answer an Interlock server, so work goes on more slowly.
      - alert: InterlockGaugesMissing
        expr: max by (namespace, job) (interlock_dependency_up{part="database"}) == 1 unless on (namespace, job) interlock_holds
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The database answers, but not the queries for the gauges, so most alerts cannot fire.
      - alert: InterlockRequestsFailing
        expr: |
          sum by (namespace, job) (rate(interlock_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
            / sum by (namespace, job) (rate(interlock_http_requests_total{route!~"/healthz|/readyz"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail with a server error."
      - alert: InterlockOutboxStuck
        expr: max by (namespace, job) (interlock_outbox_overdue_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A message of the outbox has been due for {{ $value | humanizeDuration }}.
      - alert: InterlockDeliveriesFailing
        expr: max by (namespace, job) (interlock_outbox_failing) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Forges, channels or audit streams refuse their messages.
      - alert: InterlockFetchesFailing
        expr: max by (namespace, job) (interlock_repos_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Repositories cannot be fetched, so nothing of them is planned or applied.

  - name: interlock.runs
    rules:
      - alert: InterlockNoRunners
        expr: |
          max by (namespace, job, pool) (interlock_queue_depth) > 0
            and max by (namespace, job, pool) (interlock_pool_runners{pool!="_own"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Runs wait for the pool {{ $labels.pool }}, which has no runner.
      - alert: InterlockQueueSlow
        expr: max by (namespace, job, pool) (interlock_queue_age_seconds{work=~"apply|plan"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run has waited {{ $value | humanizeDuration }} for a runner of the pool {{ $labels.pool }}.
      - alert: InterlockApplyInterrupted
        expr: max by (namespace, job) (interlock_holds{reason="interrupted"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The outcome of an apply is unknown, and its workspace is held.
      - alert: InterlockHoldUnattended
        expr: max by (namespace, job, reason) (interlock_holds_age_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: A workspace has been held for {{ $value | humanizeDuration }} ({{ $labels.reason }}).
      - alert: InterlockApplySlow
        expr: max by (namespace, job) (interlock_runs_open_age_seconds{status="applying"}) > 2 * 3600
        labels: {severity: warning}
        annotations:
          summary: An apply has run for {{ $value | humanizeDuration }}.
      - alert: InterlockApprovalWaiting
        expr: max by (namespace, job) (interlock_runs_open_age_seconds{status="awaiting_approval"}) > 12 * 3600
        labels: {severity: info}
        annotations:
          summary: A plan has awaited approval for {{ $value | humanizeDuration }}.

  - name: interlock.state
    rules:
      - alert: InterlockEscrowBehind
        expr: max by (namespace, job) (interlock_escrow_lag_seconds) > 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A state has waited {{ $value | humanizeDuration }} for its copy in escrow.
      - alert: InterlockEscrowFailing
        expr: max by (namespace, job) (interlock_escrow_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An escrow cannot be written or read back.
      - alert: InterlockSecurityDrift
        expr: max by (namespace, job) (interlock_drift_age_seconds{security="true"}) > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: Drift that concerns security has been open for {{ $value | humanizeDuration }}.
      - alert: InterlockDriftChecksFailing
        expr: max by (namespace, job) (interlock_drift_checks_failing) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Drift checks fail, so drift can go unseen.
