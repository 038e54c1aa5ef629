"""Links that no single file states.

A file writes only what it says. Links are then worked out from the whole store, and taken back when they no
longer follow from it, so the order in which files arrive makes no difference.
"""

from .emails import email_rule_names, link_by_email
from .export_files import ExportFiles
from .links import Links, identity_of
from .orphans import rules_used, unlink_orphans
from .rules import apply_rules, rule_names, usable_links

__all__ = [
    "ExportFiles",
    "Links",
    "apply_rules",
    "email_rule_names",
    "identity_of",
    "link_by_email",
    "rule_names",
    "rules_used",
    "unlink_orphans",
    "usable_links",
]
