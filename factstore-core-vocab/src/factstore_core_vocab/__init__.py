"""The factstore-core pack. Its attributes are in manifest.json."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import factstore

if TYPE_CHECKING:
    from pathlib import Path

    import typer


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
    from ._commands import allow_personal, rate

    for command in (allow_personal, rate):
        cli.command()(command)
