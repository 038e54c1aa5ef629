"""Talking to Postgres: connections, sessions, replicas and the stored format."""
