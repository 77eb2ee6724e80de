# docs/operations.md says how to start it. The secrets come from the file .env beside this one.

# Otherwise it is named after its folder, and shares its volumes with any other project in a folder called docker.
name: flashgate

x-flashgate: &flashgate
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  # Longer than drain_seconds and shutdown_seconds together.
  stop_grace_period: 15s
  depends_on:
    mysql:
      condition: service_healthy
    redis:
      condition: service_healthy
  healthcheck:
    test: ["CMD", "curl", "-fsS", "http://127.0.0.1:8080/readyz"]
    interval: 5s
    timeout: 2s
    start_period: 30s

x-servers: &servers
  FLASHGATE_DATABASE_URL: mysql://flashgate:${MYSQL_PASSWORD:?set MYSQL_PASSWORD to letters and digits}@mysql/flashgate
  FLASHGATE_REDIS_URL: redis://redis

services:
  api:
    <<: *flashgate
    environment:
      <<: *servers
      FLASHGATE_ROLE: api
      FLASHGATE_METRICS_LISTEN: 0.0.0.0:9090
      FLASHGATE_JWT_SECRET: ${JWT_SECRET:?set JWT_SECRET to at least 32 bytes}
    ports:
      - "127.0.0.1:8080:8080"

  worker:
    <<: *flashgate
    environment:
      <<: *servers
      FLASHGATE_ROLE: worker

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    # The image reads MYSQL_PASSWORD only while its volume is empty, so every later start sets it anew.
    command:
      - sh
      - -c
      - |
        [ -d /var/lib/mysql/mysql ] || exec docker-entrypoint.sh mysqld
        echo "ALTER USER 'flashgate'@'%' IDENTIFIED BY '$$MYSQL_PASSWORD';" > /tmp/password.sql
        exec docker-entrypoint.sh mysqld --init-file=/tmp/password.sql
    environment:
      MYSQL_DATABASE: flashgate
      MYSQL_USER: flashgate
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set MYSQL_PASSWORD to letters and digits}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # Over TCP, which the image's temporary set-up server does not open.
      test: ["CMD", "mysqladmin", "ping", "--host=127.0.0.1", "--silent"]
      interval: 5s
      start_period: 90s

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: ["redis-server", "--appendonly", "yes", "--maxmemory-policy", "noeviction"]
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  mysql:
  redis:
