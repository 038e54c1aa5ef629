"""WhatsApp exports."""

import pytest

from formats_support import bodies, hashes, read_all, refusal, times

ANDROID = """\
15/03/26, 09:00 - Messages and calls are end-to-end encrypted. Tap to learn more.
15/03/26, 09:00 - Ann Li changed the subject to "PO 7: samples"
15/03/26, 09:00 - Ann Li hat den Betreff zu „PO 7: Muster“ geändert
15/03/26, 09:01 - Ann Li: Prices:
MUG-1: 2.40

[3/1/26, 8:00:00 AM] Bo: pasted from another phone
15/03/26, 09:02 - +1 202-555-0143: <Media omitted>
15/03/26, 09:03 - ~\u202fBo: f.jpg (file attached)
15/03/26, 09:04 - Ann Li added Cy
15/03/26, 09:05 - Cy 10" pans: <Medien ausgeschlossen>
"""
IOS = """\
[3/15/26, 9:00:01\u202fAM] Ann Li: \u200eMessages and calls are end-to-end encrypted. Not even WhatsApp, can read them.
[3/15/26, 9:00:02\u202fAM] Ann Li: ETD is 10 May
\u200e[3/15/26, 12:00:03\u202fPM] Bo: \u200eimage omitted
\u200e[3/15/26, 9:00:04\u202fPM] \u202a+1\u00a0202\u00a0555\u00a00143\u202c: \u200e<attached: f.jpg>
"""


def chat(*stamps):
    return "".join(f"{stamp} - Ann Li: message {number}\n" for number, stamp in enumerate(stamps))


def on_days(*days):
    return chat(*(f"{day}, 10:00" for day in days))


def days_of(text, **options):
    return [moment and moment[:10] for moment in times(read_all(text, timezone="UTC", **options))]


def test_android():
    messages = read_all(ANDROID, timezone="Asia/Shanghai")
    assert [message.text for message in messages] == [
        "Ann Li (15/03/26, 09:01):\nPrices:\nMUG-1: 2.40\n\n[3/1/26, 8:00:00 AM] Bo: pasted from another phone",
        "+1 202-555-0143 (15/03/26, 09:02):\n<Media omitted>",
        "Bo (15/03/26, 09:03):\nf.jpg (file attached)",
        'Cy 10" pans (15/03/26, 09:05):\n<Medien ausgeschlossen>',
    ]
    assert times(messages) == [f"2026-03-15 01:0{minute}:00" for minute in (1, 2, 3, 5)]
    assert {(message.kind, message.needs) for message in messages} == {("chat", None)}


def test_ios_with_its_invisible_characters():
    messages = read_all(IOS, "_chat.txt", timezone="UTC")
    assert [message.title for message in messages] == ["Ann Li", "Bo", "+1 202 555 0143"]
    assert bodies(messages) == ["ETD is 10 May", "image omitted", "<attached: f.jpg>"]
    assert times(messages) == ["2026-03-15 09:00:02", "2026-03-15 12:00:03", "2026-03-15 21:00:04"]


@pytest.mark.parametrize(
    ("start", "clock"),
    [
        ("3/15/26, 8:49\u202fPM -", "20:49:00"),
        ("3/15/26, 12:49\u00a0AM -", "00:49:00"),
        ("15/03/2026, 8:49 pm -", "20:49:00"),
        ("15/3/26, 8:49\u00a0p.\u00a0m. -", "20:49:00"),
        ("15.03.26, 20:49 -", "20:49:00"),
        ("15.03.26, 8:49 abends -", "20:49:00"),
        ("15-03-2026 20:49 -", "20:49:00"),
        ("15/03/26 20.49 -", "20:49:00"),
        ("15/03/2026 à 20:49 -", "20:49:00"),
        ("2026/3/15 晚上8:49 -", "20:49:00"),
        ("2026/3/15 中午12:49 -", "12:49:00"),
        ("2026. 3. 15. 오후 8:49 -", "20:49:00"),
        ("١٥\u200f/٣\u200f/٢٠٢٦، ٨:٤٩ م -", "20:49:00"),
        ("15/3/2569 20:49 -", "20:49:00"),
        ("[15/3/2569 BE, 20:49:07]", "20:49:07"),
        ("2026-03-15, 20 h 49 -", "20:49:00"),
        ("15/03/2026 8:49 da noite -", "20:49:00"),
        ("15/03/2026 8:49 da manhã -", "08:49:00"),
        ("[15.03.26, 20:49:07]", "20:49:07"),
        ("\u200e[2026/3/15 下午8:49:07]", "20:49:07"),
    ],
)
def test_times_as_phones_write_them(start, clock):
    messages = read_all(f"{start} Ann Li: one\n{start} Bo: two\n", timezone="UTC")
    assert (bodies(messages), times(messages)) == (["one", "two"], [f"2026-03-15 {clock}"] * 2)


@pytest.mark.parametrize(
    ("written", "day_first", "first_day"),
    [
        (["03/04/26", "13/04/26"], None, "2026-04-03"),
        (["03/04/26", "03/13/26"], None, "2026-03-04"),
        (["05.05.23"], None, "2023-05-05"),
        (["2023/5/4"], None, "2023-05-04"),
        (["05/03/26", "02/04/26"], None, "2026-03-05"),  # else May would come before February
        (["03/04/26", "04/04/26"], None, None),
        (["03/04/26", "04/04/26"], True, "2026-04-03"),
        (["03/04/26", "04/04/26"], False, "2026-03-04"),
        (["03/04/26", "03/13/26"], True, "2026-03-04"),  # the argument was for another chat in the folder
    ],
)
def test_day_order_is_decided_once_for_the_file(written, day_first, first_day):
    assert days_of(on_days(*written), day_first=day_first)[0] == first_day


