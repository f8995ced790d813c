"""The worker: Faust agents that take Kafka's records into the database, and relay the outbox."""
