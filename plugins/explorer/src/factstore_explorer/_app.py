"""The routes, who may see them, and the rendering."""

import hashlib
import hmac
import logging
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

import factstore
from factstore.serving import LOOPBACK_NAMES, host_name

from . import _wording
from ._pages import activity, contributed, entity, files, kind, overview, review, search, sql, statements
from ._visit import NotFound, Visit

log = logging.getLogger("factstore")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_PAGES: dict[str, tuple[str, Callable[[Visit], dict[str, Any] | Response]]] = {
    "/": ("map.html", overview.page),
    "/kind": ("kind.html", kind.page),
    "/kind/count": ("problem.html", kind.count),
    "/entity/{e}": ("entity.html", entity.page),
    "/entity/{e}/sources": ("sources.html", statements.page),
    "/entity/{e}/original": ("problem.html", files.original),
    "/entity/{e}/page/{page}": ("problem.html", files.page_image),
    "/entity/{e}/place": ("problem.html", review.place),
    "/activity": ("activity.html", activity.feed),
    "/transaction/{tx}": ("transaction.html", activity.transaction),
    "/search": ("search.html", search.page),
    "/sql": ("sql.html", sql.page),
    "/sql.csv": ("sql.html", sql.download),
    "/more/{name}": ("contributed.html", contributed.page),
}
_NAVIGATION = [("/", "Map"), ("/review", "Review"), ("/activity", "Activity"), ("/sql", "SQL")]

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "shown": _wording.shown,
    "counted": _wording.counted,
    "for_a_page": _wording.for_a_page,
    "to_the_second": _wording.to_the_second,
    "pair": attrgetter("a", "v"),
}


def _respond(
    store: factstore.Store, template: str, fill: Callable[[Visit], Any], request: Request
) -> Response:
    visit = Visit(store, request)
    try:
        visit.settle_time()
        content = fill(visit)
        if isinstance(content, Response):
            return content
        status = visit.status
    except factstore.FactstoreError as error:
        status = {NotFound: 404, factstore.ConnectionFailed: 503}.get(type(error), 400)
        template, content = "problem.html", {"problem": str(error)}
    except Exception as error:
        log.warning("The page %s failed: %s: %s", template, type(error).__name__, error)
        log.debug("Its traceback:", exc_info=error)
        status, template = 500, "problem.html"
        content = {"problem": f"Unexpected {type(error).__name__}: {error}"}
    navigation = _NAVIGATION + ([] if status == 503 else contributed.links(store))
    page = _templates.get_template(template).render(content, visit=visit, navigation=navigation)
    return HTMLResponse(page, status)


def _nowhere(visit: Visit) -> None:
    raise NotFound("There is no such page.")


async def _take_verdict(store: factstore.Store, reviewer: review.Reviewer, request: Request) -> Response:
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not is_ours or (fields := review.fields_of(reviewer, await request.body())) is None:
        return PlainTextResponse("That form is not from this explorer. Open its Review page again.", 403)
    return await run_in_threadpool(
        _respond, store, "review.html", partial(review.decide, reviewer, fields), request
    )


def build_app(store: factstore.Store, token: str, as_person: factstore.Store | None = None) -> Starlette:
    """`as_person` writes verdicts. Without it there is no route that takes a POST."""
    reviewer = review.Reviewer(as_person) if as_person else None
    verdicts = (
        [Route("/review", partial(_take_verdict, store, reviewer), methods=["POST"])] if reviewer else []
    )
    # Cookies know no ports, so each explorer names its own.
    cookie = f"factstore_{hashlib.sha256(token.encode()).hexdigest()[:8]}"

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        given = request.query_params.get("token") or request.cookies.get(cookie, "")
        response: Response
        if host_name(request.headers.get("host", "")) not in LOOPBACK_NAMES:
            response = PlainTextResponse("The explorer answers only to localhost.", 421)
        elif not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
            response = PlainTextResponse(
                "Open the URL that `factstore explore` printed, with its token.", 403
            )
        else:
            response = await call_next(request)
            if "token" in request.query_params:
                response.set_cookie(cookie, token, httponly=True, samesite="strict")
        response.headers.update(_HEADERS)
        return response

    return Starlette(
        routes=[
            *(Route(path, partial(_respond, store, *page)) for path, page in _PAGES.items()),
            Route("/review", partial(_respond, store, "review.html", partial(review.page, reviewer))),
            *verdicts,
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
            Route("/{rest:path}", partial(_respond, store, "problem.html", _nowhere)),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, guard)],
    )
