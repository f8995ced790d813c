"""The edges: settings, files, Kafka, Redis, the web, the command line, and their runtime."""
