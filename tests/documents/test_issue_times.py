"""An impossible issue time is not taken, and a bare date stays its day."""

from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest

from formats_support import at, raw_pdf, read_all, read_one, times, ubl
from mail_support import attachment, mail


@pytest.mark.parametrize("year", [2926, 2099, 1970, 1601])
def test_a_mail_and_its_files_are_undated_until_a_time_is_given(year):
    content = mail("See the list.", attachment("list.txt", "36 bowls"), Date=f"9 Feb {year} 08:00:00 +0000")
    assert [(one.issued_at, "issued_at" in one.needs) for one in read_all(content, "a.eml")] == [
        (None, True)
    ] * 2
    assert times(read_all(content, "a.eml", issued_at="2026-02-09")) == ["2026-02-09 00:00:00"] * 2


def test_a_clock_that_runs_a_little_ahead_is_believed():
    soon = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=5)
    assert read_one(mail(Date=format_datetime(soon)), "a.eml").issued_at == soon
    assert read_one(mail(Date=format_datetime(soon + timedelta(days=9))), "a.eml").issued_at is None


def test_invoice_data_and_chats():
    assert "in the future" in read_one(ubl(issued="2206-02-09"), "a.xml").needs
    chat = "19/02/2026, 08:00 - Ann Li: sent\n19/02/2086, 08:05 - Bo: thanks\n"
    assert times(read_all(chat, timezone="UTC")) == ["2026-02-19 08:00:00", None]


@pytest.mark.parametrize("year", ["69", "2569"])
def test_a_thai_year(year):
    chat = f"19/2/{year} 08:00 - Ann Li: sent\n20/2/{year} 08:05 - Bo: thanks\n"
    assert times(read_all(chat, timezone="UTC")) == ["2026-02-19 08:00:00", "2026-02-20 08:05:00"]


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Pago_Pago", "UTC", "Pacific/Kiritimati"])
def test_a_bare_date_is_that_day_in_the_zone_and_in_utc(zone):
    given = read_one(raw_pdf(at(50, "Invoice")), "a.pdf", issued_at="2026-02-09", timezone=zone)
    own = read_one(ubl(issued="2026-02-09"), "a.xml", timezone=zone)
    days = {one.issued_at.astimezone(shown).date() for one in (given, own) for shown in (UTC, ZoneInfo(zone))}
    assert days == {date(2026, 2, 9)}
