"""Reviews that come one at a time, from Kafka or over HTTP, in whatever shape a shop sends."""
