# Every process reports the whole cluster's lag and stored figures, so those take max, not sum.
groups:
  - name: aspectstream
    rules:
      - alert: AspectstreamNoWorker
        expr: absent(aspectstream_consumer_lag)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker reports. The inbox keeps reviews for 14 days.

      - alert: AspectstreamStalled
        expr: >-
          max by (stage) (aspectstream_consumer_lag) > 0
          and sum by (stage) (rate(aspectstream_records_total[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.stage }} stage has records waiting and finishes none.

      - alert: AspectstreamFallingBehind
        expr: max by (stage) (aspectstream_consumer_lag) > 50000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.stage }} stage is far behind. Add workers.

      - alert: AspectstreamStoreUnusable
        expr: min(aspectstream_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis is away or was emptied. A worker's log says which.

      - alert: AspectstreamWaiting
        expr: sum(rate(aspectstream_retries_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Workers are waiting for Kafka or Redis.

      - alert: AspectstreamOutboxStuck
        expr: max(aspectstream_outbox_commits) > 1000
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Redis holds changes that Kafka has not been told of. Do not flush it.

      - alert: AspectstreamDeadLetters
        expr: sum(increase(aspectstream_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Some records could not be used. See `aspectstream dead list`.

      - alert: AspectstreamLowCoverage
        expr: >-
          max by (category, language) (aspectstream_lexicon_coverage) < 0.5
          and max by (category, language) (aspectstream_stored_reviews) > 1000
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Most mentions in {{ $labels.category }} have no aspect. Is the retrainer running?
