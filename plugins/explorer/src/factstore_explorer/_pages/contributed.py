"""Pages from other plugins. They give plain data, so none of them can put markup on a page."""

import re
from contextlib import suppress
from typing import Any

import factstore

from .._visit import NotFound, Visit


def _offered(store: factstore.Store) -> dict[str, factstore.Contribution]:
    """Each page's title and plugin, by its name in a URL."""
    with suppress(factstore.FormatMismatch):
        titles = factstore.collect("explorer_pages", store=store)
        return {_name_of(title.item): title for title in titles}
    return {}


def _name_of(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())


def _as_of(visit: Visit) -> int:
    """Plugins' pages know only what the store held."""
    return visit.store.head(as_of=visit.known_at) if visit.known_at else visit.tx


def links_from(visit: Visit, entity: int) -> list[tuple[str, str]]:
    """The URL and text of each link that plugins put on an entity's page."""
    found = factstore.collect("explorer_links", store=visit.store, entity=entity, as_of=_as_of(visit))
    return [
        (visit.url(f"/more/{_name_of(title)}", **parameters), text)
        for text, title, parameters in (one.item for one in found)
    ]


def links(store: factstore.Store) -> list[tuple[str, str]]:
    return [(f"/more/{name}", title.item) for name, title in _offered(store).items()]


def page(visit: Visit) -> dict[str, Any]:
    title = _offered(visit.store).get(visit.text("name"))
    if title is None:
        raise NotFound("This store has no such page.")
    # `collect` gives only a mapping's keys, so the page's own plugin is asked for its function.
    manager = factstore.plugin_manager()
    others = manager.get_plugins() - {manager.get_plugin(title.plugin)}
    [pages] = manager.subset_hook_caller("explorer_pages", others)(store=visit.store)
    content = pages[title.item](visit.store, visit.parameters, _as_of(visit))
    return {"heading": title.item, "note": None, "sections": [], "filter": None} | dict(content)
