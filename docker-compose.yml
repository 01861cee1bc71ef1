# One server, on port 8000:                        docker compose up --wait
# Two replicas on an S3 store, behind port 8080:   docker compose up --wait proxy
# Variables, the keys among them, can go in a file named .env beside this one. See docs/containers.md.
# Needs Docker Compose 2.24 or later.
name: glr

x-server: &server
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than the 8 seconds that the server gives to requests under way.
  stop_grace_period: 15s
  # A line is logged per request, and Docker's default keeps them all.
  logging:
    driver: local
  env_file:
    - path: .env
      required: false

x-settings: &settings
  # Fixed here, so that a .env written for a server outside a container cannot move them.
  GLR_HOST: 0.0.0.0
  GLR_PORT: 8000
  GLR_STORE: /data
  GLR_API_KEY: ${GLR_API_KEY:-}
  GLR_PREDICT_KEY: ${GLR_PREDICT_KEY:-}
  GLR_DEMO: ${GLR_DEMO:-false}

x-replica: &replica
  <<: *server
  profiles: [replicas]
  environment:
    <<: *settings
    GLR_STORE: s3://models/glr
    AWS_ENDPOINT: http://s3:9000
    AWS_ALLOW_HTTP: "true"
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: glr
    AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:-}
  depends_on:
    s3:
      condition: service_healthy

services:
  glr:
    <<: *server
    environment: *settings
    ports: ["127.0.0.1:${GLR_PORT:-8000}:8000"]
    volumes: ["store:/data"]

  replica-1: *replica
  replica-2: *replica

  proxy:
    image: caddy:2.11.7
    profiles: [replicas]
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    depends_on:
      replica-1:
        condition: service_healthy
      replica-2:
        condition: service_healthy

  # A maintained fork of MinIO. Any S3 store that honours If-None-Match on a PUT can take its place.
  s3:
    image: pgsty/silo:RELEASE.2026-11-12T00-00-00Z
    profiles: [replicas]
    restart: unless-stopped
    user: "10001:10001"
    command: [server, /data, --address, ":9000"]
    environment:
      HOME: /tmp
      MINIO_ROOT_USER: glr
      MINIO_ROOT_PASSWORD: ${S3_PASSWORD:-}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["objects:/data"]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s
      start_period: 30s
    depends_on:
      bucket:
        condition: service_completed_successfully

  # The store holds the key, so it gets no default password. To the S3 server a folder is a bucket.
  bucket:
    build: .
    profiles: [replicas]
    entrypoint: [sh, -c, ': "$${S3_PASSWORD:?set it in .env, to 8 or more characters}" && mkdir -p /data/models']
    environment:
      S3_PASSWORD: ${S3_PASSWORD:-}
    volumes: ["objects:/data"]

volumes:
  store:
  objects:

configs:
  caddyfile:
    content: |
      {
        admin off
      }
      :8080 {
        reverse_proxy replica-1:8000 replica-2:8000 {
          lb_policy round_robin
          lb_try_duration 10s
          health_uri /ready
          health_interval 2s
          transport http {
            # Shorter than the server's, so that a connection is never reused as it closes.
            keepalive 60s
          }
        }
      }
