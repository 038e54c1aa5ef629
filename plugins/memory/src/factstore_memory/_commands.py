"""The `factstore memory` group. Every run of the CLI imports this, so each command imports what it needs."""

import io
import os
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Annotated

import typer

import factstore
from factstore.cli import JsonOption, print_json, print_result, print_table, progress_bar

from ._meaning.commands import model, offer_model

MemoryStore = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="NAME",
        help="Default: the one in FACTSTORE_DSN if it has the memory pack, else memory.",
    ),
]

_memory = typer.Typer(help="One memory for all of your agents.", no_args_is_help=True)


def register(cli: typer.Typer) -> None:
    cli.add_typer(_memory, name="memory")


@_memory.command()
def setup(
    client: Annotated[
        str, typer.Argument(metavar="[CLIENT]", help="claude-code, cursor, codex or gemini.")
    ] = "claude-code",
    store: Annotated[
        str, typer.Option("--store", metavar="NAME", help="The store to keep memories in.")
    ] = "memory",
    project: Annotated[
        Path | None,
        typer.Option("--project", metavar="DIR", help="For this project only. Default: for the user."),
    ] = None,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the client's settings, and leave its files alone.")
    ] = False,
    auto_recall: Annotated[
        bool, typer.Option("--auto-recall", help="At each prompt, add up to three memories that surely fit.")
    ] = False,
) -> None:
    """Create the memory store if there is none, and connect a client to it.

    Run it once for each client. Claude Code and Codex also get the hooks that capture their conversations.

    \b
    Example:
      factstore memory setup
      factstore memory setup cursor
    """
    from ._capture import ACTOR
    from ._model import PACK

    flags = ["--store", store, *([] if client == ACTOR else ["--actor", client])]
    hooks = {event: [["memory", "hook", *flags]] for event in ("Stop", "SessionStart")}
    if auto_recall:
        if client not in (ACTOR, "codex"):
            raise typer.BadParameter("--auto-recall needs the hooks of claude-code or codex.")
        for event in ("UserPromptSubmit", "SessionStart"):  # at the start it gets ready
            hooks.setdefault(event, []).append(["memory", "prompt-hook", *flags])

    def connect(store: str | None, write: bool) -> str | None:
        answer: str | None = factstore.plugin_manager().hook.connect_client(
            client=client,
            name=PACK,
            store=store,
            actor=None,
            hooks=hooks,
            project=project,
            write=write,
            tools="memory",
        )
        return answer

    with redirect_stderr(io.StringIO()):  # a trial, so that a misspelt client creates nothing
        if connect(None, write=False) is None:
            raise typer.BadParameter("Choose claude-code, cursor, codex or gemini.", param_hint="CLIENT")
    admin = factstore.Admin()
    if store not in (found.name for found in admin.stores()):
        admin.init(store, bare=True)  # other packs' tools would cost every conversation tokens
        print(f"created store {store}")
    admin.install(store, PACK)
    print(
        f"The store {store} allows personal data in the text of memories. Keys, tokens and passwords are redacted."
    )
    print(connect(store, write=not only_print))
    if client in (ACTOR, "codex"):
        flag = ("" if store == "memory" else f" --store {store}") + (
            "" if client == ACTOR else " --actor codex"
        )
        typer.echo(f"To load earlier conversations, run: factstore memory import{flag}", err=True)
    offer_model(may_ask=not only_print)


_memory.command()(model)


@_memory.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def prompt_hook(context: typer.Context, store: MemoryStore = None) -> None:
    """Handle a UserPromptSubmit event, given as JSON on stdin: add up to three memories that surely fit.

    It always exits 0, and gives up after 200 ms. `memory setup --auto-recall` installs it.

    \b
    Example:
      factstore memory prompt-hook < event.json
    """
    from ._prompts.hook import main

    main([*context.args, *([] if store is None else ["--store", store])])


@_memory.command("import")
def import_transcripts(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Transcripts, or folders of them. Default: Claude Code's, or Codex's with --actor codex.",
        ),
    ] = None,
    store: MemoryStore = None,
    as_json: JsonOption = False,
    actor: Annotated[
        str | None, typer.Option("--actor", metavar="NAME", help="Who learns it. Default: claude-code.")
    ] = None,
) -> None:
    """Load Claude Code's or Codex's earlier conversations. Running it again adds only what is new.

    \b
    Example:
      factstore memory import
      factstore memory import --actor codex
    """
    if sys.platform == "win32":
        raise factstore.FactstoreError("On Windows, factstore cannot capture transcripts. Run it in WSL.")
    from ._capture import ACTOR
    from ._capture.capture import capture, transcripts_under
    from ._capture.rechecking import recheck, recheck_imported
    from ._capture.recording import Tally
    from ._capture.worker import one_at_a_time
    from ._opening import open_memory

    usual = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude") / "projects"
    if actor == "codex":
        usual = Path(os.environ.get("CODEX_HOME") or "~/.codex") / "sessions"
    wanted = [path.expanduser().absolute() for path in paths or [usual]]
    if missing := next((path for path in wanted if not path.exists()), None):
        raise factstore.FactstoreError(
            f"There is no {missing}. Name a transcript (.jsonl), or a folder of them."
        )
    files = list(dict.fromkeys(file for path in wanted for file in transcripts_under(path)))
    tally = Tally()
    with open_memory(store, actor or ACTOR) as opened, progress_bar() as show:
        recheck(opened)
        recheck_imported(opened)
        # What was read before may have been reverted since.
        has_reverts = bool(opened.query('select from "fs/reverts" limit 1').rows)
        for done, file in enumerate(files, 1):
            with one_at_a_time():
                capture(opened, file, tally, from_the_start=has_reverts)
            show(f"{done:,} of {len(files):,} transcripts", done / len(files))
    _warn(tally.problems)
    print_result(as_json, {"found": len(files), **vars(tally)}, f"transcripts found: {len(files)}, {tally}")


