"""Describes all that programs can rely on, and compares it with the snapshot in tests/surface."""
