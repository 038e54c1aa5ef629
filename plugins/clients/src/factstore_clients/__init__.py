"""Connects Claude Code, Cursor, Codex and Gemini CLI to a store. Other plugins use the hook `connect_client`."""