def test_a_chinese_phone_may_start_with_the_year_or_the_day():
    text = chat("24/3/15 下午3:00")
    days = [days_of(text, day_first=day_first) for day_first in (None, True, False)]
    assert days == [[None], ["2015-03-24"], ["2024-03-15"]]


@pytest.mark.parametrize(
    ("day", "options", "needed"),
    [
        ("13/04/26", {}, ["timezone"]),
        ("03/04/26", {}, ["timezone", "day_first"]),
        ("03/04/26", {"timezone": "UTC"}, ["day_first"]),
        ("03/04/26", {"day_first": True}, ["timezone"]),
    ],
)
def test_what_the_file_does_not_say_is_asked_for(day, options, needed):
    [message] = read_all(on_days(day), **options)
    assert message.issued_at is None
    assert [name for name in ("timezone", "day_first") if name in message.needs] == needed


def test_dates_that_cannot_be_right_are_refused():
    assert "mixes dates" in refusal(on_days("13/04/26", "04/14/26"))
    assert "backwards" in refusal(on_days("05/03/26", "02/04/26"), day_first=False)
    assert "line 2" in refusal(on_days("13/02/2026", "31/02/2026"))
    assert "line 2" in refusal(chat("13/04/26, 9:00 am", "13/04/26, 9:00 malam"))


def test_repeats_stay_distinct_and_a_minute_keeps_its_order():
    messages = read_all("".join(f"15/03/26, 09:00 - Ann Li: {n}\n" for n in (500, 600, 500)), timezone="UTC")
    assert len(set(hashes(messages))) == 3
    assert messages[0].issued_at < messages[1].issued_at < messages[2].issued_at
    assert set(times(messages)) == {"2026-03-15 09:00:00"}


def test_a_longer_export_only_adds_messages():
    lines = [f"{day}/04/26, 09:00 - Ann Li: ok\n" for day in ("03", "03", "03", "13")]
    short, long = (read_all("".join(part), timezone="UTC", day_first=True) for part in (lines[:2], lines))
    for old, new in zip(short, long[:2], strict=True):
        assert (old.hash, old.url, old.text, old.issued_at) == (new.hash, new.url, new.text, new.issued_at)
    assert hashes(read_all("".join(lines[:2]), "Renamed.txt")) == hashes(short)
    assert hashes(read_all(lines[3])) == hashes(long[3:])


def test_stored_hashes_stay_valid():
    [message] = read_all("15/03/26, 09:00 - Ann Li: ok")
    assert message.hash == "bf80e153ca1a9ed0046a3c9b80f890425be8e74de0fde8d4ca3ce7a766349f3a"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_is_the_same_chat(codec):
    for text in (ANDROID, IOS):
        assert hashes(read_all(text.replace("\n", " \r\n").encode(codec))) == hashes(read_all(text))


def test_the_hour_that_repeats_keeps_its_order():
    text = chat(*(f"25/10/26, {clock}" for clock in ("02:50", "02:10", "02:20", "03:00")))
    clocks = [moment[11:16] for moment in times(read_all(text, timezone="Europe/Berlin"))]
    assert clocks == ["00:50", "01:10", "01:20", "02:00"]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-15 09:00:01 - worker: started\n2026-03-15 09:00:02 - worker: done\n",
        "[2026-03-15 09:00:01] production.ERROR: failed\n",
        "15/03/26, 09:00 - Truck arrived\n15/03/26, 10:00 - Truck left\n",
    ],
)
def test_a_log_is_no_chat(text):
    assert [(document.kind, document.text) for document in read_all(text)] == [("text", text)]


def test_an_endless_chat_is_refused():
    assert "20,000,000 characters" in refusal(on_days("15/03/26") * 600_000)


@pytest.mark.parametrize(
    "layout",
    [
        "[20:15, {}/02/2026] ",
        "[8:15 pm, 2/{}/2026] ",
        "20:15, {}/2/2026 - ",
        "20.15, {}.02.26 - ",
        "8:15 PM, Feb {}, 2026 - ",
        "{} Feb 2026, 20:15 - ",
        "{} de febrero de 2026 20:15 - ",
        "{}/02/2026, 20:15:00: ",
        "[2026年2月{}日 下午8:15:00] ",
        "2026-02-{}, 8:15 p.m. - ",
    ],
)
def test_other_layouts(layout):
    text = "".join(f"{layout.format(day)}{said}\n" for day, said in ((19, "Ann Li: sent"), (20, "Bo Wu: ok")))
    messages = read_all(text, timezone="UTC")
    assert (bodies(messages), times(messages)) == (
        ["sent", "ok"],
        ["2026-02-19 20:15:00", "2026-02-20 20:15:00"],
    )


def test_copied_messages_with_no_year_ask_for_a_date():
    messages = read_all("[19/02, 20:15] Ann Li: sent\n[19/02, 20:16] Bo Wu: ok\n", timezone="UTC")
    assert [(one.issued_at, "no year" in one.needs) for one in messages] == [(None, True)] * 2


@pytest.mark.parametrize("body", ["?", "36 bowls", "9:30 then", "https://example.com/a", "ok: sent"])
def test_a_message_with_no_space_after_its_sender_is_kept(body):
    messages = read_all(f"19/02/26, 20:15 - Ann Li: sent\n19/02/26, 20:16 - Bo Wu:{body}\n")
    assert len(messages) == 2
    assert body.rpartition(": ")[2] in messages[1].text


def test_notices_are_counted(cli, tmp_path):
    (path := tmp_path / "chat.txt").write_text(ANDROID, encoding="utf-8")
    assert cli("documents", path, "--json").json["lines_left_out"] == 4
    assert (
        "Lines left out, as chat apps' notices or stray lines among mail headers: 4."
        in cli("documents", path).err
    )
