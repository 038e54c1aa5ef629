"""Gives a search what the model has ready, and says what it lacks."""

from typing import TYPE_CHECKING

import factstore

from .._search.index import Index
from .._search.question import without_frames
from .chosen import INSTALL_THE_EXTRA, chosen_model, has_libraries
from .filling import Meaning

if TYPE_CHECKING:
    from .vectors import Closeness

_NO_MODEL = (
    "Only words were matched, so try synonyms. To match meaning, the user can run: factstore memory model"
)
# What has just been stored should be found by meaning at once, and a loaded model needs only moments for it.
_FEW = 100
_SECONDS_FOR_FEW = 1.0


def meaning_of(store: factstore.Store, index: Index) -> Meaning | None:
    """The chosen model's vectors, with whatever is missing under way."""
    model = chosen_model()
    if index.meaning and index.meaning.model != model:
        index.meaning.stop()
        index.meaning = None
    if model and not index.meaning and has_libraries():
        index.meaning = Meaning(model, index.entries)
    if index.meaning:
        index.meaning.start(store)
    return index.meaning


def closeness_to(
    store: factstore.Store, index: Index, text: str, wait: float | None
) -> tuple["Closeness | None", str]:
    """Also a note, if some or all memories cannot be compared.

    It waits `wait` seconds for the model to load. With None it does not even wait for a few new vectors.
    """
    text = without_frames(text)
    if (meaning := meaning_of(store, index)) is None:
        return None, f"Only words were matched. {INSTALL_THE_EXTRA}" if chosen_model() else _NO_MODEL
    if wait is not None:
        meaning.wait(max(wait, _SECONDS_FOR_FEW if meaning.is_loaded and meaning.backlog <= _FEW else 0))
    if meaning.problem:
        return None, f"The model failed to load ({meaning.problem}). The user can run: factstore memory model"
    if not meaning.can_read(text):
        return (
            None,
            "The model cannot read this script. The user can run: factstore memory model multilingual",
        )
    backlog = meaning.backlog
    if (closeness := meaning.closeness(text)) is None:
        return None, "Only words were matched, as the model is still loading. Ask again to match meaning too."
    return (
        closeness,
        f"{backlog:,} memories are matched only by words until their vectors are made." if backlog else "",
    )
