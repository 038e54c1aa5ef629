"""The factstore-core pack. Its attributes are in manifest.json."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from pathlib import Path

    import typer


class CoreHooks:
    @factstore.hookspec
    def core_kindred_kinds(self) -> Iterable[Collection[str]] | None:
        """Return groups of kinds, by name, of which one real thing may be in any, so that their entities may merge."""


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [CoreHooks]


@factstore.hookimpl
def register_validators() -> Iterable["factstore.Validator"]:
    from ._currencies import check_currency
    from ._duplicates import refuse_cycles
    from ._rates import KEY, PARTS, RATE, check_key, check_rate, require_agreement

    return [
        factstore.Validator("currency", ["core/currency"], check_value=check_currency),
        factstore.Validator("same-as", ["core/same_as"], check_batch=refuse_cycles),
        factstore.Validator("rate-key", [KEY], check_value=check_key),
        factstore.Validator("rate", [RATE], check_value=check_rate),
        factstore.Validator("rate-parts", [KEY, RATE, *PARTS], check_batch=require_agreement),
    ]


@factstore.hookimpl
def personal_data_switch() -> "factstore.PersonalDataSwitch":
    return factstore.PersonalDataSwitch(
        "core/personal",
        "If it must be stored, an owner can allow it: factstore allow-personal {store} {attribute}",
    )


@factstore.hookimpl
def find_duplicates(reader: "factstore.Reader", entity: int) -> Iterable[int]:
    from ._duplicates import merged_with

    return merged_with(reader, entity)


@factstore.hookimpl
def suggest_duplicates(store: "factstore.Store", kind: str | None) -> Iterable[dict[str, Any]]:
    from ._suggestions import suggest

    return suggest(store, kind)


@factstore.hookimpl(optionalhook=True)
def review_check(store: "factstore.Store", entity: int, attribute: str, value: Any) -> Iterable[str]:
    from ._merging import notes_on_merging

    can_merge = attribute == "core/same_as" and "core/not_same_as" in store.attributes()
    return notes_on_merging(store, entity, value) if can_merge else ()


@factstore.hookimpl
def extend_excision(
    reader: "factstore.Reader", entity: int, attributes: Sequence[str] | None
) -> Iterable["factstore.Erasure"]:
    from ._parts import keys_of_parts

    return keys_of_parts(reader, entity, attributes)


@factstore.hookimpl
def find_sources(store: "factstore.Store", path: "Path") -> Iterable[int]:
    from ._files import documents_for

    return documents_for(store, path)


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import allow_personal, distinct, duplicates, merge, rate

    for command in (allow_personal, rate, duplicates, merge, distinct):
        cli.command()(command)


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._tools import TOOLS

    return TOOLS
