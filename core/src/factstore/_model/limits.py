"""The documented limits. The SQL in sql/routines repeats those that protect stored data."""

IDENT_BYTES = 63
DOC_CHARACTERS = 2_000
IDENTITY_CHARACTERS = 512
STRING_BYTES = 1024 * 1024
DECIMAL_DIGITS = 100
LARGEST_ID = 2**63 - 1
FACTS_PER_TRANSACTION = 500_000
FACTS_PER_REVERT = 2_000_000
# Postgres takes no message over 1 GB, and escaping can double a value.
TRANSACTION_BYTES = 256 * 1024 * 1024
ATTRIBUTES_PER_CALL = 2_000
QUERY_SECONDS = 10.0
QUERY_ROWS = 1_000
QUERY_BYTES = 64 * 1024 * 1024
