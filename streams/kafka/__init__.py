"""The Kafka client layer. `broker.Broker` is its interface."""
