"""Reading the explorer's pages without a browser."""

import html
import re
import shlex

from starlette.testclient import TestClient

from factstore_explorer._app import build_app


def links(response):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*href="([^"#]+)"', response.text)]


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text.partition("<main")[2])).split())


def response_to(store, link):
    with TestClient(build_app(store, "t"), "http://localhost") as client:
        client.get("/static/icon.svg?token=t")
        response = client.get(link)
    assert response.status_code == 200, words(response)
    return response


def page_of(store, link):
    return words(response_to(store, link))


def link_to(store, link, text):
    """Where the first link with this text leads from a page."""
    found = re.search(rf'<a [^>]*href="([^"]+)"[^>]*>{re.escape(text)}', response_to(store, link).text)
    assert found, f"{link} has no link {text!r}"
    return html.unescape(found[1])


def commands_on(store, link):
    """The arguments of each command that a page offers."""
    found = re.findall("<code>factstore ([^<]*)</code>", response_to(store, link).text)
    return [shlex.split(html.unescape(command)) for command in found]
