# Two replicas on PostgreSQL and Redis. It uses the same volumes as compose.yaml, so files stay in a move.
name: aivax

x-replica: &replica
  extends:
    file: compose.yaml
    service: aivax
  environment:
    AIVAX_DATABASE_URL: postgresql://aivax:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/aivax
    AIVAX_REDIS_URL: redis://redis:6379
    AIVAX_SECRET_KEY: ${AIVAX_SECRET_KEY:?set it in deploy/.env}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  aivax: *replica

  aivax-2:
    <<: *replica
    ports: !override
      - 127.0.0.1:8001:8000

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: aivax
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which is closed while the image sets up a new cluster.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, aivax]
      interval: 5s
      retries: 12

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # It only passes events on, so there is nothing to save.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  models:
  postgres:
