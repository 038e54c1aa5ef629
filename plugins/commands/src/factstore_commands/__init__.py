"""The commands for the kernel's calls: stores, credentials, reading, writing, undoing and upkeep."""
