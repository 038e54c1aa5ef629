"""Splits a text into pieces that neither the server nor a client will cut."""

from bisect import bisect_right

from factstore.replies import size_of, to_json

PAGE_BYTES = 30_000


def sent_size(text: str) -> int:
    """Bytes in a reply, where JSON's escapes count."""
    return size_of(to_json(text))


def paginate(text: str) -> list[str]:
    """At least one page. Each ends with a line, unless a line is too long for that."""
    pages: list[str] = []
    start = 0
    while True:
        page = _longest_that_fits(text[start : start + PAGE_BYTES])
        if start + len(page) == len(text):
            return [*pages, page]
        pages.append(page[: page.rfind("\n") + 1] or page)
        start += len(pages[-1])


def _longest_that_fits(text: str) -> str:
    if sent_size(text) <= PAGE_BYTES:
        return text
    return text[: bisect_right(range(len(text)), PAGE_BYTES, key=lambda length: sent_size(text[:length])) - 1]
