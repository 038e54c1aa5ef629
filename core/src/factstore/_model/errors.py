"""Every error the SDK raises. Each is a sentence for a person, plus data for a program."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .results import NearMatch

_PROBLEMS_IN_MESSAGE = 20


def _listing(headline: str, lines: Sequence[str]) -> str:
    shown = [f"  {line}" for line in lines[:_PROBLEMS_IN_MESSAGE]]
    if len(lines) > len(shown):
        shown.append(f"  and {len(lines) - len(shown)} more")
    return "\n".join([headline, *shown])


def _indexed(noun: str, problems: Iterable[dict[str, Any]]) -> list[str]:
    return [p["message"] if p["index"] is None else f"{noun} {p['index']}: {p['message']}" for p in problems]


class FactstoreError(Exception):
    """Base class. The CLI and the MCP server show its message without a traceback."""

    batch: int | None = None  # from `Store.load`: how many batches it wrote first

    def details(self) -> dict[str, Any]:
        """The error as data, for `--json` and MCP results. Always holds `error`."""
        return {"error": str(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take data, not a message, so the default would fail across processes.
        return Exception.__new__, (type(self), *self.args), {**self.__dict__, "args": self.args}


class TransactError(FactstoreError):
    """A transaction was rejected, and nothing was written.

    `errors` holds a dict of `index` and `message` for each problem. `index` is the fact's place in
    the input, or None for a problem with the whole call. One about an erased key also has `"code": "erased"`.
    """

    _HEADLINE = "The transaction was rejected and nothing was written."

    def __init__(self, errors: list[dict[str, Any]], unknown_attributes: Sequence[str] = ()) -> None:
        super().__init__(_listing(self._HEADLINE, _indexed("fact", errors)))
        self.errors = errors
        self.unknown_attributes = list(unknown_attributes)

    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = {"error": self._HEADLINE, "problems": self.errors}
        if self.unknown_attributes:
            details["unknown_attributes"] = self.unknown_attributes
            details["next"] = "Look for an existing attribute with search_attributes, else register it."
        return details

    def _about_entities(self, places: Sequence[int]) -> "TransactError":
        """The same error for `put`, where `places` has the position of each fact's dict."""
        errors: list[dict[str, Any]] = []
        seen = set()
        for problem in self.errors:
            place = None if problem["index"] is None else places[problem["index"]]
            if (place, problem["message"]) not in seen:
                seen.add((place, problem["message"]))
                errors.append(problem | {"index": place})
        error = type(self)(errors, self.unknown_attributes)
        error.args = (_listing(self._HEADLINE, _indexed("entity", errors)),)
        return error


class Conflict(TransactError):
    """A `was` or a guard failed because the store has moved on. Read again, then retry."""


class RegistrationRefused(FactstoreError):
    """No attribute of the batch was registered.

    `errors` holds dicts of `index` and `message`. `near_matches` maps each new ident to the
    attributes that are too like it.
    """

    _HEADLINE = "No attribute was registered."
    _ADVICE = "Use the existing attribute. If yours means something else, name the other in distinct_from."

    def __init__(
        self, errors: list[dict[str, Any]], near_matches: Mapping[str, list["NearMatch"]] | None = None
    ) -> None:
        self.near_matches = dict(near_matches or {})
        lines = _indexed("attribute", errors)
        lines += [
            f"{new} is close to {m.ident} ({m.doc})"
            for new, found in self.near_matches.items()
            for m in found
        ]
        super().__init__(_listing(self._HEADLINE, lines) + (f"\n{self._ADVICE}" if near_matches else ""))
        self.errors = errors

    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = {"error": self._HEADLINE}
        if self.errors:
            details["problems"] = self.errors
        if self.near_matches:
            details |= {"near_matches": self.near_matches, "next": self._ADVICE}
        return details


class QueryError(FactstoreError):
    """A read failed: bad SQL, a bad argument, an unknown entity or the time limit."""


class ExcisionError(FactstoreError):
    """An excision was refused, and nothing was removed."""


class RevertError(FactstoreError):
    """A revert was refused, and nothing was written."""


class MoveError(FactstoreError):
    """An attribute was not moved, and nothing was written."""


class PermissionDenied(FactstoreError):
    """This kind of credential may not make the call."""


class Forbidden(TransactError, PermissionDenied):
    """A transaction touched something that its actor may not change. Catch it as either parent."""


class ConnectionFailed(FactstoreError):
    """Postgres could not be reached, or refused the login. Nothing was written."""


class OutcomeUnknown(FactstoreError):
    """The connection broke during a write, which may or may not have been committed."""


class FormatMismatch(FactstoreError):
    """The store's format is older or newer than this program's."""


class AdminError(FactstoreError):
    """An administrative action was refused, and left things as they were."""


class InstallRefused(AdminError):
    """No pack was installed. `problems` holds a sentence for each reason."""

    _HEADLINE = "Nothing was installed."

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(_listing(self._HEADLINE, problems))
        self.problems = list(problems)

    def details(self) -> dict[str, Any]:
        return {"error": self._HEADLINE, "problems": self.problems}
