"""What a reader is sent: nothing lost, and nothing counted as seen that wasn't."""

import json
import os
import random
import re
from unittest.mock import ANY

import pytest

import factstore
from factstore_mcp._bounds import bounded_json
from factstore_memory._read_smart import reader as reader_module
from factstore_memory._read_smart.reader import Reader
from factstore_memory._read_smart.resets import reset_readers

CODE = "".join(f"value_{n} = {n}\n" for n in range(60))
LONG = "".join(f'line {n}: "订单"\t\\ \x1b\n' for n in range(2500))


def send(reader, path, **arguments):
    """The reply as a client gets it."""
    wire = bounded_json(reader.read(path, **arguments))
    assert len(wire.encode()) < 31_000
    reply = json.loads(wire)
    assert "truncated" not in reply
    return reply


def patched(text, diff):
    """Applies a unified diff, refusing any line or number that doesn't fit."""
    old, new, position = re.findall(r"[^\n]*\n|[^\n]+", text), [], 0
    for line, unfinished in re.findall(r"([^\n]*)\n(\\ No newline at end of file\n)?", diff):
        if header := re.match(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", line):
            start, count, new_start, new_count = map(int, header.groups())
            new += old[position : (position := start - bool(count))]
            assert len(new) == new_start - bool(new_count)
            continue
        body = line[1:] + ("" if unfinished else "\n")
        if line[0] != "+":
            assert old[position] == body
            position += 1
        if line[0] != "-":
            new.append(body)
    return "".join(new + old[position:])


class Agent:
    """Knows a file only from the replies."""

    def __init__(self, path):
        self.reader, self.path, self.statuses = Reader(), path, []

    def read(self, **arguments):
        reply = send(self.reader, self.path, **arguments)
        self.statuses.append("diff" if "diff" in reply else reply["status"])
        if "diff" in reply:
            self.text = patched(self.text, reply["diff"])
        elif "content" in reply:
            self.text, self.first = reply["content"], reply
            while "next_page" in reply:
                reply = send(self.reader, self.path, page=reply["next_page"])
                assert reply["first_line"] == self.text.count("\n") + 1
                self.text += reply["content"]
        mark = "\ufeff" if self.first.get("bom") else ""
        return (mark + self.text).encode(self.first.get("encoding", "utf-8"), "surrogateescape")


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "notes.txt").write_text(CODE)
    return path


PIECES = [
    "x = 1",
    "  y",
    "",
    "# h",
    "@@ -1,1 +1,1 @@",
    "-- a",
    "++ b",
    "\\ No newline at end of file",
    "é订单😀",
]
PIECES += ["\r", "\x0c", "\u2028", "\x85", "\ufeff", '"\\', "{", "\t}"]
SAVED_AS = [("", "utf-8")] * 4 + [
    ("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")
]
SAVED_AS += [("", "gb18030"), ("", "cp1252")]


@pytest.mark.parametrize("seed", range(4))
def test_the_replies_rebuild_the_file(tmp_path, seed):
    chance = random.Random(seed)
    agent = Agent(tmp_path / chance.choice(["a.md", "a.txt"]))

    def some_lines(count):
        texts = ("".join(chance.choices(PIECES, k=chance.randrange(3))) for _ in range(count))
        return [text + chance.choice(["\n", "\n", "\r\n"]) for text in texts]

    for size in (0, 1, 40, 40, 200, 3000):
        lines, (mark, encoding) = some_lines(size), chance.choice(SAVED_AS)
        for _ in range(4 if size > 200 else 15):
            for _ in range(chance.randrange(4)):
                at = chance.choice([0, len(lines), max(len(lines) - 1, 0), chance.randint(0, len(lines))])
                lines[at : at + chance.randrange(3)] = some_lines(chance.randrange(3))
            if chance.random() < 0.1:
                mark, encoding = chance.choice(SAVED_AS)
            text = "".join(lines).removesuffix(chance.choice(["", "\n"]))
            agent.path.write_bytes(data := (mark + text).encode(encoding, "replace"))
            assert agent.read(force=chance.random() < 0.05) == data
    assert {"diff", "modified", "unchanged", "first_read"} <= set(agent.statuses)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a\r\nb", "utf-8"),
        ("a\rb\r", "utf-8"),
        ("", "utf-8"),
        ("é\n", "utf-8-sig"),
        ("订单\r\n", "utf-16"),
        ("订单\n", "utf-32"),
        ("no mark\n", "utf-16-le"),
        ("名称,数量\n杯子,3\n", "gbk"),
        ("// 注文を保存する\nint x;\n", "cp932"),
        ("주문을 저장합니다\n", "cp949"),
        ("café = 'très naïve'\n", "cp1252"),
        ("# Привет, мир, как дела\n", "cp1251"),
        ("# coding: koi8-r\nимя = 1\n", "koi8-r"),
        ("# charset=unicode_escape \\n é\n", "cp1252"),
        ("订单已经 \udcff\n", "utf-8"),
    ],
)
def test_text_is_legible_however_it_was_saved(file, text, encoding):
    file.write_bytes(data := text.encode(encoding, "surrogateescape"))
    agent = Agent(file)
    assert (agent.read(), agent.text) == (data, text)
    assert agent.first.get("encoding_guessed", False) == (encoding == "utf-16-le" or "utf" not in encoding)


def test_short_replies_say_how_to_get_the_text_again(file):
    reader = Reader()
    assert send(reader, file) == {"status": "first_read", "content": CODE, "version": ANY}
    unchanged = send(reader, file)
    file.write_text(edited := CODE.replace("= 30\n", "= -1\n"))
    modified = send(reader, file)
    assert (unchanged["status"], modified["status"]) == ("unchanged", "modified")
    assert (
        modified["diff"]
        == "@@ -30,3 +30,3 @@\n value_29 = 29\n-value_30 = 30\n+value_30 = -1\n value_31 = 31\n"
    )
    assert "force" in unchanged["note"]
    assert "force" in modified["note"]
    assert send(reader, file, force=True) == {"status": "forced_full", "content": edited, "version": ANY}


