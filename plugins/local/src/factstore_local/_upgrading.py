"""Upgrades a store on this home's server at its first use, after a backup."""

from contextlib import suppress
from pathlib import Path

import factstore

from ._files import locked, make_folder, rename_durably, require_own
from ._messages import note


def upgrade_after_backup(admin: factstore.Admin, store: str, folder: Path) -> bool:
    """Whether the store now has the newest format. A failure is only a warning, since the old one still works."""
    try:
        make_folder(folder)
        require_own(folder)
        with locked(folder / f".{store}.lock", f"upgrading the store {store}"):
            # The process that this one waited for may have done it.
            found = {one.name: one for one in admin.stores()}.get(store)
            if found is None or found.format is None:
                return False
            if found.is_outdated:
                _upgrade(admin, store, folder)
            return True
    except (factstore.FactstoreError, OSError) as error:
        note(
            f"The store {store} could not be upgraded, and stays in its earlier format: {str(error).rstrip('.')}. "
            f"Plain reads and writes still work. To try again, run: factstore upgrade {store}"
        )
        return False


def _upgrade(admin: factstore.Admin, store: str, folder: Path) -> None:
    note(f"Backing up the store {store}, to upgrade it to this release's format")
    # Under one name until the upgrade is done, so that tries which are killed don't fill the disk.
    backup = folder / f"{store}-before-upgrade.fsb"
    made = admin.backup(store, backup, overwrite=True)
    try:
        before, after = admin.upgrade(store)
    except factstore.FactstoreError:
        # A lost connection can hide a commit, and then the backup is the only one of the earlier format.
        if any(one.name == store and one.is_outdated for one in admin.stores()):
            backup.unlink()
        raise
    with suppress(OSError):
        rename_durably(backup, kept := folder / f"{store}-format-{before}-{made.made_at:%Y%m%dT%H%M%S}.fsb")
        backup = kept
    note(
        f"Upgraded the store {store} from format {before} to {after}. Its backup is {backup}. That file "
        "keeps whatever you erase from the store later, so delete it once you no longer need it."
    )
    with suppress(factstore.FactstoreError):
        if count := admin.differing_values(store):
            note(
                f"Values that differ from what their sources' claims give: {count:,}. They are unchanged. "
                f"To let the claims decide, run: factstore verify {store} --repair"
            )
