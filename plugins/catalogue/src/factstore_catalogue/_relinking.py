"""After a revert: works the links out again from what stands, so that nothing has to be loaded again."""

import logging
from contextlib import closing

from factstore import RevertResult, Store

from ._linking import (
    ExportFiles,
    Links,
    apply_rules,
    email_rule_names,
    link_by_email,
    rule_names,
    rules_used,
    unlink_orphans,
)
from ._mapping import Remembered, pack_mappings
from ._report import Report
from ._writing import LoadLock

log = logging.getLogger("factstore")

_MOST_NAMED = 5

# Whether a revert reached a load, or else links along with a source or a revert. Links alone are a person's choice.
_REACHES_LINKS = """
    with recursive named (tx) as (
        select unnest(%s::bigint[]) union select undone.v from named join "fs/reverts" undone on undone.e = named.tx
    )
    select bool_or(tx in (select tx from factstore.readings where source in (select e from history."catalogue/layout")))
        or bool_or(tx in (select e from "catalogue/link_rule"))
           and bool_or(tx in (select tx from factstore.readings union all select e from "fs/reverts"))
    from named
"""


def link_again(store: Store, result: RevertResult) -> None:
    [[reaches_links]] = store.rows(_REACHES_LINKS, [result.reverted])
    if not (reaches_links or result.left):
        return
    with closing(LoadLock(store, lambda: None)) as lock:
        links = Links(store, lock, [], Report())
        if reaches_links:
            lock.acquire()
        unlink_orphans(links, result)
        if not (reaches_links or links.report.links_removed):
            return
        files = ExportFiles(store, Remembered(store).mappings, pack_mappings(), {})
        link_by_email(links, files, afresh=True)
        apply_rules(links, files.mappings)
    _warn_of_what_is_missing(store, files)


def _warn_of_what_is_missing(store: Store, files: ExportFiles) -> None:
    if files.missing:
        names = sorted(export.url or export.hash for export in files.missing)
        log.warning(
            "Links by e-mail address may be missing or outdated, because exports are no longer where they were "
            "loaded from: %s%s. Load them again together, from where they are now: factstore catalogue FILES",
            ", ".join(names[:_MOST_NAMED]),
            f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else "",
        )
    layouts = {name for export in files.newest_first for name in export.layouts}
    unknown = layouts - {mapping.name for mapping in files.mappings}
    if unknown and rules_used(store) - rule_names(files.mappings) - email_rule_names(files.mappings):
        log.warning(
            "Links from your own mappings (%s) were not worked out again. Load one of their files again: "
            "factstore catalogue FILE --mapping MAPPING",
            ", ".join(sorted(unknown)),
        )
