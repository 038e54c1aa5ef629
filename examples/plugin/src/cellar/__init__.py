"""The plugin is this module: factstore finds the hooks among its names."""

from .admin_dsn import provide_admin_dsn
from .bundles import find_sources
from .checkup import check_store
from .commands import register_commands
from .duplicates import find_duplicates
from .excision import extend_excision
from .installing import after_install
from .known_at import rewrite_for_known_at
from .mentions import find_mentions
from .naming import name_entities
from .notes import annotate_entity
from .on_demand import start_server
from .own_hooks import cellar_badge, register_hookspecs
from .packs import register_packs
from .personal import register_personal_data_rules
from .photos import drop_erased
from .relabelling import after_revert
from .suggestions import suggest_duplicates
from .throw_away import provide_test_server
from .tools import register_tools
from .undoing import extend_revert
from .upgrading import upgrade_store
from .validators import register_validators
from .verifying import verify_tables

# switch.py is left out, because it would replace factstore-core's switch in every store.
__all__ = [
    "after_install",
    "after_revert",
    "annotate_entity",
    "cellar_badge",
    "check_store",
    "drop_erased",
    "extend_excision",
    "extend_revert",
    "find_duplicates",
    "find_mentions",
    "find_sources",
    "name_entities",
    "provide_admin_dsn",
    "provide_test_server",
    "register_commands",
    "register_hookspecs",
    "register_packs",
    "register_personal_data_rules",
    "register_tools",
    "register_validators",
    "rewrite_for_known_at",
    "start_server",
    "suggest_duplicates",
    "upgrade_store",
    "verify_tables",
]
