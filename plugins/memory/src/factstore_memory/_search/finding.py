"""Which memories a query finds, in which projects: the sure ones, or else the nearest."""

import heapq
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import factstore

from .._meaning.using import closeness_to
from .._model import MemoryRefused
from .._scope import USER, is_name_key, keys_of, project_name, without_folders
from .asked import Asked, Match
from .entries import Entry
from .index import Index
from .question import parse_question
from .ranking import Filter, Search
from .terms import terms_of
from .words import LAYER_VERBS

_NEAREST = 3
# A hit that is less certain than this may be the wrong one, and must not hide the next best.
_NO_RUNNERS_UP = 1.3
_OPEN = frozenset(terms_of("active current open outstanding"))
_LAYER_OF_VERB = {term: layer for layer, verbs in LAYER_VERBS.items() for term in terms_of(verbs)}
_NAMED_PROJECT = 1.4
# These mean the same thing in every project, which "deployment" or "README.md" does not.
_SHARED_KINDS = ("person", "company")


@dataclass
class Found:
    """`matches` is empty unless one of them is sure. `later` are those of other projects, which follow this one's.

    `nearest` are guesses: in place of matches, or beside ones that are only just sure.
    """

    asked: Asked
    matches: list[Match] = field(default_factory=list)
    nearest: list[Match] = field(default_factory=list)
    later: set[int] = field(default_factory=set)
    is_list: bool = False
    by_meaning: bool = False
    note: str = ""


@dataclass(frozen=True)
class Scope:
    """The projects to search; None for all. If `is_open`, others count where a question names what they are about."""

    projects: frozenset[str] | None
    is_open: bool = False


def scope_named(index: Index, name: str | None, project: str | None) -> Scope:
    match (name or "").strip().lower():
        case "":
            return Scope(frozenset({USER, *keys_of(project)}), is_open=True) if project else Scope(None)
        case "all":
            return Scope(None)
        case "user":
            return Scope(frozenset({USER}))
        case "project" if project:
            return Scope(frozenset(keys_of(project)))
        case "project":
            raise MemoryRefused("No project is open here. As scope, give a project's name, user or all.")
        case other:
            keys = index.projects - {USER}
            called = {key for key in keys if other in (key.lower(), key.lower().partition(":")[2])}
            if called := called or {key for key in keys if project_name(key).lower() == other}:
                return Scope(frozenset().union(*map(keys_of, called)))
            raise MemoryRefused(
                f"No project is called {other[:60]!r}. As scope, give project, user, all or a name."
            )


def find(
    store: factstore.Store,
    index: Index,
    query: str,
    allowed: Filter | None,
    scope: Scope,
    wanted: int,
    wait: float,
    about: Collection[int] = (),
) -> Found:
    """`about` are entities that the caller has named apart from the query."""
    found = Found(asked := Asked(index, parse_question(query, datetime.now(UTC).date())))
    named = _projects_named(asked, scope)
    own = None if scope.projects is None else scope.projects.union(named if scope.is_open else ())
    is_own = None if own is None else _belonging_to(index, own)
    if query.strip() in ("", "*"):
        entries = filter(_both(allowed, None if scope.is_open else is_own), index.entries.values())
        return _listed(found, entries, is_own, wanted)
    if (period := asked.question.period) and period.is_range:
        allowed = _both(
            allowed, lambda entry: asked.share_of_date(entry) > 0 or asked.is_quoting_the_date(entry)
        )

    in_scope = _widened(asked, scope, is_own, about) if scope.is_open and is_own else is_own
    if belongs := _list_asked_for(asked, named):
        entries = filter(_both(_both(belongs, allowed), in_scope), index.entries.values())
        if _listed(found, entries, is_own, wanted).matches:
            return found

    closeness, found.note = closeness_to(store, index, _as_put_to_them(asked, query), wait)
    found.by_meaning = closeness is not None
    search = Search(asked, _both(allowed, in_scope), closeness)
    matches = search.ranked(wanted)
    is_answered = any(match.is_sure for match in matches)
    if is_answered:
        best, matches = matches[:_NEAREST], search.without_tail(matches)
        if max(match.certainty for match in matches) < _NO_RUNNERS_UP:
            found.nearest = [match for match in best if match not in matches]
    for match in matches if named else ():
        match.relevance *= _NAMED_PROJECT if index.project_of(match.entry) in named else 1
    matches.sort(key=lambda match: -match.relevance)
    found.later = {match.entry.memory for match in matches if is_own and not is_own(match.entry)}
    if is_answered:
        found.matches = matches
        return found
    found.nearest = matches[:_NEAREST]
    is_elsewhere = (lambda entry: not in_scope(entry)) if scope.is_open and in_scope else None
    if is_elsewhere and (sure := Search(asked, _both(allowed, is_elsewhere), closeness).sure_alone()):
        found.nearest = [*matches[: _NEAREST - 1], *sure][:_NEAREST]
        found.note = f"Another project has an answer, which may not hold here. {found.note}".strip()
    return found


