import io

import pytest

from charsets_support import TEXTS
from factstore_formats import detect_charset, parse_charset


@pytest.mark.parametrize("codec", sorted(TEXTS.keys() - {"cp1250"}))
def test_foreign_letters_are_found_after_megabytes_of_ascii(codec):
    text = "SKU-1,Mug,12.00\n" * 150_000 + f"SKU-2,{TEXTS[codec]},9.00\n"
    content = text.encode(codec)
    assert content.decode(detect_charset(io.BytesIO(content))) == text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("declared", [None, "cp1252"])
def test_unicode_shows_itself_whatever_is_declared(codec, declared):
    text = "Name,Größe\r\nTasse für Männer,订单 12\r\n" * 5
    content = text.encode(codec)
    assert content.decode(detect_charset(content, declared)).removeprefix("\ufeff") == text


def test_a_declared_charset_replaces_a_guess():
    assert detect_charset(TEXTS["cp1250"].encode("cp1250"), "cp1250") == "cp1250"
    assert detect_charset("Café".encode("cp1252"), "cp1252") == "cp1252"
    assert detect_charset(b"") == detect_charset(b"plain") == "utf-8"


@pytest.mark.parametrize(
    ("label", "codec"),
    [
        ('"GB2312"', "gb18030"),
        ("x-gbk", "gb18030"),
        ("Shift_JIS", "cp932"),
        ("windows-31j", "cp932"),
        ("ks_c_5601-1987", "cp949"),
        ("ISO-8859-1", "cp1252"),
        ("utf8", "utf-8"),
        *((label, None) for label in ("klingon", "", "zlib", "unicode_escape", "a\0b")),
    ],
)
def test_labels(label, codec):
    assert parse_charset(label) == codec


@pytest.mark.parametrize("text", ["Café au lait, Thé\n", "\ufeff订单已经确认\n"])
def test_a_damaged_byte_does_not_turn_utf8_into_another_script(text):
    assert (
        detect_charset(text.encode() + b"Cr\xe8me\n") == detect_charset(b"\xe8\n" + text.encode()) == "utf-8"
    )
