"""Links that no single file states.

A file writes only what it says. Links are then worked out from the whole store, and taken back when they no
longer follow from it, so the order in which files arrive makes no difference.
"""

from .emails import email_rule_names, link_by_email
from .ghosts import rules_used, unlink_ghosts
from .links import Links
from .rules import apply_rules, rule_names, usable_links
from .shelf import Shelf

__all__ = [
    "Links",
    "Shelf",
    "apply_rules",
    "email_rule_names",
    "link_by_email",
    "rule_names",
    "rules_used",
    "unlink_ghosts",
    "usable_links",
]