def _as_put_to_them(asked: Asked, query: str) -> str:
    """With "you" for the people named. Memories about someone seldom name them, and a name sways a model."""
    people = [asked.index.entities[e] for e in asked.named if asked.index.entities[e].kind == "person"]
    for name in {part for person in people for part in person.name.split() if part.istitle()}:
        query = re.sub(rf"\b{re.escape(name)}(['’]s)?\b", lambda found: "your" if found[1] else "you", query)
    return query


def _both(one: Filter | None, other: Filter | None) -> Filter | None:
    return (lambda entry: one(entry) and other(entry)) if one and other else one or other


def _belonging_to(index: Index, projects: frozenset[str]) -> Filter:
    """What was said elsewhere about one of these projects counts too."""
    themselves = {
        e for e, named in index.entities.items() if named.project in projects and named.project != USER
    }
    project_of = index.project_of
    return lambda entry: entry.entity in themselves or project_of(entry) in projects


def _widened(asked: Asked, scope: Scope, is_own: Filter, about: Collection[int]) -> Filter:
    """Adds what others know of a person or company that is named, and the projects that may be this one."""
    index = asked.index
    shared = {*about, *(e for e in asked.named if index.entities[e].kind in _SHARED_KINDS)}
    unplaced = without_folders(index.projects)
    if index.projects.intersection(key for key in scope.projects or () if is_name_key(key)):
        unplaced = set()  # this one goes by its folder's name, so another name is another project
    if not (shared or unplaced):
        return is_own
    return lambda entry: entry.entity in shared or is_own(entry) or index.project_of(entry) in unplaced


def _projects_named(asked: Asked, scope: Scope) -> dict[str, set[str]]:
    """Each with the terms of its name. Of namesakes, one that is in scope is meant."""
    names = {key: set(terms_of(project_name(key))) for key in asked.index.projects - {USER}}
    named = {key: terms for key, terms in names.items() if terms and terms <= asked.needs.keys()}
    near = [terms for key, terms in named.items() if key in (scope.projects or ())]
    return {key: terms for key, terms in named.items() if terms not in near or key in (scope.projects or ())}


def _list_asked_for(asked: Asked, projects: dict[str, set[str]]) -> Filter | None:
    """For a question with no subject but a layer or a time, and perhaps whose: "caveats for shop", "last 3 days"."""
    index, period = asked.index, asked.question.period
    names = set().union(*projects.values(), *(index.entities[e].terms for e in asked.named))
    layers = {term.layer for term in asked.question.terms if term.layer}
    subject = [t for t in asked.question.terms if not (t.layer or t.only_frames or t.text in names)]
    verbs = [t.text for t in asked.question.terms if t.text in _LAYER_OF_VERB]
    if (
        verbs
        and not (layers or asked.question.is_keywords or asked.named)
        and all(t.text in verbs for t in subject)
    ):
        layers, subject = {_LAYER_OF_VERB[verb] for verb in verbs}, []
    # What someone did on a day is often told later, which the ranking allows for.
    if subject or not (layers or (period and (period.is_range or projects or not asked.named))):
        return None
    entities = {e for e in asked.named if index.entities[e].kind != "project" or not projects}
    # One word alone may also be meant as a keyword.
    is_one_word = asked.question.is_keywords and len(asked.needs) == 1
    quoting = set(asked.having[next(iter(asked.needs))]) if is_one_word else set()
    only_open = not _OPEN.isdisjoint(asked.needs)
    return lambda entry: (
        (not layers or entry.layer in layers or entry.memory in quoting)
        and not (only_open and entry.done)
        and (not entities or entry.entity in entities)
        and (not projects or index.project_of(entry) in projects or entry.entity in asked.named)
        and (not period or asked.share_of_date(entry) == 1 or asked.is_quoting_the_date(entry))
    )


def _listed(found: Found, entries: Iterable[Entry], is_own: Filter | None, wanted: int) -> Found:
    def standing(entry: Entry) -> tuple[bool, bool, float, float, int]:
        return not is_own or is_own(entry), not entry.done, entry.importance, entry.at, entry.memory

    found.matches = [Match(entry, {}, certainty=1) for entry in heapq.nlargest(wanted, entries, key=standing)]
    found.is_list = bool(found.matches)
    return found
