"""Lists a large mailbox, then opens single messages in it as recording does.

./run nox -s bench -- mbox --messages 10000
"""

import argparse
import base64
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from io import BytesIO
from pathlib import Path
from statistics import median

from fpdf import FPDF

import factstore_documents

_SECONDS, _MEGABYTES = 60, 300  # the targets, for 10,000 messages
_WORDS = "order carton vessel sample invoice deposit balance inspection 交期 货柜 样品 the is for by".split()  # noqa: SIM905
_PDF_EVERY = 10
_OPENED = 200


def invoice(number: int, chance: random.Random) -> bytes:
    """A page of text, with 40 kB of noise that stands for fonts and a logo."""
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica")
    for line in range(30):
        pdf.cell(
            text=f"Invoice {number}, line {line}: {chance.randrange(900)} pieces",
            new_x="LMARGIN",
            new_y="NEXT",
        )
    pdf.set_keywords(chance.randbytes(20_000).hex())
    return bytes(pdf.output())


def message(number: int, chance: random.Random) -> bytes:
    """A mail in plain text and HTML, as most are. Every tenth has a PDF of its own."""
    lines = [" ".join(chance.choices(_WORDS, k=12)) for _ in range(30)]
    html = "".join(f'<div style="font-family:Arial"><span>{line}</span></div>\n' for line in lines)
    sent = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    plain = "\n".join(lines)
    out = BytesIO()
    out.write(f"From sales@factory.example {sent.ctime()}\n".encode())
    for hop in range(4):
        out.write(f"Received: from mx{hop}.factory.example\n\tby mx.shop.example; {sent}\n".encode())
    out.write(
        f"From: Sales <sales@factory.example>\nTo: ops@shop.example\nDate: {format_datetime(sent)}\n"
        f"Message-ID: <{chance.randbytes(12).hex()}@factory.example>\nSubject: PO-{number}\n"
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=outer\n\n"
        "--outer\nContent-Type: multipart/alternative; boundary=inner\n\n"
        f"--inner\nContent-Type: text/plain; charset=utf-8\n\n{plain}\n"
        f"--inner\nContent-Type: text/html; charset=utf-8\n\n{html}--inner--\n".encode()
    )
    if number % _PDF_EVERY == 0:
        out.write(
            b"--outer\nContent-Type: application/pdf; name=invoice.pdf\nContent-Transfer-Encoding: base64\n\n"
        )
        out.write(base64.encodebytes(invoice(number, chance)))
    return out.getvalue() + b"--outer--\n\n"


def list_with_the_command(path: Path) -> tuple[list[str], float, float]:
    """The hashes, the seconds, and the process's peak memory in MB."""
    command = [sys.executable, "-m", "factstore", "documents", str(path), "--json"]
    environment = {name: value for name, value in os.environ.items() if name != "FACTSTORE_DSN"}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return [document["hash"] for document in json.loads(output)["documents"]], seconds, peak


def seconds_to_open(path: Path, hash: str) -> float:
    start = time.perf_counter()
    factstore_documents.open_document(path, hash)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    count, chance = parser.parse_args().messages, random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inbox.mbox")
        with path.open("wb") as file:
            file.writelines(message(number, chance) for number in range(count))
        os.environ["FACTSTORE_HOME"] = folder
        hashes, seconds, peak = list_with_the_command(path)
        again, seconds_again, _ = list_with_the_command(path)
        if len(hashes) != (expected := count + len(range(0, count, _PDF_EVERY))) or again != hashes:
            sys.exit(f"The listing has {len(hashes):,} documents, not {expected:,}.")
        first, *later = (seconds_to_open(path, hash) for hash in chance.choices(hashes, k=1 + _OPENED))
        print(f"{count:,} messages, {len(hashes):,} documents, {path.stat().st_size / 1e6:,.0f} MB")
    print(f"{'List, s':<44}{seconds:>10.1f}  (target {_SECONDS})")
    print(f"{'List, peak memory, MB':<44}{peak:>10.0f}  (target {_MEGABYTES})")
    print(f"{'List again in a new process, s':<44}{seconds_again:>10.1f}")
    print(f"{'Open the first in a new process, s':<44}{first:>10.1f}")
    print(f"{'Open each further one, median ms':<44}{1000 * median(later):>10.1f}")
    if seconds > _SECONDS * max(1, count / 10_000) or peak > _MEGABYTES:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
