"""Commands that create, extend and remove stores."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

import factstore
from factstore.cli import AdminDsnOption, JsonOption, StoreArgument, print_json, print_result, print_table


def _report(installed: list["factstore.Installed"]) -> Iterator[str]:
    for pack in installed:
        changed = f" and changed {', '.join(pack.changed)}" if pack.changed else ""
        done = f"registered {len(pack.registered)} attributes{changed} in transaction {pack.tx}"
        yield f"{pack.name} {pack.version}: {done if pack.tx else 'already installed'}"
        if pack.allowed_personal:
            yield f"{pack.name} allows personal data in: {', '.join(pack.allowed_personal)}"
        if pack.left_out:
            yield (
                f"{pack.name} does without {', '.join(pack.left_out)}: the store has its own of another type. "
                "Those stay as they are, and the pack's tools don't read them."
            )


def init(
    store: StoreArgument,
    bare: Annotated[bool, typer.Option("--bare", help="Install no pack.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a store, with factstore-core and the packs for documents and exports.

    \b
    Example:
      factstore init acme
    """
    installed = factstore.Admin(admin_dsn).init(store, bare=bare)
    lines = [f"created store {store}", *_report(installed)]
    print_result(as_json, {"store": store, "installed": installed}, "\n".join(lines))


def install(
    store: StoreArgument,
    packs: Annotated[
        list[str], typer.Argument(metavar="PACK...", help="A pack's name, or a directory with a manifest.")
    ],
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install or upgrade packs, dependencies first.

    \b
    Example:
      factstore install acme ecom-ops ./my-pack
    """
    installed = factstore.Admin(admin_dsn).install(store, *packs)
    print_result(as_json, {"installed": installed}, "\n".join(_report(installed)))


def packs(
    store: Annotated[
        str | None, typer.Argument(metavar="[STORE]", help="Also show what this store has.")
    ] = None,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the available and installed packs.

    \b
    Example:
      factstore packs acme
    """
    found = factstore.Admin(admin_dsn).packs(store)
    if as_json:
        print_json({"packs": found})
        return
    rows = [
        (
            p.name,
            p.available,
            p.installed,
            "upgradable" if p.upgradable else "installed" if p.installed else "available",
            p.doc,
        )
        for p in found
    ]
    print_table(["pack", "available", "installed", "status", "doc"], rows)


def stores(admin_dsn: AdminDsnOption = None, as_json: JsonOption = False) -> None:
    """List the stores on the server.

    \b
    Example:
      factstore stores --json
    """
    found = factstore.Admin(admin_dsn).stores()
    if as_json:
        print_json({"stores": found})
    elif found:
        print_table(
            ["store", "format", "MB"], [(s.name, s.format, s.bytes and round(s.bytes / 1e6)) for s in found]
        )
    else:
        print("There is no store yet. `factstore init NAME` makes one.", file=sys.stderr)


def upgrade(store: StoreArgument, admin_dsn: AdminDsnOption = None, as_json: JsonOption = False) -> None:
    """Migrate a store to this version's format, with its built-in packs.

    \b
    Example:
      factstore upgrade acme
    """
    admin = factstore.Admin(admin_dsn)
    held = {pack.name: pack.installed for pack in admin.packs(store)}
    before, after = admin.upgrade(store)
    packs = [
        {"name": pack.name, "from": held.get(pack.name), "to": pack.installed}
        for pack in admin.packs(store)
        if pack.installed != held.get(pack.name)
    ]
    differing = admin.differing_values(store)
    if as_json:
        print_json(
            {"store": store, "from": before, "to": after, "packs": packs, "differing_values": differing}
        )
        return
    print(
        f"upgraded {store} from format {before} to {after}"
        if before < after
        else f"{store} has the newest format, {after}"
    )
    for pack in packs:
        print(f"upgraded {pack['name']} to {pack['to']}")
    if differing:
        print(admin.differing_values_advice(store))


def retire_check(
    store: StoreArgument,
    check: Annotated[str, typer.Argument(metavar="CHECK", help="Its name, as the refusal gives it.")],
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let writes go on without a check whose plugin is gone.

    \b
    Example:
      factstore retire-check acme acme-wine:vintage
    """
    with factstore.Admin(admin_dsn).connect(store) as opened:
        tx = opened.retire_check(check)
    print_result(as_json, {"tx": tx, "retired": check}, f"retired {check} in transaction {tx}")


def drop(
    store: StoreArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm that it cannot be undone.")] = False,
    admin_dsn: AdminDsnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a store, its credentials and its archive, for good.

    \b
    Example:
      factstore drop acme --yes
    """
    if not yes:
        raise typer.BadParameter(
            f"This deletes every fact in {store}, and its archive, for good. Add --yes to go on."
        )
    factstore.Admin(admin_dsn).drop(store)
    print_result(as_json, {"dropped": store}, f"dropped store {store}")


COMMANDS = (init, install, packs, stores, upgrade, retire_check, drop)
