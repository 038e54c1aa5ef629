# Postgres in Docker, for people who prefer that to the server factstore runs by itself.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 24)    # keep it: only the first start sets it
#   docker compose up --detach --wait
#   export FACTSTORE_ADMIN_DSN="postgresql://postgres:$POSTGRES_PASSWORD@127.0.0.1:${POSTGRES_PORT:-5432}/postgres"
name: factstore

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to the password for the superuser}"
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8
    command:
      - postgres
      - --shared_buffers=256MB
      - --max_wal_size=2GB
      - --wal_writer_delay=10ms
      - --random_page_cost=1.1
      - --jit=off
      # Failed statements and their errors quote values, which may be personal.
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      # From version 18 the image keeps its data in a versioned folder below this one.
      - data:/var/lib/postgresql
    # Parallel queries outgrow Docker's default of 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the temporary server of the first start listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

volumes:
  data:
