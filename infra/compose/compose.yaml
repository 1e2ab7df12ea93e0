# Two replicas with all that they need, sending to the simulator. For trying things out: the passwords are public.
# From the repository's root: docker compose -f infra/compose/compose.yaml up --build
name: ksef-pipeline

x-build: &build
  context: ../..
  dockerfile: infra/docker/Dockerfile

x-s3-credentials: &s3-credentials
  AWS_ACCESS_KEY_ID: example
  AWS_SECRET_ACCESS_KEY: example-only

x-replica: &replica
  build: *build
  restart: unless-stopped
  # The drain takes up to 25 s, and closing the ledger 3 s more.
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment:
    <<: *s3-credentials
    KSEF_URL: http://simulator:8090/v2
    KSEF_ALLOW_HTTP: "true"
    KSEF_NIP: "1197690766"
    KSEF_TOKEN: example-only
    KSEF_BATCH_WINDOW: 10s
    KAFKA_BROKERS: kafka:19092
    DATABASE_URL: postgres://ksef:example-only@postgres:5432/ksef
    S3_BUCKET: ksef-archive
    S3_ENDPOINT: http://s3:8333
  depends_on:
    topics: { condition: service_completed_successfully }
    postgres: { condition: service_healthy }
    s3: { condition: service_started }
    simulator: { condition: service_started }

services:
  pipeline-1:
    <<: *replica
    ports: ["127.0.0.1:8080:8080"]

  pipeline-2:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]

  # It keeps nothing: after a restart it knows no earlier invoice, so use `down --volumes` to start afresh.
  simulator:
    build: *build
    command: [simulator, --host, 0.0.0.0]
    healthcheck: { disable: true }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ksef
      POSTGRES_PASSWORD: example-only
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ksef]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.1.2
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  topics:
    image: apache/kafka:4.1.2
    depends_on: [kafka]
    entrypoint: [sh, -ec]
    command:
      - |
        for topic in invoices.issued invoices.outcomes invoices.dead-letters; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --partitions 4 --topic $$topic
        done

  s3:
    image: chrislusf/seaweedfs:4.47
    command: [mini, -dir=/data, -master.telemetry=false]
    environment:
      <<: *s3-credentials
      S3_BUCKET: ksef-archive
    volumes: ["s3:/data"]

volumes:
  kafka:
  postgres:
  s3:
