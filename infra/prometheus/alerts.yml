# Gauges read from the ledger are the same on every node, so each rule takes one value per job.
groups:
  - name: ksef-pipeline
    rules:
      - alert: KsefPipelineDown
        expr: absent(ksef_ledger_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No node of ksef-pipeline answers its scrape"
          runbook: docs/runbook.md#down
      - alert: KsefLedgerDown
        expr: ksef_ledger_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot read the ledger"
          runbook: docs/runbook.md#ledger_down
      - alert: KsefSellerHeld
        expr: max by (job, seller, code) (ksef_seller_held) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Nothing can be sent for seller {{ $labels.seller }}: {{ $labels.code }}"
          runbook: docs/runbook.md#seller_held
      - alert: KsefNoSender
        expr: max by (job) (ksef_concerns{kind="no_sender", severity!="notice"}) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Invoices wait, and no node has their credentials"
          runbook: docs/runbook.md#no_sender
      - alert: KsefOutage
        expr: max by (job) (ksef_concerns{kind="outage", severity!="notice"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "KSeF has not answered for over 30 minutes"
          runbook: docs/runbook.md#outage
      - alert: KsefDeadlineMissed
        expr: max by (job) (ksef_concerns{kind="overdue", severity!="notice"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Invoices are past their legal deadline"
          runbook: docs/runbook.md#overdue
      - alert: KsefDeadlineAtRisk
        expr: max by (job) (ksef_concerns{kind="at_risk", severity!="notice"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Invoices are within 12 hours of their legal deadline"
          runbook: docs/runbook.md#at_risk
      - alert: KsefPaused
        expr: max by (job) (ksef_concerns{kind="paused", severity!="notice"}) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Sending has been paused for an hour"
          runbook: docs/runbook.md#paused
      - alert: KsefThrottled
        expr: max by (job) (ksef_concerns{kind="throttled"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "KSeF has blocked calls for 15 minutes"
          runbook: docs/runbook.md#throttled
      - alert: KsefSessionStuck
        expr: max by (job) (ksef_concerns{kind="session_stuck", severity!="notice"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "KSeF has been processing a session for over an hour"
          runbook: docs/runbook.md#session_stuck
      - alert: KsefBacklogOld
        expr: max by (job) (ksef_backlog_oldest_age_seconds) > 7200
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An invoice has waited for over two hours"
          runbook: docs/runbook.md#backlog_old
      - alert: KsefInvoicesHeld
        expr: max by (job) (ksef_concerns{kind="held", severity!="notice"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Invoices are held for a person"
          runbook: docs/runbook.md#held
      - alert: KsefInvoicesUnresolved
        expr: max by (job) (ksef_concerns{kind="unresolved", severity!="notice"}) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Failed invoices are still owed to KSeF"
          runbook: docs/runbook.md#unresolved
      - alert: KsefKafkaDown
        expr: max by (job) (ksef_kafka_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No node can reach Kafka"
          runbook: docs/runbook.md#kafka_down
      - alert: KsefKafkaLag
        expr: sum by (job, topic) (max by (job, topic, partition) (ksef_kafka_lag_records)) > 10000
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Over 10,000 records wait in {{ $labels.topic }}"
          runbook: docs/runbook.md#kafka_lag
      - alert: KsefOutboxLag
        expr: max by (job) (ksef_concerns{kind="outbox_lag", severity!="notice"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Outcomes have waited over 15 minutes for a subscriber"
          runbook: docs/runbook.md#outbox_lag
      - alert: KsefArchiveLag
        expr: max by (job) (ksef_concerns{kind="archive_lag", severity!="notice"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The archive is over 15 minutes behind"
          runbook: docs/runbook.md#archive_lag
      - alert: KsefReconcileDifferences
        expr: max by (job, seller, kind) (ksef_reconcile_differences) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The ledger and KSeF disagree for seller {{ $labels.seller }}: {{ $labels.kind }}"
          runbook: docs/runbook.md#reconcile
      - alert: KsefSyncFailing
        expr: max by (job, seller, role) (ksef_sync_failing) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Downloads fail for seller {{ $labels.seller }} as {{ $labels.role }}"
          runbook: docs/runbook.md#sync
      - alert: KsefCertificateExpiring
        expr: min by (job, seller, use) (ksef_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.use }} certificate of seller {{ $labels.seller }} has under 30 days left"
          runbook: docs/runbook.md#certificate
      - alert: KsefCertificateAlmostExpired
        expr: min by (job, seller, use) (ksef_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The {{ $labels.use }} certificate of seller {{ $labels.seller }} has under 7 days left, or cannot be used"
          runbook: docs/runbook.md#certificate
      - alert: KsefStorageShort
        expr: max by (job) (ksef_concerns{kind="storage", severity!="notice"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Intake is paused for want of disk space"
          runbook: docs/runbook.md#storage
