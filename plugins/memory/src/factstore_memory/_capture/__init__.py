"""Turns agents' transcripts into memories and a history of edits. The hook waits for this: no imports."""

ACTOR = "claude-code"
