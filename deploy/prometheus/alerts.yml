# Every process reports the whole cluster's lag and stored figures, so those take max, not sum.
groups:
  - name: aspectstream
    rules:
      - alert: AspectstreamNoWorker
        expr: absent(aspectstream_consumer_lag)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker reports. The input topic keeps reviews for 14 days.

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

      - alert: AspectstreamDatabaseUnusable
        expr: min(aspectstream_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The database cannot be read. A worker's log says why.

      - alert: AspectstreamWaiting
        expr: sum(rate(aspectstream_retries_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Workers are waiting for Kafka, the database or Redis.

      - alert: AspectstreamOutboxStuck
        # An outbox that is large but shrinking is a refill at work.
        expr: max(aspectstream_outbox_commits) > 1000 and max(delta(aspectstream_outbox_commits[10m])) >= 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The database holds changes that Kafka or Redis is not being told of.

      - alert: AspectstreamUpdateStuck
        expr: max by (category, language) (aspectstream_updating) == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The tags of {{ $labels.category }} mix two versions. Is the retrainer running?

      - alert: AspectstreamStaleRecords
        expr: >-
          sum(increase(aspectstream_stale_records_total[1h]))
          > 100 + 0.1 * sum(increase(aspectstream_records_total[1h]))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Many records are older than what is stored. Check the sender's updated_at.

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
