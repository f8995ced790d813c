# One machine's cluster. Every published port is on loopback. See docs/reference/operations.md.
name: aspectstream

x-role: &role
  image: aspectstream:local
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 45s
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck: &healthcheck
    test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9464/healthz')"]
    interval: 15s
    timeout: 10s
    start_period: 60s

x-settings: &settings
  ASPECTSTREAM_KAFKA: kafka:19092
  # Each password is part of a URL, so keep to letters and digits.
  ASPECTSTREAM_DATABASE: postgresql://aspectstream:${POSTGRES_PASSWORD:?choose one}@postgres:5432/aspectstream
  ASPECTSTREAM_REDIS: redis://:${REDIS_PASSWORD:?choose one}@redis:6379/0
  ASPECTSTREAM_WEBHOOK: ${ASPECTSTREAM_WEBHOOK:-}
  ASPECTSTREAM_WEBHOOK_FORMAT: ${ASPECTSTREAM_WEBHOOK_FORMAT:-}
  ASPECTSTREAM_WEBHOOK_SECRET: ${ASPECTSTREAM_WEBHOOK_SECRET:-}
  # The root is read-only. With PostgreSQL this holds only the rejected rows of an upload.
  ASPECTSTREAM_STATE: /tmp/state
  ASPECTSTREAM_METRICS_HOST: 0.0.0.0
  ASPECTSTREAM_METRICS_PORT: "9464"

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # With no replica, only the disk protects a record from a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s
      timeout: 20s
      start_period: 90s

  postgres:
    image: postgres:17
    restart: unless-stopped
    # For BI tools.
    ports: ["127.0.0.1:5432:5432"]
    # Parallel queries need more than the default of 64 MB.
    shm_size: 512m
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: aspectstream
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one}
    healthcheck:
      # Over TCP, since the image first starts a temporary server that has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, aspectstream]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7.2
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?choose one}
    volumes: ["redis:/data"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?choose one}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  worker:
    <<: *role
    command: [worker]
    environment: *settings
    deploy: {replicas: 2}

  retrainer:
    <<: *role
    command: [retrainer]
    environment: *settings

  api:
    <<: *role
    # The other roles use the image that this one builds.
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *settings
      ASPECTSTREAM_TOKEN: ${ASPECTSTREAM_TOKEN:?choose one}
      ASPECTSTREAM_READ_TOKEN: ${ASPECTSTREAM_READ_TOKEN:?choose one}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [read_token]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose one}
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  read_token: {environment: ASPECTSTREAM_READ_TOKEN}

volumes:
  kafka:
  postgres:
  redis:
  prometheus:
  grafana:
