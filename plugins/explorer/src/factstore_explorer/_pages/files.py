"""A document's original, and the images of its pages."""

from urllib.parse import quote

from starlette.responses import Response

import factstore

from .._visit import NotFound, Visit


def original(visit: Visit) -> Response:
    """Always as a download: a stranger's HTML must not run with the explorer's cookie."""
    content, name = _file(visit, None)
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, headers=headers, media_type="application/octet-stream")


def page_image(visit: Visit) -> Response:
    content, media_type = _file(visit, visit.number("page"))
    return Response(content, media_type=media_type)


def _file(visit: Visit, page: int | None) -> tuple[bytes, str]:
    found = factstore.plugin_manager().hook.explorer_file(
        store=visit.store, entity=visit.number("e"), page=page
    )
    if found is None:
        raise NotFound("The archive on this machine has no such file.")
    return found[0], found[1]
