"""The cluster: Kafka is the record, and Redis holds what can be rebuilt from it."""
