# Alerts for Prometheus: name this file under `rule_files`. alerts.test.yml fires each.
groups:
  - name: flashgate
    rules:
      # A dead process exports nothing, so no other rule can notice that all are gone.
      - alert: FlashgateGone
        expr: absent(flashgate_server_up)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No Flashgate process can be scraped."
          description: "All are dead, or Prometheus is refused. An API process needs `metrics_listen`, or an admin's token."

      - alert: FlashgateServerDown
        expr: flashgate_server_up == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write to {{ $labels.server }}."
          description: "Without Redis nothing is sold. Without MySQL the backlog grows. /readyz names the cause."

      - alert: FlashgateBacklogStuck
        expr: max(flashgate_backlog_age_seconds) > 15
        labels: { severity: critical }
        annotations:
          summary: "An order has been pending for over 15 s."
          description: "No worker runs, or MySQL cannot keep up."

      - alert: FlashgateOrdersRejected
        expr: sum(increase(flashgate_rejections_total[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "MySQL has rejected orders."
          description: "Redis has lost data, and some buyers heard of a win that was none. `flashgate audit` lists them."

      - alert: FlashgateMysqlWentBack
        expr: sum(increase(flashgate_mysql_setbacks_total[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "MySQL has lost committed changes."
          description: "Sales may be paused. `flashgate audit` names them, and the time from which to replay payments and scans."

      - alert: FlashgateGateRepaired
        expr: sum(increase(flashgate_repairs_total{fault=~"wrong_buyers|foreign_terms"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Redis differed from MySQL."
          description: "One of them went back in time. If that was Redis, it heals itself; find out why."

      - alert: FlashgateOrdersRescued
        expr: sum(increase(flashgate_orders_written_total{carrier="sweeper"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The sweeper has rescued orders."
          description: "A worker died or stalled, or processes disagree on `queue`."

      - alert: FlashgateUnreadableMessages
        expr: sum(increase(flashgate_unreadable_messages_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Messages have been set aside."
          description: "Something else writes under `redis_prefix`."

      - alert: FlashgateWebhooksLate
        expr: max(flashgate_webhook_waiting_seconds) > 300
        labels: { severity: warning }
        annotations:
          summary: "An event has waited for over 5 minutes."
          description: "The endpoint fails or is too slow. `system.webhooks.lastError` names the cause."

      # It stays quiet where webhooks are not used.
      - alert: FlashgateWebhooksNotSent
        expr: absent(flashgate_webhook_waiting_seconds) and count(last_over_time(flashgate_webhook_waiting_seconds[1d]))
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "No worker sends webhooks any more."
          description: "One did within the last day. Start a worker that has `webhook_url`."

      - alert: FlashgateWebhooksFailed
        expr: max(flashgate_webhook_failed) > 0
        labels: { severity: critical }
        annotations:
          summary: "Events have failed for 3 days."
          description: "Send them again with `resendWebhooks` within 7 more."

      - alert: FlashgateErrors
        expr: sum(rate(flashgate_errors_total{code=~"UNAVAILABLE|INTERNAL"}[1m])) > 1
        labels: { severity: critical }
        annotations:
          summary: "Over one request a second fails."
          description: "Overload or an outage. The log names the cause."
