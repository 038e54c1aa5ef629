"""The pack's command."""

from typing import Annotated

import typer

import factstore
from factstore.cli import AdminDsnOption, JsonOption, StoreArgument, print_result


def allow_personal(
    store: StoreArgument,
    attribute: Annotated[str, typer.Argument(metavar="ATTRIBUTE", help="The attribute's ident.")],
    off: Annotated[bool, typer.Option("--off", help="Apply the rules again. Stored values stay.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let an attribute hold personal data.

    \b
    Example:
      factstore allow-personal acme supplier/contact_name
    """
    with factstore.Admin(admin_dsn).connect(store) as opened:
        attributes = opened.attributes()
        if "core/personal" not in attributes:
            raise factstore.FactstoreError(
                f"{store} lacks factstore-core. Run: factstore install {store} core"
            )
        if attribute not in attributes:
            raise factstore.FactstoreError(
                f"{store} has no attribute {attribute!r}. `factstore search` finds them."
            )
        tx = opened.transact([{"e": ["fs/ident", attribute], "a": "core/personal", "v": not off}]).tx
    print_result(
        as_json,
        {"attribute": attribute, "personal": not off, "tx": tx},
        f"{attribute} {'refuses' if off else 'may hold'} personal data",
    )
