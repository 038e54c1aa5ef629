"""Values between Python and the text that Postgres is sent. Encoders raise BadValue with the fix."""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from . import limits

TYPES = ("string", "decimal", "boolean", "date", "instant", "ref")

_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,100}(?:\.[0-9]{1,100})?").fullmatch
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?").fullmatch
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").fullmatch
# fromisoformat alone would read "2026-03-15T10.5Z" as half a second past ten.
_INSTANT = re.compile(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}[T ][0-9]{2}:?[0-9]{2}(?![.,])").match
# As isoformat writes it, so it needs no rewriting.
_UTC_SECOND = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T(?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}\+00:00").fullmatch
# White space, and the marks that take none. fs.is_usable_identity has the same list.
_INVISIBLE = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*").fullmatch


class BadValue(Exception):
    """A value that does not fit its attribute."""


class _Abridged(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return super().repr_int(x, level) if x.bit_length() < 1000 else "a huge integer"

    def repr_instance(self, x: object, level: int) -> str:
        return (
            super().repr_str(str(x), level)
            if isinstance(x, Decimal | date)
            else super().repr_instance(x, level)
        )


_abridged = _Abridged()
_abridged.maxstring = _abridged.maxother = 80


def show(value: object) -> str:
    """A value as it appears in a message: quoted, escaped and short."""
    return _abridged.repr(value)


def encode_string(value: object) -> str:
    if type(value) is str and value.isascii() and len(value) <= limits.STRING_BYTES and "\0" not in value:
        return value
    if not isinstance(value, str):
        raise BadValue(f"expected a string, got {show(value)}. Put it in quotes")
    if "\0" in value:
        raise BadValue("a string cannot hold a NUL character. Remove it")
    try:
        encoded = value.encode()
    except UnicodeEncodeError:
        raise BadValue(
            "the string holds a lone surrogate, so it is not valid Unicode. Remove or replace it"
        ) from None
    if len(encoded) > limits.STRING_BYTES:
        raise BadValue(
            f"a string takes at most 1 MB, and this has {len(encoded):,} bytes. Store a link to it"
        )
    return encoded.decode()


def encode_identity_string(value: object) -> str:
    text = encode_string(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if len(text) > limits.IDENTITY_CHARACTERS:
        raise BadValue(
            f"an identity takes at most 512 characters, and this has {len(text):,}. Use a hash of it"
        )
    if not "!" <= text[:1] <= "~" and _INVISIBLE(text):
        raise BadValue(
            "an identity cannot be blank: every record without one would become one entity. Leave it out"
        )
    return text


def encode_decimal(value: object) -> str:
    if type(value) is str and _PLAIN_DECIMAL(value):
        return value
    if isinstance(value, float):
        raise BadValue(f'{value} is a float, which is inexact. Send a decimal as a string, such as "12.50"')
    too_long = BadValue("a decimal takes at most 100 digits on either side of the point")
    if isinstance(value, int) and not isinstance(value, bool):
        if abs(value) >= 10**limits.DECIMAL_DIGITS:
            raise too_long
        return str(int(value))
    if not (value.is_finite() if isinstance(value, Decimal) else isinstance(value, str) and _DECIMAL(value)):
        raise BadValue(
            f'expected a decimal such as "-1234.50", with no separators or units, got {show(value)}'
        )
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise too_long from None
    if number.adjusted() >= limits.DECIMAL_DIGITS or -int(number.as_tuple().exponent) > limits.DECIMAL_DIGITS:
        raise too_long
    return format(number, "f")


def encode_boolean(value: object) -> str:
    if not isinstance(value, bool):
        raise BadValue(f"expected true or false, got {show(value)}")
    return "true" if value else "false"


def encode_date(value: object) -> str:
    if isinstance(value, date) and not isinstance(value, datetime):
        return value.isoformat()
    if not (isinstance(value, str) and _DATE(value)):
        raise BadValue(f'expected a date such as "2026-03-15", with no time, got {show(value)}')
    try:
        return date.fromisoformat(value).isoformat()
    except ValueError:
        raise BadValue(f"{value} is not a day of the calendar. The order is year-month-day") from None


def encode_instant(value: object) -> str:
    try:
        if type(value) is str and _UTC_SECOND(value) and datetime.fromisoformat(value):
            return value
        moment = datetime.fromisoformat(value) if isinstance(value, str) and _INSTANT(value) else value
    except ValueError:
        moment = None
    if not isinstance(moment, datetime):
        raise BadValue(f'expected an instant such as "2026-03-15T09:30:00+08:00", got {show(value)}')
    if moment.utcoffset() is None:
        raise BadValue(f"{show(value)} has no time zone. Add one, such as Z or +08:00")
    try:
        return moment.astimezone(UTC).isoformat()
    except OverflowError:
        raise BadValue("an instant must lie within the years 1 to 9999 in UTC") from None


def encode_moment(value: object) -> str:
    """An instant, or the start of a date in UTC."""
    if (isinstance(value, date) and not isinstance(value, datetime)) or (
        isinstance(value, str) and _DATE(value)
    ):
        return f"{encode_date(value)}T00:00:00+00:00"
    if not (isinstance(value, datetime) or (isinstance(value, str) and _INSTANT(value))):
        raise BadValue(f'expected a date such as "2026-03-15", or an instant with a zone, got {show(value)}')
    return encode_instant(value)


def encode_id(value: object) -> str:
    if not isinstance(value, int) or isinstance(value, bool):
        raise BadValue(f"expected an entity's integer ID, got {show(value)}")
    if not 0 < value <= limits.LARGEST_ID:
        raise BadValue(f"there is no entity {show(value)}. Use an ID that the store returned, or a lookup")
    return str(int(value))


_ENCODERS: dict[str, Callable[[object], str]] = {
    "string": encode_string,
    "decimal": encode_decimal,
    "boolean": encode_boolean,
    "date": encode_date,
    "instant": encode_instant,
    "ref": encode_id,
}

DECODERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "decimal": Decimal,
    "boolean": lambda text: text == "true",
    "date": date.fromisoformat,
    "instant": datetime.fromisoformat,
    "ref": int,
}


def encoder(value_type: str, unique: str) -> Callable[[object], str]:
    return encode_identity_string if (value_type, unique) == ("string", "identity") else _ENCODERS[value_type]


def encode_point(point: object) -> str:
    """A transaction ID, an instant or a date, as factstore.transaction_at takes it."""
    if isinstance(point, int) and not isinstance(point, bool) and 0 <= point <= limits.LARGEST_ID:
        return str(point)
    if isinstance(point, str) and point.isascii() and point.isdecimal() and len(point) < 20:
        return point
    if isinstance(point, datetime) or (isinstance(point, str) and _INSTANT(point)):
        return encode_instant(point)
    if isinstance(point, date) or (isinstance(point, str) and _DATE(point)):
        return encode_date(point)
    raise BadValue(f'expected a transaction ID, a date such as "2026-03-15" or an instant, got {show(point)}')


def text_array(texts: list[str]) -> str:
    """An array literal: less than half the cost of psycopg's lists. No encoded value holds a NUL."""
    if not texts:
        return "{}"
    return '{"' + "\0".join(texts).replace("\\", "\\\\").replace('"', '\\"').replace("\0", '","') + '"}'


def text_array_with_nulls(texts: Iterable[str | None]) -> str:
    return plain_array("NULL" if text is None else text_array([text])[1:-1] for text in texts)


def integer_array(integers: list[int]) -> str:
    """An array literal, in half the time that plain_array takes."""
    return "{" + repr(integers)[1:-1] + "}"


def plain_array(items: Iterable[object]) -> str:
    """An array literal of numbers, booleans or letters."""
    return "{" + ",".join(map(str, items)) + "}"
