"""Gets a process ready to recall, before it is asked to."""

import time
from contextlib import suppress

import factstore

from ._meaning.using import meaning_of
from ._search.index import current_index


def warm_up(store: factstore.Store) -> None:
    with suppress(factstore.FactstoreError):  # the first call meets it again, and can report it
        with current_index(store) as index:
            meaning_of(store, index)
        while True:
            with index.lock:
                if not index.by_term.sort_some():
                    return
            time.sleep(0.001)  # for a call that waits for the lock
