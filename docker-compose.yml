# docs/deployment.md says how to make the .env file that this needs.

x-environment: &environment
  BRANDTIDE_DATABASE_URL: postgresql://brandtide:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/brandtide
  BRANDTIDE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  BRANDTIDE_URL: ${BRANDTIDE_URL:-}
  BRANDTIDE_WEBHOOK_ALLOW: ${BRANDTIDE_WEBHOOK_ALLOW:-}
  BRANDTIDE_SMTP_URL: ${BRANDTIDE_SMTP_URL:-}
  BRANDTIDE_SMTP_FROM: ${BRANDTIDE_SMTP_FROM:-}
  BRANDTIDE_PRETRAINED: ${BRANDTIDE_PRETRAINED:-true}

x-brandtide: &brandtide
  build:
    context: .
    args: # the CPU build of torch, which is several GB smaller
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
  environment: *environment
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-probe: &probe
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: brandtide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brandtide]
      interval: 5s
      retries: 20

  redis: # holds nothing that must last, so it has no volume
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  migrate:
    <<: *brandtide
    command: [brandtide, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *brandtide
    command: [brandtide, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      BRANDTIDE_API_KEY: ${BRANDTIDE_API_KEY:?set it in .env}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]

  scheduler:
    <<: *brandtide
    command: [brandtide, scheduler]
    healthcheck:
      <<: *probe
      test: [CMD, brandtide, health, --role, scheduler]

  light:
    <<: *brandtide
    command: [brandtide, worker, --queue, light]
    healthcheck:
      <<: *probe
      test: [CMD, brandtide, health, --role, light]

  fit: &fit
    <<: *brandtide
    command: [brandtide, worker, --queue, fit]
    volumes: ["models:/home/brandtide/.cache/brandtide/models"]
    healthcheck:
      <<: *probe
      test: [CMD, brandtide, health, --role, fit]

  fit-gpu:
    <<: *fit
    profiles: [gpu]
    build: . # with pip's default torch, the CUDA build
    environment:
      <<: *environment
      BRANDTIDE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

volumes:
  postgres:
  models:
