"""factstore: facts in Postgres, each with who wrote it, when, and on what evidence.

    with factstore.connect(dsn) as store:
        store.transact([{"e": ["po/number", "PO-7"], "a": "po/status", "v": "sent"}])
        store.query('select v from "po/status"').rows

Everything public is named here or in the modules `cli`, `files`, `hookspecs`, `serving` and `testing`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from ._admin.admin import Admin, PackStatus, StoreInfo
    from ._admin.backup import BackupInfo
    from ._admin.credentials import Credential, CredentialInfo, Token
    from ._admin.doctor import Finding
    from ._admin.export import ExportInfo
    from ._admin.upkeep import Pathlike
    from ._admin.verify import Fault, Verification
    from ._home import home
    from ._model.errors import (
        AdminError,
        Conflict,
        ConnectionFailed,
        ExcisionError,
        FactstoreError,
        Forbidden,
        FormatMismatch,
        InstallRefused,
        MoveError,
        OutcomeUnknown,
        PermissionDenied,
        QueryError,
        RegistrationRefused,
        RevertError,
        TransactError,
    )
    from ._model.results import (
        Attribute,
        AttributeUsage,
        Changes,
        Claim,
        Entity,
        EntityRef,
        Fact,
        Guard,
        LeftAlone,
        LoadResult,
        MoveResult,
        NearMatch,
        Point,
        QueryResult,
        Referrers,
        RefLink,
        RegisterResult,
        RevertResult,
        Signature,
        Stats,
        ToErase,
        Transaction,
        TransactResult,
        Value,
    )
    from ._packs.install import Installed
    from ._plugins.extension import (
        Erasure,
        Image,
        PersonalDataRule,
        PersonalDataSwitch,
        Reversal,
        Tool,
        ToolContext,
        Validator,
    )
    from ._plugins.manager import plugin_manager
    from ._postgres.session import TimeLimitReached
    from ._reading.query import Parameters
    from ._reading.reader import Reader
    from ._sdk.shortcuts import (
        changes,
        check,
        entity,
        excise,
        head,
        move_attribute,
        query,
        register_attribute,
        revert,
        search_attributes,
        stats,
        transact,
    )
    from ._sdk.store import Facts, Store, connect
    from ._writing.batch import Batch

__version__ = "0.1.0"

hookimpl = pluggy.HookimplMarker("factstore")
hookspec = pluggy.HookspecMarker("factstore")

__all__ = [
    "Admin",
    "AdminError",
    "Attribute",
    "AttributeUsage",
    "BackupInfo",
    "Batch",
    "Changes",
    "Claim",
    "Conflict",
    "ConnectionFailed",
    "Credential",
    "CredentialInfo",
    "Entity",
    "EntityRef",
    "Erasure",
    "ExcisionError",
    "ExportInfo",
    "Fact",
    "Facts",
    "FactstoreError",
    "Fault",
    "Finding",
    "Forbidden",
    "FormatMismatch",
    "Guard",
    "Image",
    "InstallRefused",
    "Installed",
    "LeftAlone",
    "LoadResult",
    "MoveError",
    "MoveResult",
    "NearMatch",
    "OutcomeUnknown",
    "PackStatus",
    "Parameters",
    "Pathlike",
    "PermissionDenied",
    "PersonalDataRule",
    "PersonalDataSwitch",
    "Point",
    "QueryError",
    "QueryResult",
    "Reader",
    "RefLink",
    "Referrers",
    "RegisterResult",
    "RegistrationRefused",
    "Reversal",
    "RevertError",
    "RevertResult",
    "Signature",
    "Stats",
    "Store",
    "StoreInfo",
    "TimeLimitReached",
    "ToErase",
    "Token",
    "Tool",
    "ToolContext",
    "TransactError",
    "TransactResult",
    "Transaction",
    "Validator",
    "Value",
    "Verification",
    "changes",
    "check",
    "connect",
    "entity",
    "excise",
    "head",
    "home",
    "hookimpl",
    "hookspec",
    "move_attribute",
    "plugin_manager",
    "query",
    "register_attribute",
    "revert",
    "search_attributes",
    "stats",
    "transact",
]

# Searched in order, lightest first: `factstore --help` must not wait for psycopg to be imported.
_MODULES = (
    "_model.errors",
    "_home",
    "_plugins.manager",
    "_plugins.extension",
    "_model.results",
    "_sdk.shortcuts",
    "_sdk.store",
    "_postgres.session",
    "_writing.batch",
    "_admin.admin",
    "_admin.credentials",
    "_admin.verify",
    "_admin.upkeep",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in _MODULES:
                if (found := getattr(import_module(f".{module}", __name__), name, None)) is not None:
                    globals()[name] = found
                    return found
        raise AttributeError(f"module 'factstore' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
