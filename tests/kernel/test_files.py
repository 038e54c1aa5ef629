"""File URLs that keep personal data out, and lead back to the file."""

import os
import re
import subprocess
import sys

import pytest

from factstore import PersonalDataRule
from factstore.files import atomic_write, holds_personal_data, paths_of, url_of


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


@pytest.mark.parametrize("name", ["PO-1.pdf", "a b#c?d%20.txt", "发票.pdf", "*abcd", os.fsdecode(b"caf\xe9")])
def test_an_ordinary_name_is_kept(tmp_path, name):
    path = touch(tmp_path / name)
    assert url_of(path) == path.as_uri()
    assert paths_of(url_of(path) + "#page=2") == [path]


@pytest.mark.parametrize(
    "name",
    [
        "ann@shop.example",
        "ann@shop.example.pdf",
        "+44 7911 123456.txt",
        "tel_+44_7911_123456.txt",
        "13812345678.csv",
    ],
)
def test_a_personal_name_is_masked(tmp_path, name):
    path = touch(tmp_path / name / "orders" / name)
    url = url_of(path)
    assert re.fullmatch(r"/\*[a-p]{4}/orders/\*[a-p]{4}", url.removeprefix(tmp_path.as_uri()))
    assert not holds_personal_data(url)
    assert paths_of(url) == [path]


def test_callers_and_plugins_add_to_what_is_private(tmp_path, plugin):
    path = touch(tmp_path / "Ann" / "badge-77.txt")
    assert "Ann" not in url_of(path, is_private=lambda name: name == "Ann")
    assert not holds_personal_data("badge-77")
    rule = PersonalDataRule("badge", "a badge number", found_in=re.compile(r"badge-\d").search)
    plugin(register_personal_data_rules=lambda: [rule])
    assert holds_personal_data("fine", "badge-77")
    assert "badge" not in url_of(path)


def test_links_and_relative_paths_are_resolved(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(path := touch(tmp_path / "a.txt"))
    monkeypatch.chdir(tmp_path)
    assert url_of("link") == path.as_uri()
    assert url_of("/") == "file:///"


def test_a_url_that_names_no_local_file_gives_nothing(tmp_path):
    path = touch(tmp_path / "a.txt")
    assert paths_of(f"file://localhost{path}") == [path]
    others = ["", "mid:a@b", "file://[", "file:a.txt", f"file://server.example{path}", f"https://{path}"]
    missing = [
        f"{tmp_path.as_uri()}/{name}" for name in ("gone", "*aaaa", "a.txt/*aaaa", "%00/*aaaa", "x" * 5000)
    ]
    assert [url for url in others + missing if paths_of(url)] == []


def test_a_killed_writers_draft_goes_with_the_next_write_and_a_living_ones_stays(tmp_path):
    program = """
import sys
from factstore.files import atomic_write
with atomic_write(sys.argv[1]) as draft:
    print(draft.write_text("half"), flush=True)
    input()
"""
    command = [sys.executable, "-c", program, tmp_path / "monday.fsb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with atomic_write(tmp_path / "tuesday.fsb") as draft:
            draft.touch()
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    with atomic_write(tmp_path / "wednesday.fsb") as draft:
        draft.touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tuesday.fsb", "wednesday.fsb"]