@pytest.mark.parametrize("after", [CODE.replace("\n", "\r\n"), "", "other\n" * 3000])
def test_a_diff_longer_than_the_file_gives_the_file(file, after):
    send(reader := Reader(), file)
    file.write_bytes(after.encode())
    assert send(reader, file)["content"] == after


@pytest.mark.parametrize("text", [LONG, '"\x01订' * 9000], ids=["lines", "one line"])
def test_a_long_file_counts_as_seen_only_after_every_page(file, text):
    file.write_text(text)
    agent = Agent(file)
    pages = send(agent.reader, file)["pages"]
    assert pages > 2
    assert "next_page" not in send(agent.reader, file, page=pages)
    assert agent.read() == agent.read() == text.encode()
    assert agent.statuses == ["first_read", "unchanged"]
    with pytest.raises(factstore.FactstoreError, match=f"ends at page {pages}"):
        send(agent.reader, file, page=pages + 1)


def test_a_file_that_changes_between_pages(file):
    file.write_text(LONG)
    first = send(reader := Reader(), file)
    file.write_text(grown := LONG + "more\n")
    later = [send(reader, file, page=page) for page in range(2, first["pages"] + 1)]
    text = "".join(page["content"] for page in [first, *later])
    assert (text, send(reader, file)["status"]) == (grown, "unchanged")

    send(reader, file, force=True)
    file.write_text(grown.replace("line 1:", "LINE 1:"))
    reply = send(reader, file, page=2)
    assert (reply["next_page"], "out of date" in reply["note"]) == (1, True)
    send(reader, file, page=3)
    assert "LINE 1:" in send(reader, file)["content"]


def test_a_diff_too_long_for_a_reply_gives_pages(file):
    file.write_text(LONG)
    (agent := Agent(file)).read()
    file.write_text(edited := LONG.replace("line 1", "LINE 1"))
    assert agent.read() == edited.encode()
    assert agent.statuses == ["first_read", "modified"]


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (bytes(100), "binary"),
        (bytes(range(1, 256)), "binary"),
        (b"a" * 2_000_001, "too_large"),
    ],
    ids=["png", "zeros", "no zeros", "huge"],
)
def test_binary_and_huge_files_get_an_answer(file, data, status):
    send(reader := Reader(), file)
    file.write_bytes(data)
    reply = send(reader, file)
    assert (reply["status"], reply["bytes"], "content" in reply) == (status, len(data), False)
    file.write_text(CODE)
    assert send(reader, file)["content"] == CODE


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, words in [("", "a folder"), ("pipe", "a pipe"), ("gone", "no file"), ("n" * 300, "too long")]:
        with pytest.raises(factstore.FactstoreError, match=words):
            Reader().read(tmp_path / name)


@pytest.mark.parametrize(("limit", "value"), [("MOST_VERSIONS", 2), ("MOST_BYTES", 2 * len(CODE))])
def test_the_file_read_longest_ago_is_forgotten_first(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(reader_module, limit, value)
    for name in "abc":
        (tmp_path / name).write_text(CODE)
    reader = Reader()
    in_full, versions = [], {}
    for name in "abacab":
        reply = send(reader, tmp_path / name, version=versions.get(name, "none"))
        in_full.append("content" in reply)
        versions[name] = reply["version"]
    assert in_full == [True, True, False, True, False, True]


def test_every_reset_reaches_every_reader_and_no_text_is_kept_on_disk(file):
    readers = [Reader(), Reader()]
    for _ in range(3):
        assert [send(reader, file)["status"] for reader in readers * 2] == ["first_read"] * 2 + [
            "unchanged"
        ] * 2
        reset_readers()
    assert [len(path.read_bytes()) for path in factstore.home().rglob("*")] == [32]


def test_a_wrong_guess_loses_nothing_and_can_be_replaced(file):
    file.write_bytes(data := "Łódź\n".encode("cp1250"))
    guessed = Reader().read(file)
    assert (guessed["content"].encode(guessed["encoding"]), guessed["encoding_guessed"]) == (data, True)
    assert Reader().read(file, charset="windows-1250")["content"] == "Łódź\n"


@pytest.mark.parametrize("seed", range(3))
def test_callers_that_share_a_connection_and_lose_replies_end_up_with_the_text(file, seed):
    chance, reader = random.Random(seed), Reader()
    lines = LONG.splitlines(keepends=True) * 2
    callers, statuses = [{"version": "none", "text": ""} for _ in range(3)], set()
    for step in range(40):
        if step == 0 or chance.random() < 0.3:
            lines[chance.randrange(len(lines))] = f"edit {step}\n"
            file.write_text("".join(lines))
        caller, page = chance.choice(callers), 1
        while page:
            reply = send(reader, file, version=caller["version"], page=page)
            if chance.random() < 0.15:
                break  # the client cut the reply, and its version with it
            statuses.add("diff" if "diff" in reply else reply["status"])
            if "diff" in reply:
                caller["text"] = patched(caller["text"], reply["diff"])
            elif "content" in reply:
                caller["text"] = caller["text"] * (page > 1) + reply["content"]
            assert list(reply)[-1] == "version"
            caller["version"], page = reply["version"], reply.get("next_page")
        else:
            assert caller["text"] == "".join(lines)
    assert statuses >= {"first_read", "continued", "diff", "unchanged"}
