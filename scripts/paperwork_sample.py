"""Makes tests/documents/archive/released: files of each kind, and a store in which a release has quoted their lines.

Run it with that release's Python, and name the folder to write to. The tests use it to check that hashes and
passages outlast changes to the readers.
"""

import os
import re
import shutil
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.oxml import OxmlElement
from fpdf import FPDF
from openpyxl.comments import Comment
from openpyxl.styles import Font

import factstore
from factstore_documents import read, record
from factstore_local import LocalPostgres

ROWS = [["Item", "Count", "Sum"], ["Bowl", "2", "180.00"], ["Plate", "36", "95.40"]]
HEADERS = "From: ann@maker.example\nDate: 9 Feb {} 08:00:00 +0000\nSubject: Bowls\n{}Message-ID: <{}@maker.example>\n\n"
ATTRIBUTES = [
    {
        "ident": "line/key",
        "type": "string",
        "cardinality": "one",
        "unique": "identity",
        "doc": "File and line.",
    },
    {
        "ident": "line/word",
        "type": "string",
        "cardinality": "one",
        "unique": "none",
        "doc": "Its first word.",
    },
]


def write_word() -> None:
    word = docx.Document()
    box = OxmlElement("w:ffData")
    box.append(OxmlElement("w:checkBox"))
    line = word.add_paragraph("Result: ")
    line.add_run().element.append(box)
    line.add_run("Accepted")
    for row, texts in zip(word.add_table(3, 3).rows, ROWS, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    word.add_paragraph("Inspected in\tHarbour hall")
    word.save("report.docx")


def write_workbook() -> None:
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in (["Item", "Price"], ["Bowl", 3.1], ["Plate", 2.655], ["Saucer", 1], ["Freight collect"]):
        sheet.append(row)
    sheet["B2"].font, sheet["B3"].number_format = Font(strike=True), '"£"0.00'
    sheet["B3"].comment, sheet.row_dimensions[4].hidden = Comment("Cobalt costs more", "Ops"), True
    workbook.save("prices.xlsx")


def write_slides() -> None:
    deck = pptx.Presentation()
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(3, 3, 0, 0, 10**6, 10**6).table
    for cell, text in zip(table.iter_cells(), (text for row in ROWS for text in row), strict=True):
        cell.text = text
    deck.save("range.pptx")


def write_pdf() -> None:
    pdf = FPDF()
    pdf.set_font("helvetica")
    for page in (ROWS, [["Payable in", "30", "days"], ["Thank you"]]):
        pdf.add_page()
        for row, texts in enumerate(page):
            for column, text in enumerate(texts):
                pdf.text(20 + 40 * column, 20 + 10 * row, text)
        pdf.line(60, 28.7, 62.4, 28.7)
    pdf.output("invoice.pdf")


def write_texts() -> None:
    table = "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in ROWS) + "</table>"
    both = EmailMessage()
    both["From"], both["Date"], both["Subject"] = "ann@maker.example", "9 Feb 2026 08:00:00 +0000", "Price"
    both.set_content("Bowls cost 3.10 3.25 each.\nLids are free.\n")
    both.add_alternative("<p>Bowls cost <s>3.10</s> 3.25 each.<p>Lids are free.", subtype="html")
    texts = {
        "form.html": f"<html><p>Send by <input type=checkbox checked> Sea</p>{table}<p>Signed at noon",
        "price.eml": both.as_string(),
        "stray.eml": HEADERS.format(2026, "checked for viruses\n", "stray") + "Kiln repairs are done.\n",
        "future.eml": HEADERS.format(2926, "", "future") + "Glaze arrives soon.\n",
        "web.txt": "[20:15, 19/02/2026] Ann Li: cartons sealed\n[20:16, 19/02/2026] Bo Wu: truck booked\n",
        "phone.txt": "19/2/69 08:00 - Ann Li: labels printed\n19/2/69 08:01 - Bo Wu:.\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")


def quote_each_line(store: factstore.Store) -> None:
    for document in read(".", issued_at="2026-02-09", timezone="UTC"):
        statements = [
            {"e": ["line/key", f"{document.file_name} {n}"], "a": "line/word", "v": word[0], "quote": line}
            for n, line in enumerate(document.text.split("\n"), 1)
            if (word := re.search(r"[A-Z][a-z]+|[a-z]{5,}", line))
        ]
        record(store, document, [one | {"confidence": 0.9} for one in statements])


def main() -> None:
    folder = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as files:
        os.environ["HOME"] = os.environ["FACTSTORE_HOME"] = home
        os.chdir(files)
        for write in (write_word, write_workbook, write_slides, write_pdf, write_texts):
            write()
        shutil.make_archive(str(folder / "paperwork"), "zip", files)
        postgres = LocalPostgres(Path(home))
        try:
            admin = factstore.Admin(postgres.start())
            admin.init("paperwork")
            admin.install("paperwork", "documents")
            with admin.connect("paperwork") as store:
                store.register_attribute(ATTRIBUTES)
                quote_each_line(store)
            admin.backup("paperwork", folder / "paperwork.fsb", overwrite=True, archive=True)
        finally:
            postgres.destroy()


if __name__ == "__main__":
    main()
