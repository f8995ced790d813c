"""Decode reviews that come one at a time, from Kafka or HTTP, in whatever shape a shop sends."""
