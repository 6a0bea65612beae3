# Fleet on a three-node NATS cluster. See docs/deployment.md.
#
#   deploy/make-env
#   docker compose up --detach --wait --scale faction-worker=4
name: fleet

x-nats: &nats
  image: nats:2.15.4-alpine
  command: [--config, /etc/fleet/nats.conf]
  restart: unless-stopped
  logging: &logging
    driver: local
  healthcheck:
    test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz?js-server-only=true"]
    interval: 5s
    start_period: 30s

# NATS reads each value as it reads its config file, so a password needs the inner quotes.
x-nats-environment: &nats-environment
  NATS_LISTEN: '"0.0.0.0:4222"'
  NATS_CLUSTER_LISTEN: '"0.0.0.0:6222"'
  NATS_MONITOR: '"127.0.0.1:8222"'
  NATS_STORE: '"/data"'
  NATS_ROUTES: >-
    ["nats://route:${FLEET_ROUTE_PASSWORD:-}@nats-1:6222",
    "nats://route:${FLEET_ROUTE_PASSWORD:-}@nats-2:6222",
    "nats://route:${FLEET_ROUTE_PASSWORD:-}@nats-3:6222"]
  FLEET_ROUTE_PASSWORD: '"${FLEET_ROUTE_PASSWORD:?run deploy/make-env}"'
  FLEET_OPERATOR_PASSWORD: '"${FLEET_OPERATOR_PASSWORD:?run deploy/make-env}"'
  FLEET_WORKER_PASSWORD: '"${FLEET_WORKER_PASSWORD:?run deploy/make-env}"'
  FLEET_REQUESTER_PASSWORD: '"${FLEET_REQUESTER_PASSWORD:?run deploy/make-env}"'

x-service: &service
  image: fleet
  pull_policy: never
  restart: unless-stopped
  logging: *logging
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 2m
  tmpfs: [/tmp]
  volumes:
    - ./deploy:/etc/fleet:ro
    - /var/lib/fleet
  healthcheck:
    test: [CMD, /fleet, health]
    interval: 10s
    timeout: 5s
    start_period: 1m
  # The dispatcher prepares the bus.
  depends_on:
    dispatcher: { condition: service_healthy }

x-environment: &environment
  FLEET_SERVER: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
  FLEET_BUS_REPLICAS: "3"
  FLEET_CONFIG: /etc/fleet/config.toml
  FLEET_HOME: /var/lib/fleet
  FLEET_MODEL: ${FLEET_MODEL:-}
  FLEET_METRICS_TOKEN: ${FLEET_METRICS_TOKEN:-}

x-trusted-environment: &trusted-environment
  <<: *environment
  FLEET_BUS_USER: operator
  FLEET_BUS_PASSWORD: ${FLEET_OPERATOR_PASSWORD:?run deploy/make-env}
  FLEET_TOKEN: ${FLEET_TOKEN:?run deploy/make-env}

services:
  nats-1:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-1 }
    volumes: ["./deploy:/etc/fleet:ro", "nats-1:/data"]
    ports: ["${FLEET_BIND:-127.0.0.1}:4222:4222"]

  nats-2:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-2 }
    volumes: ["./deploy:/etc/fleet:ro", "nats-2:/data"]
    ports: ["${FLEET_BIND:-127.0.0.1}:4223:4222"]

  nats-3:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-3 }
    volumes: ["./deploy:/etc/fleet:ro", "nats-3:/data"]
    ports: ["${FLEET_BIND:-127.0.0.1}:4224:4222"]

  dispatcher:
    <<: *service
    build: .
    pull_policy: build
    command: [serve, dispatcher, --http, "0.0.0.0:8855"]
    environment: *trusted-environment
    ports: ["127.0.0.1:8855:8855"]
    depends_on:
      nats-1: { condition: service_healthy }
      nats-2: { condition: service_healthy }
      nats-3: { condition: service_healthy }

  # Only workers hold the models' keys, and they hold nothing that could approve a decision.
  faction-worker:
    <<: *service
    command: [serve, faction-worker, --http, "0.0.0.0:8855"]
    environment:
      <<: *environment
      FLEET_BUS_USER: worker
      FLEET_BUS_PASSWORD: ${FLEET_WORKER_PASSWORD:?run deploy/make-env}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
      ANTHROPIC_WORKSPACE_ID: ${ANTHROPIC_WORKSPACE_ID:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      AZURE_OPENAI_API_KEY: ${AZURE_OPENAI_API_KEY:-}
      AZURE_OPENAI_ENDPOINT: ${AZURE_OPENAI_ENDPOINT:-}
      GEMINI_API_KEY: ${GEMINI_API_KEY:-}
      GOOGLE_API_KEY: ${GOOGLE_API_KEY:-}
      GEMINI_BASE_URL: ${GEMINI_BASE_URL:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
      OPENROUTER_BASE_URL: ${OPENROUTER_BASE_URL:-}
      OLLAMA_API_KEY: ${OLLAMA_API_KEY:-}
      OLLAMA_HOST: ${OLLAMA_HOST:-}
      VLLM_API_KEY: ${VLLM_API_KEY:-}
      VLLM_BASE_URL: ${VLLM_BASE_URL:-}
      LLAMA_API_KEY: ${LLAMA_API_KEY:-}
      LLAMACPP_BASE_URL: ${LLAMACPP_BASE_URL:-}

  merger:
    <<: *service
    command: [serve, merger, --http, "0.0.0.0:8855"]
    environment: *trusted-environment

  escalator:
    <<: *service
    command: [serve, escalator, --http, "0.0.0.0:8855"]
    environment: *trusted-environment

  briefer:
    <<: *service
    command: [serve, briefer, --http, "0.0.0.0:8855"]
    environment: *trusted-environment
    volumes: ["./deploy:/etc/fleet:ro", "exports:/var/lib/fleet"]

volumes:
  nats-1:
  nats-2:
  nats-3:
  exports:
