# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a busy cluster raises nothing
    interval: 1m
    input_series:
      - {series: 'aspectstream_consumer_lag{stage="tag"}', values: 200x400}
      - {series: 'aspectstream_records_total{stage="tag"}', values: 0+5000x400}
      - {series: 'aspectstream_dead_letters_total{stage="tag"}', values: 3x400}
      - {series: aspectstream_retries_total, values: 7x400}
      - {series: aspectstream_outbox_commits, values: 4000000-5000x400}
      - {series: aspectstream_stale_records_total, values: 0+20x400}
      - {series: 'aspectstream_updating{category="a",language="en"}', values: 0x300 1x40 0x60}
      - {series: aspectstream_store_up, values: 1x400}
      - {series: 'aspectstream_lexicon_coverage{category="a",language="en"}', values: 0.8x400}
      - {series: 'aspectstream_stored_reviews{category="a",language="en"}', values: 5000x400}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 390m, exp_samples: []}

  - name: a cluster in every kind of trouble
    interval: 1m
    input_series:
      - {series: 'aspectstream_consumer_lag{stage="tag"}', values: 60000x400}
      - {series: 'aspectstream_records_total{stage="tag"}', values: 5000x400}
      - {series: 'aspectstream_dead_letters_total{stage="tag"}', values: 0+1x400}
      - {series: aspectstream_retries_total, values: 0+100x400}
      - {series: aspectstream_outbox_commits, values: 0+100x400}
      - {series: aspectstream_store_up, values: 0x400}
      - {series: aspectstream_stale_records_total, values: 0+20x400}
      - {series: 'aspectstream_updating{category="a",language="en"}', values: 1x400}
      - {series: 'aspectstream_lexicon_coverage{category="a",language="en"}', values: 0.2x400}
      - {series: 'aspectstream_stored_reviews{category="a",language="en"}', values: 5000x400}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 390m
        exp_samples:
          - {labels: '{alertname="AspectstreamStalled"}', value: 1}
          - {labels: '{alertname="AspectstreamFallingBehind"}', value: 1}
          - {labels: '{alertname="AspectstreamDatabaseUnusable"}', value: 1}
          - {labels: '{alertname="AspectstreamWaiting"}', value: 1}
          - {labels: '{alertname="AspectstreamOutboxStuck"}', value: 1}
          - {labels: '{alertname="AspectstreamUpdateStuck"}', value: 1}
          - {labels: '{alertname="AspectstreamStaleRecords"}', value: 1}
          - {labels: '{alertname="AspectstreamDeadLetters"}', value: 1}
          - {labels: '{alertname="AspectstreamLowCoverage"}', value: 1}

  - name: no worker at all
    interval: 1m
    input_series:
      - {series: aspectstream_store_up, values: 1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AspectstreamNoWorker"}', value: 1}
