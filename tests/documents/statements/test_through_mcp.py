"""From files to checked facts, through a real MCP client."""

import os
from email.message import EmailMessage

import pytest
from fpdf import FPDF

from statements_support import says
from support import PO, call, mcp_client

pytestmark = pytest.mark.anyio


def write_mail(path, day, body, attachment=None):
    message = EmailMessage()
    message["From"], message["Date"] = "Ann Roe <ann@maker.example>", f"{day} Mar 2026 09:00:00 +0800"
    message.set_content(body)
    if attachment:
        message.add_attachment(attachment, maintype="application", subtype="pdf", filename="Facture.pdf")
    path.write_bytes(message.as_bytes())


async def test_an_agent_reads_mail_and_an_invoice(store, store_name, factstore_admin, tmp_path):
    invoice = FPDF()
    invoice.add_page()
    invoice.set_font("helvetica")
    invoice.multi_cell(0, text="Commande PO-1\nTotal TTC : 2 104,90 EUR")
    write_mail(tmp_path / "first.eml", 1, "PO-1 leaves on 1 May.", bytes(invoice.output()))
    write_mail(tmp_path / "later.eml", 20, "PO-1 now leaves on 10 May.")
    environment = {
        "FACTSTORE_HOME": os.environ["FACTSTORE_HOME"],
        "FACTSTORE_DSN": factstore_admin.actor(store_name, "claude").dsn,
        "FACTSTORE_ROOTS": str(tmp_path),
    }
    async with mcp_client(environment) as client:
        first, pdf, later = (await call(client, "list_documents", path="."))["documents"]

        async def record(document, *statement, **options):
            arguments = {"path": ".", "hash": document["hash"], "statements": [says(PO, *statement)]}
            return await call(client, "record_statements", **arguments, **options)

        assert "2 104,90" in (await call(client, "read_document", path=".", hash=pdf["hash"]))["text"]
        refusal = await record(pdf, "po/total", "2", "Total TTC : 2 104,90 EUR", fails=True)
        assert "It gives: 2104.90" in refusal["problems"][0]["message"]
        await record(pdf, "po/total", "2104.90", "Total TTC : 2 104,90 EUR")
        newest = await record(later, "po/etd", "2026-05-10", "leaves on 10 May")
        older = await record(first, "po/etd", "2026-05-01", "leaves on 1 May")
        assert [one["statements"][0]["is_current"] for one in (newest, older)] == [True, False]
        assert (await record(first, "po/etd", "2026-05-01", "leaves on 1 May"))["tx"] is None
        assert (await call(client, "list_documents", path="."))["new"] == 0

        etd = {"sql": 'select v from "po/etd"'}
        assert (await call(client, "query", **etd))["rows"] == [["2026-05-10"]]
        assert (await call(client, "query", **etd, known_at="2026-03-15"))["rows"] == [["2026-05-01"]]
        values = (await call(client, "entity", ref=PO))["values"]
        assert [source["passage"] for value in values for source in value.get("sources", ())] == [
            "leaves on 10 May",
            "Total TTC : 2 104,90 EUR",
        ]
        await call(client, "withdraw_statements", statements=[newest["statements"][0]["statement"]])
        assert (await call(client, "query", **etd))["rows"] == [["2026-05-01"]]
    assert store.query("select from facts where v ilike any (array['%ann%roe%', '%ann@%'])").rows == []
