# promtool test rules infra/prometheus/alerts.test.yml
# Each series is healthy for 70 minutes and then goes wrong.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: ksef_ledger_up{job="ksef"}
        values: 1x69 stale
    alert_rule_test:
      - { alertname: KsefPipelineDown, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefPipelineDown
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No node of ksef-pipeline answers its scrape"
              runbook: docs/runbook.md#down
  - interval: 1m
    input_series:
      - series: ksef_ledger_up{job="ksef", instance="a"}
        values: 1x69 0x90
    alert_rule_test:
      - { alertname: KsefLedgerDown, eval_time: 71m, exp_alerts: [] }
      - alertname: KsefLedgerDown
        eval_time: 72m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef, instance: a }
            exp_annotations:
              summary: "a cannot read the ledger"
              runbook: docs/runbook.md#ledger_down
  - interval: 1m
    input_series:
      - series: ksef_seller_held{job="ksef", seller="1197690766", code="credentials"}
        values: _x70 1x90
    alert_rule_test:
      - { alertname: KsefSellerHeld, eval_time: 71m, exp_alerts: [] }
      - alertname: KsefSellerHeld
        eval_time: 72m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef, seller: "1197690766", code: credentials }
            exp_annotations:
              summary: "Nothing can be sent for seller 1197690766: credentials"
              runbook: docs/runbook.md#seller_held
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="no_sender", severity="critical"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefNoSender, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefNoSender
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef }
            exp_annotations:
              summary: "Invoices wait, and no node has their credentials"
              runbook: docs/runbook.md#no_sender
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="outage", severity="critical"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefOutage, eval_time: 70m, exp_alerts: [] }
      - alertname: KsefOutage
        eval_time: 71m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef }
            exp_annotations:
              summary: "KSeF has not answered for over 30 minutes"
              runbook: docs/runbook.md#outage
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="overdue", severity="critical"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefDeadlineMissed, eval_time: 70m, exp_alerts: [] }
      - alertname: KsefDeadlineMissed
        eval_time: 71m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef }
            exp_annotations:
              summary: "Invoices are past their legal deadline"
              runbook: docs/runbook.md#overdue
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="at_risk", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefDeadlineAtRisk, eval_time: 84m, exp_alerts: [] }
      - alertname: KsefDeadlineAtRisk
        eval_time: 85m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "Invoices are within 12 hours of their legal deadline"
              runbook: docs/runbook.md#at_risk
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="paused", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefPaused, eval_time: 129m, exp_alerts: [] }
      - alertname: KsefPaused
        eval_time: 130m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "Sending has been paused for an hour"
              runbook: docs/runbook.md#paused
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="throttled", severity="notice"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefThrottled, eval_time: 84m, exp_alerts: [] }
      - alertname: KsefThrottled
        eval_time: 85m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "KSeF has blocked calls for 15 minutes"
              runbook: docs/runbook.md#throttled
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="session_stuck", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefSessionStuck, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefSessionStuck
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "KSeF has been processing a session for over an hour"
              runbook: docs/runbook.md#session_stuck
  - interval: 1m
    input_series:
      - series: ksef_backlog_oldest_age_seconds{job="ksef"}
        values: 7000x69 7300x90
    alert_rule_test:
      - { alertname: KsefBacklogOld, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefBacklogOld
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "An invoice has waited for over two hours"
              runbook: docs/runbook.md#backlog_old
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="held", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefInvoicesHeld, eval_time: 84m, exp_alerts: [] }
      - alertname: KsefInvoicesHeld
        eval_time: 85m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "Invoices are held for a person"
              runbook: docs/runbook.md#held
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="unresolved", severity="warning"}
        values: 0x69 2x90
    alert_rule_test:
      - { alertname: KsefInvoicesUnresolved, eval_time: 129m, exp_alerts: [] }
      - alertname: KsefInvoicesUnresolved
        eval_time: 130m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "Failed invoices are still owed to KSeF"
              runbook: docs/runbook.md#unresolved
  - interval: 1m
    input_series:
      - series: ksef_kafka_up{job="ksef"}
        values: 1x69 0x90
    alert_rule_test:
      - { alertname: KsefKafkaDown, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefKafkaDown
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef }
            exp_annotations:
              summary: "No node can reach Kafka"
              runbook: docs/runbook.md#kafka_down
  - interval: 1m
    input_series:
      - series: ksef_kafka_lag_records{job="ksef", topic="invoices.issued", partition="0"}
        values: 9000x69 11000x90
    alert_rule_test:
      - { alertname: KsefKafkaLag, eval_time: 84m, exp_alerts: [] }
      - alertname: KsefKafkaLag
        eval_time: 85m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef, topic: invoices.issued }
            exp_annotations:
              summary: "Over 10,000 records wait in invoices.issued"
              runbook: docs/runbook.md#kafka_lag
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="outbox_lag", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefOutboxLag, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefOutboxLag
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "Outcomes have waited over 15 minutes for a subscriber"
              runbook: docs/runbook.md#outbox_lag
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="archive_lag", severity="warning"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefArchiveLag, eval_time: 84m, exp_alerts: [] }
      - alertname: KsefArchiveLag
        eval_time: 85m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef }
            exp_annotations:
              summary: "The archive is over 15 minutes behind"
              runbook: docs/runbook.md#archive_lag
  - interval: 1m
    input_series:
      - series: ksef_reconcile_differences{job="ksef", seller="1197690766", kind="never_sent"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefReconcileDifferences, eval_time: 70m, exp_alerts: [] }
      - alertname: KsefReconcileDifferences
        eval_time: 71m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef, seller: "1197690766", kind: never_sent }
            exp_annotations:
              summary: "The ledger and KSeF disagree for seller 1197690766: never_sent"
              runbook: docs/runbook.md#reconcile
  - interval: 1m
    input_series:
      - series: ksef_sync_failing{job="ksef", seller="1197690766", role="buyer"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefSyncFailing, eval_time: 129m, exp_alerts: [] }
      - alertname: KsefSyncFailing
        eval_time: 130m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef, seller: "1197690766", role: buyer }
            exp_annotations:
              summary: "Downloads fail for seller 1197690766 as buyer"
              runbook: docs/runbook.md#sync
  - interval: 1m
    input_series:
      - series: ksef_certificate_expiry_timestamp_seconds{job="ksef", seller="1197690766", use="login"}
        values: 2678400x69 2505600x90
    alert_rule_test:
      - { alertname: KsefCertificateExpiring, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefCertificateExpiring
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, job: ksef, seller: "1197690766", use: login }
            exp_annotations:
              summary: "The login certificate of seller 1197690766 has under 30 days left"
              runbook: docs/runbook.md#certificate
  - interval: 1m
    input_series:
      - series: ksef_certificate_expiry_timestamp_seconds{job="ksef", seller="1197690766", use="login"}
        values: 691200x69 518400x90
    alert_rule_test:
      - { alertname: KsefCertificateAlmostExpired, eval_time: 74m, exp_alerts: [] }
      - alertname: KsefCertificateAlmostExpired
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef, seller: "1197690766", use: login }
            exp_annotations:
              summary: "The login certificate of seller 1197690766 has under 7 days left, or cannot be used"
              runbook: docs/runbook.md#certificate
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="storage", severity="critical"}
        values: 0x69 1x90
    alert_rule_test:
      - { alertname: KsefStorageShort, eval_time: 70m, exp_alerts: [] }
      - alertname: KsefStorageShort
        eval_time: 71m
        exp_alerts:
          - exp_labels: { severity: critical, job: ksef }
            exp_annotations:
              summary: "Intake is paused for want of disk space"
              runbook: docs/runbook.md#storage
  # A short outage is only a notice, and two nodes that report one lag do not double it.
  - interval: 1m
    input_series:
      - series: ksef_concerns{job="ksef", kind="outage", severity="notice"}
        values: 1x30
      - series: ksef_kafka_lag_records{job="ksef", instance="a", topic="invoices.issued", partition="0"}
        values: 6000x30
      - series: ksef_kafka_lag_records{job="ksef", instance="b", topic="invoices.issued", partition="0"}
        values: 6000x30
    alert_rule_test:
      - { alertname: KsefOutage, eval_time: 30m, exp_alerts: [] }
      - { alertname: KsefKafkaLag, eval_time: 30m, exp_alerts: [] }
