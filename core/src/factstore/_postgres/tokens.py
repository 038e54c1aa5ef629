"""Bearer tokens, and the password of the login behind each. sql/routines/95_tokens.sql says why."""

import hashlib
import hmac
import secrets

PREFIX = "fst_"


def new_token() -> str:
    return PREFIX + secrets.token_hex(32)


def hash_of(token: str) -> bytes:
    """A token is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).digest()


def password_of(token: str, salt: bytes) -> str:
    return hmac.new(salt, token.encode(), hashlib.sha256).hexdigest()
