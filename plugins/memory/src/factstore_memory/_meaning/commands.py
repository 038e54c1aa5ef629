"""`factstore memory model`, and its offer in `memory setup`."""

import sys
from typing import Annotated

import typer

import factstore

_OFFER = "Download a model (320 MB, from huggingface.co), so that recall finds other words and languages?"


def model(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME or FOLDER]",
            help="multilingual, english (smaller), a model on huggingface.co, or its folder. "
            "Default: the chosen one, else multilingual.",
        ),
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Remove the model, and match only words.")] = False,
) -> None:
    """Download or choose the embedding model with which recall matches meaning. It needs the extra semantic.

    The model runs on this machine. Running servers take it up, and make the vectors in the background.

    \b
    Examples:
      factstore memory model
      factstore memory model english
    """
    import shutil

    from .chosen import INSTALL_THE_EXTRA, chosen_model, has_libraries, models_folder

    if off:
        if name is not None:
            raise typer.BadParameter("--off goes with no model's name.")
        if models_folder().exists():
            shutil.rmtree(models_folder())
        print("There is no model now, and recall matches only words.")
        return
    if not has_libraries():
        raise factstore.FactstoreError(f"A model needs more libraries. {INSTALL_THE_EXTRA}")
    from .choosing import choose, works

    chosen = chosen_model()
    if name or chosen is None or not works(chosen):
        chosen = choose(name or (chosen.name if chosen and not chosen.partner else "multilingual"))
    languages = "many languages" if chosen.is_multilingual else "English"
    partner = f", and with {chosen.partner.name} for English" if chosen.partner else ""
    print(f"recall matches meaning with {chosen.name}, which reads {languages}{partner}.")


def _is_a_person_there() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def offer_model(may_ask: bool) -> None:
    """It downloads only if a person says yes."""
    from .chosen import INSTALL_THE_EXTRA, chosen_model, has_libraries

    if not has_libraries():
        typer.echo(
            f"recall can match meaning too. {INSTALL_THE_EXTRA} Then run: factstore memory model", err=True
        )
    elif chosen_model() is None:
        if may_ask and _is_a_person_there() and typer.confirm(_OFFER, default=True, err=True):
            model()
        else:
            typer.echo(
                "So that recall matches meaning as well as words, run: factstore memory model", err=True
            )
