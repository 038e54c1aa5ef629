"""Keeps a vector for each memory. A thread loads the model and makes the vectors, so that no call waits for that."""

import atexit
import logging
import random
import re
import threading
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

import factstore

from .._scope import has_projects
from .._search.entries import id_array
from .._search.terms import prose_of
from .chosen import Model

if TYPE_CHECKING:
    from .encoder import Encoder
    from .vectors import Closeness, Vectors

log = logging.getLogger("factstore")

_BATCH = 32
_PAGE = 5000
_SECONDS_TO_STOP = 60  # a model that is being loaded cannot be interrupted
# Each batch is drawn from so many of the newest, so that two servers seldom make the same vector.
_DRAWN_FROM = 1000
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_CONTENTS = 'select e, tx, v from "memory/content" where e = any(%s::bigint[])'

_exiting = threading.Event()


@atexit.register
def _stop_threads() -> None:
    """ONNX Runtime aborts the process if Python ends while it runs."""
    _exiting.set()
    for thread in threading.enumerate():
        if thread.name == __name__:
            thread.join(_SECONDS_TO_STOP)


@lru_cache(maxsize=2)
def _encoder_of(model: Model) -> "Encoder":
    from .encoder import Encoder

    return Encoder(model, model.folder)


class Meaning:
    """One model's vectors for one index."""

    def __init__(self, model: Model, memories: Iterable[int]) -> None:
        self.model = model
        self.problem: str | None = None  # why the model cannot be loaded
        self._state = threading.Condition()
        # The memories that lack a vector. One that changes meanwhile gets a higher number.
        self._pending = dict.fromkeys(memories, 0)
        self._changes = 0
        self._vectors: Vectors | None = None
        self.is_loaded = False
        self._is_working = self._is_stopped = self._is_kept = self._may_write = False

    @property
    def backlog(self) -> int:
        return len(self._pending)

    def can_read(self, text: str) -> bool:
        """To a model of English, all texts in another script are alike."""
        return self.model.is_multilingual or len(_OTHER_SCRIPT.findall(text)) <= len(
            _LATIN_WORD.findall(text)
        )

    def closeness(self, text: str) -> "Closeness | None":
        if not self.is_loaded or self._vectors is None or not self.can_read(text):
            return None
        question = self._vectors.encoded(text)
        with self._state:
            return self._vectors.closeness(question)

    def follow(self, changed: Iterable[int], live: Iterable[int]) -> None:
        """`live` are those of the changed memories that can still be recalled."""
        with self._state:
            self._changes += 1
            for memory in changed:
                self._pending.pop(memory, None)
                if self._vectors:
                    self._vectors.remove(memory)
            self._pending.update(dict.fromkeys(live, self._changes))

    def start(self, store: factstore.Store) -> None:
        with self._state:
            if not (self._is_working or self.problem) and (self._pending or not self.is_loaded):
                self._is_working = True
                threading.Thread(target=self._work, args=[store], name=__name__, daemon=True).start()

    def wait(self, seconds: float) -> None:
        with self._state:
            self._state.wait_for(lambda: not self._is_working, seconds)

    def stop(self) -> None:
        self._is_stopped = True

    def _work(self, store: factstore.Store) -> None:
        try:
            self._is_kept = self._may_write = has_projects(store)
            if not self.is_loaded:
                self._load(store)
            while self._vectors:
                if not (batch := self._next_batch()):
                    return
                self._fill(store, self._vectors, batch)
        except Exception as error:
            log.debug("The next call goes on with the memories' vectors: %s", error)
        self._rest()

    def _rest(self) -> None:
        with self._state:
            self._is_working = False
            self._state.notify_all()

    def _load(self, store: factstore.Store) -> None:
        try:
            from .vectors import Vectors

            encoders = [_encoder_of(part) for part in self.model.parts if not _exiting.is_set()]
            if _exiting.is_set():
                return
            vectors = Vectors(self.model, encoders)
        except Exception as error:
            self.problem = f"{type(error).__name__}: {error}"[:200]
            return
        with self._state:
            self._vectors, wanted = vectors, iter(list(self._pending.items()))
            vectors.reserve(len(self._pending))
        while not _exiting.is_set() and (page := dict(islice(wanted, _PAGE))):
            self._take_saved(store, page)
        self.is_loaded = True

    def _next_batch(self) -> dict[int, int]:
        with self._state:
            is_over = self._is_stopped or _exiting.is_set()
            newest = [] if is_over else list(islice(reversed(self._pending.items()), _DRAWN_FROM))
            if not newest:
                self._rest()  # in the same breath, or `start` might count on this thread for a new memory
        return dict(random.sample(newest, min(len(newest), _BATCH)))

    def _take_saved(self, store: factstore.Store, wanted: dict[int, int]) -> set[int]:
        if not self._is_kept:
            return set()
        [(memories, vectors)] = store.call("memory.saved_vectors", self.model.vectors_id, id_array(wanted))
        self._accept(wanted, memories, vectors)
        return set(memories)

    def _fill(self, store: factstore.Store, maker: "Vectors", batch: dict[int, int]) -> None:
        missing = batch.keys() - self._take_saved(store, batch)
        rows = store.rows(_CONTENTS, [id_array(missing)]) if missing else []
        memories, versions = [row[0] for row in rows], [row[1] for row in rows]
        vectors = [maker.packed(prose_of(row[2])) for row in rows]
        if rows and self._may_write:
            try:
                store.call(
                    "memory.save_vectors",
                    self.model.vectors_id,
                    id_array(memories),
                    id_array(versions),
                    vectors,
                )
            except factstore.PermissionDenied:
                self._may_write = False
            except factstore.FactstoreError as error:  # saving only spares the next process some work
                log.debug("Some vectors were not saved: %s", error)
        self._accept(batch, memories, b"".join(vectors))
        with self._state:
            for memory, change in batch.items():  # forgotten, which the index has yet to learn
                if self._pending.get(memory) == change:
                    del self._pending[memory]

    def _accept(self, wanted: dict[int, int], memories: list[int], vectors: bytes) -> None:
        with self._state:
            if self._vectors and memories:
                self._vectors.add(memories, vectors)
                for memory in memories:
                    if self._pending.get(memory) == wanted[memory]:
                        del self._pending[memory]
                    else:
                        self._vectors.remove(memory)
