"""Banks' own formats as tables, which the catalogue then loads with mappings/bank-entries.toml."""

import re
from typing import Any

_MT940_LINE = re.compile(r"[\r\n]:(?:60[FM]|61|28C?):")


def is_ofx(start: str) -> object:
    return re.match(r"\s*(?:OFXHEADER\s*:|(?:<[?!].*?>\s*)*+<OFX>)", start, re.IGNORECASE | re.DOTALL)


def is_camt(start: str) -> object:
    return start.lstrip().startswith("<") and re.search(
        r"<(?:\w+:)?BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)\b", start
    )


def is_mt940(start: str) -> object:
    return re.search(r"[\r\n]:25:", start) and ":20:" in start and _MT940_LINE.search(start)


# The parsers are imported in the worker, and only when a file needs one.
def read_ofx(text: str) -> dict[str, Any]:
    from .ofx import read

    return read(text)


def read_camt(text: str) -> dict[str, Any]:
    from .camt import read

    return read(text)


def read_mt940(text: str) -> dict[str, Any]:
    from .swift import read

    return read(text)


FORMATS = [(is_ofx, read_ofx), (is_camt, read_camt), (is_mt940, read_mt940)]
