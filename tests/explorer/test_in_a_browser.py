"""The main paths, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import factstore

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no chromium or google-chrome is on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


@pytest.fixture
def page(chromium, company):
    """On the map. Any script error, dialog, blocked content or request elsewhere fails the test."""
    with chromium.new_context() as context:
        page, troubles = context.new_page(), []
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on(
            "request",
            lambda asked: asked.url.startswith(company.partition("?")[0]) or troubles.append(asked.url),
        )
        page.goto(company)
        yield page
        assert troubles == []


def go_to_time(page, kind, when):
    page.get_by_label("Kind of time").select_option(label=kind)
    page.get_by_label("Date or transaction").fill(when)
    page.get_by_role("button", name="Show").click()


def test_from_the_map_to_a_values_sources_and_back_in_time(page):
    assert "token" not in page.url
    page.locator("svg a", has_text="Purchase order").click()
    page.get_by_role("row").filter(has_text="PO-1042").get_by_role("link").first.click()
    etd = page.locator("dt:has-text('po/etd') + dd")
    expect(etd.locator(".value")).to_have_text("2026-04-05")
    expect(etd).to_contain_text("demo reader")
    expect(etd.locator("mark").first).to_have_text(
        "After the rework, the new ETD for PO-1042 is 5 April 2026."
    )
    expect(etd.locator("blockquote").first).to_contain_text("Subject: Re: PO-1042")
    expect(etd.locator(".rival strong")).to_have_text(["Says 2026-03-22", "Says 2026-03-15"])
    assert len({box.bounding_box()["y"] for box in etd.locator(".source").all()[1:3]}) == 1
    expect(page.locator("dt:has-text('qc/po') + dd")).to_contain_text("QC-2603-118")

    go_to_time(page, "As known on", "2026-03-10")
    expect(etd.locator(".value")).to_have_text("2026-03-22")
    expect(etd.locator(".rival strong")).to_have_text(["Says 2026-03-15"])
    expect(page.locator("dt:has-text('qc/po')")).to_have_count(0)
    page.get_by_role("link", name="Map").click()
    expect(page.locator("svg a", has_text="Purchase order").locator(".count")).to_have_text("1")

    page.get_by_role("link", name="Back to now").click()
    expect(page.locator("svg a", has_text="Purchase order").locator(".count")).to_have_text("2")


def test_activity_by_document_shows_the_changes_and_the_way_back(page):
    page.get_by_role("link", name="Activity").click()
    page.get_by_role("complementary").get_by_role("link", name="shopify-products.csv").click()
    page.locator(".timeline > li > a").last.click()
    expect(page.get_by_role("row").filter(has_text="shopify/stock").first).to_contain_text("added")
    tx = page.get_by_role("heading", level=1).inner_text().split()[-1]
    expect(page.locator(".command code")).to_contain_text(f"factstore revert --tx {tx} --store demo_")
    page.get_by_role("link", name="the store as it was then").click()
    expect(page.get_by_role("status")).to_contain_text(f"after transaction {tx}")
    expect(page.locator("svg a", has_text="Customer")).to_have_count(0)


def test_search_and_sql_by_keyboard(page, markup):
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("<IMG")
    page.keyboard.press("Enter")
    page.get_by_role("row").filter(has_text="odd/key").get_by_role("link").first.press("Enter")
    expect(page.locator("dt:has-text('odd/key') + dd .value")).to_have_text(markup)

    page.get_by_role("link", name="SQL").press("Enter")
    page.locator("textarea").fill('select t.v, -1.50 as n from "odd/key" join "sku/title" t using (e)')
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("cell")).to_have_text(["=1+1", "-1.50"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").press("Enter")
    assert download.value.path().read_text("utf-8-sig").split() == ["v,n", "'=1+1,-1.50"]


def test_memories_by_layer(page, markup):
    page.get_by_role("link", name="Memory", exact=True).click()
    page.get_by_role("link", name="Hexi").click()
    expect(page.get_by_role("heading", level=2)).to_have_text(["goal", "caveat"])
    expect(page.locator(".items li > .text")).to_have_text(["primary: Ship by June", markup])
    page.get_by_label("Filter by text").fill("JUNE")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=2)).to_have_text(["goal"])


def test_it_follows_a_dark_theme(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light


@pytest.mark.parametrize("width", [390, 1280])
def test_no_page_or_table_runs_off_the_edge(page, company, long_name, width):
    def check():
        boxes = "[document.documentElement, ...document.querySelectorAll('.scrolls')]"
        assert page.evaluate(f"{boxes}.every(box => box.scrollWidth <= box.clientWidth)"), page.url

    page.set_viewport_size({"width": width, "height": 800})
    for path in (
        "",
        "sql",
        "more/memory",
        "activity",
        "kind?name=orders",
        f"search?q={long_name}",
        "kind?name=wide",
    ):
        page.goto(company.partition("?")[0] + path)
        check()
    for link in (".stacks th a", "dd .quiet a", ".timeline > li > a"):  # the entity, its actor, a transaction
        page.locator(link).first.click()
        expect(page.locator("main")).to_contain_text(long_name)
        check()


def test_a_long_value_opens(page, company):
    page.goto(company.partition("?")[0] + "kind?name=wide")
    page.get_by_role("link", name="and more").click()
    value = page.locator("dt:has-text('wide/terms') + dd")
    expect(value.get_by_text("The end.")).to_be_hidden()
    value.get_by_text("All 3,008 characters").click()
    expect(value.get_by_text("The end.")).to_be_visible()


def test_a_pasted_query_runs_whole_or_not_at_all(page):
    page.get_by_role("link", name="SQL").click()
    box = page.locator("textarea")
    box.focus()
    page.keyboard.insert_text(f"select sum(n) from unnest(array[{', '.join(['1'] * 30_000)}]) n")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("cell")).to_have_text("30000")
    box.fill("select 1" + " " * 100_000)
    assert "100,000 characters" in box.evaluate("box => box.validationMessage")


def test_a_typed_time_and_a_typed_query_go_together(page):
    page.get_by_role("link", name="SQL").click()
    page.locator("textarea").fill('select min(v) from "po/etd"')
    page.get_by_label("Kind of time").select_option(label="As known on")
    page.get_by_label("Date or transaction").fill("2026-03-10")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("cell")).to_have_text("2026-03-22")
    page.locator("textarea").fill('select max(v) + 1 from "po/etd"')
    go_to_time(page, "As known on", "2026-03-25")
    expect(page.get_by_role("cell")).to_have_text("2026-04-06")
    page.get_by_label("Date or transaction").fill("2026-01-01")
    page.get_by_role("searchbox").fill("PO-1042")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("No entity or document matches")


def test_a_large_kinds_count_follows_the_page(page):
    go_to_time(page, "As known on", "2999-01-01")
    expect(page.locator("svg [data-count]")).to_have_text("1,100")
    page.locator("svg a", has_text="pallet").click()
    expect(page.locator(".lede")).to_contain_text("Entities: 1,100.")


def test_from_a_search_to_a_documents_pages_and_its_original(page):
    page.get_by_role("searchbox").fill("result fail")
    page.keyboard.press("Enter")
    page.locator("figure", has_text="Result: FAIL").get_by_role("link", name="QC-2603-118.pdf").click()
    expect(page.locator("pre.document")).to_contain_text("Result: FAIL")
    expect(page.get_by_alt_text("Page 1")).to_have_js_property("naturalHeight", 1600)
    with page.expect_download() as started:
        page.get_by_role("link", name="Open the original").click()
    assert started.value.suggested_filename == "QC-2603-118.pdf"
    assert started.value.path().read_bytes().startswith(b"%PDF")


def test_a_misread_scan_is_corrected_by_keyboard_and_stays_so(chromium, demo_under_review, cli):
    name, url = demo_under_review
    with chromium.new_context(viewport={"width": 390, "height": 800}) as context:
        (page := context.new_page()).goto(url)
        first = page.locator(".review").first
        expect(first.locator(".value")).to_have_text("1989")
        first.locator("img").scroll_into_view_if_needed()
        expect(first.locator("img")).to_have_js_property("naturalWidth", 900)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.keyboard.type("jc1939")
        first.get_by_role("button", name="Accept").click()
        expect(first.get_by_role("textbox")).to_be_focused()
        assert "Press Correct" in first.get_by_role("textbox").evaluate("box => box.validationMessage")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("factstore revert --tx")
        expect(first).to_be_focused()
        expect(first).to_contain_text("PL-311")
        page.keyboard.press("a")
        expect(page.get_by_text("PL-311")).to_have_count(0)

    cli("sync", factstore.home() / "demo" / "paperwork", "--store", name)
    assert "Plumbline" not in cli("demo", "--store", name).out.partition("owe whom")[2]
    sql = "select gross_weight_kg from kinds.shipments"
    assert cli("query", sql, "--json", "--store", name).json["rows"] == [["1939"]]
    assert "gross_weight" not in cli("review", "--store", name).out
