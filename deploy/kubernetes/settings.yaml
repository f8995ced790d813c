# Kafka, PostgreSQL and Redis are yours to provide. The Secret `aspectstream` holds
# ASPECTSTREAM_DATABASE, ASPECTSTREAM_REDIS, ASPECTSTREAM_TOKEN and any other setting that is
# secret: see docs/reference/operations.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: aspectstream
data:
  ASPECTSTREAM_KAFKA: kafka:9092
  # The root is read-only. With PostgreSQL this holds only the rejected rows of an upload.
  ASPECTSTREAM_STATE: /tmp/state
  ASPECTSTREAM_METRICS_HOST: 0.0.0.0
  ASPECTSTREAM_METRICS_PORT: "9464"
