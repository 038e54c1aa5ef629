"""Reads the text that a command is given."""

import json
import re
import sys
from pathlib import Path

from .._model.errors import FactstoreError


def read_text(file: str) -> str:
    """A file's text, or stdin's for "-", with any line ends made newlines."""
    try:
        content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        return re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content)))
    except OSError as error:
        raise FactstoreError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        name = "The input" if file == "-" else file
        raise FactstoreError(f"{name} is not UTF-8, from byte {error.start}. Save it as UTF-8.") from None
