"""The plugin manager, and the objects that plugins hand to it."""
