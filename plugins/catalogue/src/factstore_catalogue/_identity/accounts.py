"""The account that a file belongs to, which only the user may know."""

import unicodedata

from factstore import FactstoreError, Store
from factstore.files import holds_personal_data

from .._mapping import Mapping
from .._records import ACCOUNT
from .._tables import TableError
from .._writing import Exports

_LONGEST = 60


def account_named(given: str | None) -> str | None:
    if given is None:
        return None
    name = " ".join(unicodedata.normalize("NFKC", given).casefold().split())
    if not 0 < len(name) <= _LONGEST or "/" in name or not name.isprintable() or holds_personal_data(name):
        raise FactstoreError(
            f"An account's name is up to {_LONGEST} characters, with no / and no personal data, such as savings."
        )
    return name


def account_for(
    store: Store, mapping: Mapping, digest: str, given: str | None, notes: list[str]
) -> str | None:
    """The one that is given, else the one that this file was loaded with before."""
    if mapping.pack:
        if given:
            raise TableError(
                f"Other layouts refer to the keys of {mapping.name}, so it takes no --account. "
                "Keep each account in its own store."
            )
        return None
    if given and ACCOUNT not in store.attributes():
        raise TableError(f"--account needs a newer pack. Run: factstore install {store.name} catalogue")
    earlier = [
        export for export in Exports(store).newest_first if export.stands and mapping.name in export.layouts
    ]
    if same := next((export for export in earlier if export.hash == digest), None):
        if given and given != same.account:
            raise TableError(
                f"It was loaded with {f'the account {same.account}' if same.account else 'no account'}. "
                "To change that, run `factstore revert --file` on it, and load it again."
            )
        return same.account
    names = ", ".join(sorted({export.account for export in earlier if export.account}))
    if names and not given:
        if all(export.account for export in earlier):
            raise TableError(f"Say whose it is with --account. Earlier files of this layout have: {names}.")
        notes.append(
            f"It joins the files that name no account. Others of its layout have --account: {names}."
        )
    return given
