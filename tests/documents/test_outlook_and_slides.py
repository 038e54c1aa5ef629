import struct
from datetime import UTC, datetime

import compressed_rtf
import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from formats_support import read_all, read_one, refusal, saved
from mail_support import attachment, body_of, mail, multipart, part

END, NONE = 0xFFFFFFFE, 0xFFFFFFFF


def compound(tree):
    """A compound file of nested dicts, whose small streams all lie in its mini stream."""
    entries, data, chain = [], bytearray(), []

    def add(name, content, sibling):
        entries.append(None)
        number, child, start = len(entries) - 1, NONE, len(chain)
        if isinstance(content, dict):
            for inner in content.items():
                child = add(*inner, child)
        else:
            count = -(-len(content) // 64)
            chain.extend([*range(start + 1, start + count), END])
            data.extend(content.ljust(64 * count, b"\0"))
        entries[number] = (
            [name, 2, sibling, child, start, len(content)]
            if child == NONE
            else [name, 1, sibling, child, 0, 0]
        )
        return number

    def sectors(content):
        return content.ljust(-(-len(content) // 512) * 512, b"\0")

    add("Root Entry", tree, NONE)
    entries[0][1], entries[0][4:] = 5, [1, len(data)]
    directory = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, NONE, *rest)
        for name, kind, *rest in entries
    )
    parts, table, starts = (
        list(map(sectors, (data, struct.pack(f"<{len(chain)}I", *chain), directory))),
        [0xFFFFFFFD],
        [],
    )
    for one in parts:
        starts.append(len(table))
        table += [*range(len(table) + 1, len(table) + len(one) // 512), END]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I",
        62,
        3,
        0xFFFE,
        9,
        6,
        0,
        1,
        starts[2],
        0,
        4096,
        starts[1],
        len(parts[1]) // 512,
        END,
        0,
        0,
    )
    return (
        header.ljust(512, b"\xff")
        + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
        + b"".join(parts)
    )


def storage(header_bytes, properties, **inner):
    """An Outlook message, recipient or attachment, from its properties by ID."""
    listed, streams = bytes(header_bytes), {}
    for key, value in properties.items():
        kind = {str: 0x1F, bytes: 0x102, int: 3, datetime: 0x40}[type(value)]
        if isinstance(value, str | bytes):
            streams[f"__substg1.0_{key:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else value
        number = (
            int((value.timestamp() + 11_644_473_600) * 10**7) if kind == 0x40 else value if kind == 3 else 0
        )
        listed += struct.pack("<HHIQ", kind, key, 6, number)
    return {"__properties_version1.0": listed} | streams | inner


def test_a_msg_is_the_mail_that_it_was_saved_from():
    eml = mail("ETD is 10 May.", attachment("报价.txt", "Total 41.50"), Subject="Größe PO-1")
    headers = eml.decode().partition("Content-Type")[0]
    attached = storage(8, {0x3707: "报价.txt", 0x3701: b"Total 41.50"})
    msg = compound(
        storage(32, {0x007D: headers, 0x1000: "ETD is 10 May.\r\n"}, **{"__attach_version1.0_#0": attached})
    )
    assert [(one.hash, one.text, one.issued_at) for one in read_all(msg, "a.msg")] == [
        (one.hash, one.text, one.issued_at) for one in read_all(eml, "a.eml")
    ]
    assert "damaged" in refusal(msg[:-700], "a.msg")


def test_a_sent_msg_with_a_body_in_rtf_and_a_mail_attached():
    sent, earlier = (datetime(2026, 3, day, 9, tzinfo=UTC) for day in (5, 1))
    rtf = compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1252 Gr\'f6\'dfe L is sold out.\par}")
    inner = storage(24, {0x0037: "Stock?", 0x0039: earlier, 0x1000: "Any left?"})
    parts = {
        "__recip_version1.0_#0": storage(8, {0x0C15: 1, 0x3001: "Mei Lin", 0x39FE: "mei@factory.example"}),
        "__attach_version1.0_#0": storage(8, {0x3001: "Stock?"}, **{"__substg1.0_3701000D": inner}),
    }
    own = {0x0037: "Re: Stock?", 0x0039: sent, 0x0C1A: "Ops", 0x0C1F: "ops@shop.example", 0x1009: rtf}
    reply, question = read_all(compound(storage(32, own, **parts)), "a.msg")
    assert "To: Mei Lin <mei@factory.example>" in reply.text
    assert (reply.title, reply.issued_at, body_of(reply)) == ("Re: Stock?", sent, "Größe L is sold out.")
    assert (question.issued_at, body_of(question)) == (earlier, "Any left?")


def test_words_that_only_the_rtf_of_a_msg_strikes_out_are_marked_under_the_same_hash():
    source = rb"{\rtf1\ansi Now {\strike 3.{\b 10}} 3.25, \strike air\strike0  sea\par}"
    plain = {0x0037: "Price", 0x1000: "Now 3.10 3.25, air sea"}
    bare, rich, damaged = (
        read_one(compound(storage(32, plain | more)), "a.msg")
        for more in ({}, {0x1009: compressed_rtf.compress(source)}, {0x1009: b"cut off"})
    )
    assert body_of(rich) == "Now [struck out: 3.10] 3.25, [struck out: air] sea"
    assert (rich.hash, damaged.text) == (bare.hash, bare.text)


def winmail(body, name, content):
    def item(level, key, data):
        return struct.pack("<BII", level, key, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)

    items = [(1, 0x69007, struct.pack("<Q", 1252)), (1, 0x2800C, body)] if body else []
    items += [(2, 0x69002, bytes(14)), (2, 0x18010, name.encode("cp1252") + b"\0"), (2, 0x6800F, content)]
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(item(*one) for one in items)


def test_a_winmail_dat_gives_its_files_and_the_text_that_its_mail_lacks():
    content = winmail(b"See the file.", "Größe.txt", b"ETD is 10 May.")
    carrier, inside = read_all(mail("See the file.", attachment("winmail.dat", content)), "a.eml")
    assert (inside.title, inside.text, inside.issued_at) == ("Größe.txt", "ETD is 10 May.", carrier.issued_at)
    bare = multipart([part(""), attachment("winmail.dat", content)], Subject="PO-1")
    assert [one.text for one in read_all(bare, "a.eml")[1:]] == ["ETD is 10 May.", "See the file."]
    assert "damaged" in refusal(content[:-9], "winmail.dat")


def test_a_winmail_dat_with_no_code_page_and_no_body():
    content = winmail(None, "etd.txt", b"It leaves on 9 June.")
    assert (
        read_all(mail("Attached.", attachment("winmail.dat", content)), "a.eml")[1].text
        == "It leaves on 9 June."
    )


def test_slides_with_a_table_a_chart_notes_and_an_old_price():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    table = first.shapes.add_table(2, 2, 0, 3_000_000, 10**6, 10**6).table
    for cell, text in zip(table.iter_cells(), ["SKU", "Price", "MUG-1", "2.00"], strict=True):
        cell.text = text
    first.shapes.title.text = "Spring range"
    old = table.cell(1, 1).text_frame.paragraphs[0].add_run()
    old.text, old.font._element.attrib["strike"] = "2.40", "sngStrike"
    first.notes_slide.notes_text_frame.text = "Ask about Glacier"
    figures = CategoryChartData()
    figures.categories = ["Q1", "Q2"]
    figures.add_series("Sold", [120, 95.5])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 10**6, 10**6, figures)
    second.element.set("show", "0")
    document = read_one(saved(deck), "range.pptx")
    assert document.text == (
        "[Slide 1]\nSpring range\nSKU\tPrice\nMUG-1\t2.00[struck out: 2.40]\n[Notes] Ask about Glacier\n\n"
        "[Hidden slide 2]\n[Chart]\tQ1\tQ2\nSold\t120\t95.5"
    )
    assert document.text[document.page_starts[1] :].startswith("[Hidden slide 2]")
    assert "damaged" in refusal(saved(deck)[:-300], "range.pptx")
