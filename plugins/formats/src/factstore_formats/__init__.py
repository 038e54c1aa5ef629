"""What every plugin that reads files needs: charsets, month names, time zones, numbers, workbooks and a worker.

>>> content = "Größe für Männer".encode("cp1252")
>>> content.decode(detect_charset(content))
'Größe für Männer'
>>> MONTHS["märz"], parse_zone("UTC+8"), parse_number("1.234,50", ",")
(3, datetime.timezone(datetime.timedelta(seconds=28800)), Decimal('1234.50'))
"""

from ._charsets import detect_charset, parse_charset
from ._garbage import without_garbage_collection
from ._isolation import TooCostly, run_isolated
from ._likeness import Likeness, alike_keys, alike_names, key_likeness, name_likeness, name_words
from ._months import ENGLISH_MONTHS, MONTHS
from ._numbers import parse_number
from ._words import CJK_QUESTION_WORDS, STOP_WORDS
from ._workbooks import Sheet, WorkbookError, read_workbook
from ._xlsx import SpecialCell
from ._zones import ZONE_ABBREVIATIONS, parse_offset, parse_zone

__all__ = [
    "CJK_QUESTION_WORDS",
    "ENGLISH_MONTHS",
    "MONTHS",
    "STOP_WORDS",
    "ZONE_ABBREVIATIONS",
    "Likeness",
    "Sheet",
    "SpecialCell",
    "TooCostly",
    "WorkbookError",
    "alike_keys",
    "alike_names",
    "detect_charset",
    "key_likeness",
    "name_likeness",
    "name_words",
    "parse_charset",
    "parse_number",
    "parse_offset",
    "parse_zone",
    "read_workbook",
    "run_isolated",
    "without_garbage_collection",
]
