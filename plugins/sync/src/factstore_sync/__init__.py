"""`factstore sync`."""
