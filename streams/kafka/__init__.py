"""The Kafka client layer. The rest of the code uses it through `broker.Broker`."""
