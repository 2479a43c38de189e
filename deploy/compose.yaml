# One container on SQLite. Settings go in deploy/.env.
name: aivax

services:
  aivax:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    restart: unless-stopped
    # Running answers may take a minute to finish.
    stop_grace_period: 90s
    env_file:
      - path: .env
        required: false
    environment:
      # A proxy on the host arrives from Docker's bridge. Safe only while the port is published on loopback.
      AIVAX_TRUSTED_PROXIES: ${AIVAX_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    # For Ollama or LM Studio on the host. Docker Desktop has this name already; Docker on Linux does not.
    extra_hosts:
      - host.docker.internal:host-gateway
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
      - models:/models
    logging:
      driver: local

volumes:
  data:
  models:
