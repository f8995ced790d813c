"""The one way in, for files, HTTP and Kafka: admit, extract, assign and store."""
