# promtool test rules alerts.test.yml
# In each case all is well at 30 s, and the alert fires at 3 minutes.
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - &alive { series: 'flashgate_server_up{instance="b", server="mysql"}', values: 1x63 }
      - { series: 'flashgate_server_up{instance="a", server="redis"}', values: 1x3 0x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateServerDown"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_backlog_age_seconds{instance="a"}', values: 0x3 0+15x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateBacklogStuck"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_rejections_total{reason="SOLD_OUT"}', values: 0x3 2x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateOrdersRejected"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_repairs_total{fault="late_terms"}', values: 0+1x63 }
      - { series: 'flashgate_repairs_total{fault="wrong_buyers"}', values: 0x3 1x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateGateRepaired"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_orders_written_total{carrier="queue"}', values: 0+100x63 }
      - { series: 'flashgate_orders_written_total{carrier="sweeper"}', values: 0x3 9x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateOrdersRescued"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_mysql_setbacks_total', values: 0x3 1x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateMysqlWentBack"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_unreadable_messages_total', values: 0x3 1x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateUnreadableMessages"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_webhook_waiting_seconds', values: 0x3 301+15x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateWebhooksLate"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_webhook_waiting_seconds', values: 0x3 stale }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateWebhooksNotSent"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_webhook_failed', values: 0x3 4x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateWebhooksFailed"}', value: 1 }]

  - interval: 15s
    input_series:
      - *alive
      - { series: 'flashgate_errors_total{code="RATE_LIMITED"}', values: 0+900x63 }
      - { series: 'flashgate_errors_total{code="UNAVAILABLE"}', values: 0x3 0+30x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateErrors"}', value: 1 }]

  - interval: 15s
    input_series:
      - { series: 'flashgate_server_up{instance="a", server="redis"}', values: 1x3 stale }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="FlashgateGone"}', value: 1 }]