@_memory.command("import-linksee")
def import_linksee(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Usually ~/.linksee-memory/memory.db.")],
    store: MemoryStore = None,
    as_json: JsonOption = False,
) -> None:
    """Bring over linksee-memory's database, which is only read. Running it again adds only what is new.

    \b
    Example:
      factstore memory import-linksee ~/.linksee-memory/memory.db
    """
    from ._linksee.importing import import_file
    from ._linksee.translation import SOURCE
    from ._opening import open_memory

    with open_memory(store, SOURCE) as opened, progress_bar() as show:
        report = import_file(opened, file.expanduser(), lambda done, total: show("Rows", done / (total or 1)))
    _warn(report.problems)
    if as_json:
        print_json(vars(report))
        return
    parts = {"rows read": report.read, "memories": report.memories, "tables left out": report.left_out}
    for title, counts in parts.items():
        print(f"{title}: {', '.join(f'{name} {n}' for name, n in counts.items() if n) or 'none'}")
    print(f"new edits: {report.new_edits}")


@_memory.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is created if there is none.")],
    store: MemoryStore = None,
    as_json: JsonOption = False,
) -> None:
    """Write the memories as Markdown, one file for each entity. Running it again brings the folder up to date.

    \b
    Example:
      factstore memory export ~/notes/memory
    """
    from ._markdown import export_markdown
    from ._opening import open_memory

    with open_memory(store, "admin", kind="read-only") as opened:
        counts = export_markdown(opened, folder.expanduser())
    print_result(as_json, counts, ", ".join(f"{name}: {count:,}" for name, count in counts.items()))


@_memory.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(context: typer.Context, store: MemoryStore = None) -> None:
    """Handle a Stop or SessionStart event of Claude Code or Codex, given as JSON on stdin.

    It always exits 0, and reports to memory/hook.log in factstore's home. `memory setup` installs it.
    It writes as claude-code, or as --actor NAME.

    \b
    Example:
      factstore memory hook < event.json
    """
    from ._capture.hook import main

    main([*context.args, *([] if store is None else ["--store", store])])


@_memory.command()
def stats(store: MemoryStore = None, as_json: JsonOption = False) -> None:
    """Count the memories, entities, links and edits, and say who learned how much.

    \b
    Example:
      factstore memory stats
    """
    from ._opening import open_memory
    from ._stats import counts, learned_by

    with open_memory(store, "admin", kind="read-only") as opened:
        found = counts(opened) | {"learned_by": learned_by(opened)}
    if as_json:
        print_json(found)
        return
    prefixes = {"layers": "  ", "kinds": "  ", "learned_by": "learned by "}
    rows = []
    for name, value in found.items():
        if name in prefixes:
            rows += [(prefixes[name] + part, count) for part, count in value.items() if count]
        else:
            rows.append((name.replace("_", " "), value))
    print_table(["what", "count"], rows)


@_memory.command()
def telemetry(
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Turn it on, with this address.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Turn it off.")] = False,
    send: Annotated[bool, typer.Option("--send", help="Send the counts now.")] = False,
    store: MemoryStore = None,
) -> None:
    """Print the anonymous counts exactly as telemetry would send them, or turn it on or off.

    It is off until you give it an address. Then the hook posts the counts there once a day.

    \b
    Example:
      factstore memory telemetry
    """
    from . import _telemetry
    from ._opening import open_memory

    if off:
        if send or url is not None:
            raise typer.BadParameter("--off goes with neither --url nor --send.")
        _telemetry.turn_off()
        print("Telemetry is off.")
        return
    with open_memory(store, "admin", kind="read-only") as opened:
        payload = _telemetry.payload(opened)
    if url is not None:
        _telemetry.turn_on(url)
    if send:
        _telemetry.send(payload)
    address = _telemetry.address()
    state = f"Telemetry is on, and goes to {address}." if address else "Telemetry is off."
    typer.echo(f"{state} {'This was sent' if send else 'Its payload would be'}:", err=True)
    print_json(payload)


def _warn(problems: list[str]) -> None:
    for problem in problems:
        typer.echo(f"warning: {problem}", err=True)
