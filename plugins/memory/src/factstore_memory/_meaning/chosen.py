"""Which embedding model the user has chosen. It is one for all stores, and lies in factstore's home."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import factstore

_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
# Each gives a model, and perhaps its partner.
SHORT_NAMES = {
    "english": [_ENGLISH],
    "multilingual": ["ibm-granite/granite-embedding-107m-multilingual", _ENGLISH],
}
INSTALL_THE_EXTRA = "Install factstore with the extra semantic: pip install '.[semantic]' in its clone."
_LIBRARIES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")


@dataclass(frozen=True)
class Model:
    """`id` is a digest of its files. `pooling` is mean or first: which tokens' vectors make a text's.

    Models differ in the cosines that they give, so each is tried when it is chosen: `unrelated` is its
    usual cosine for texts on different subjects, and `related` for a question and its answer.

    `partner` is a model of English that has an equal say on English texts. Small models make different
    mistakes, so two together rank better than one of twice their size, in half of its time.
    """

    name: str
    id: str
    pooling: str
    most_tokens: int
    unrelated: float = 0.0
    related: float = 1.0
    is_multilingual: bool = False
    partner: "Model | None" = None

    @property
    def parts(self) -> list["Model"]:
        return [self, self.partner] if self.partner else [self]

    @property
    def vectors_id(self) -> str:
        """What its vectors are saved under."""
        return "+".join(part.id for part in self.parts)

    @property
    def folder(self) -> Path:
        return models_folder() / self.id


def models_folder() -> Path:
    return factstore.home() / "memory" / "models"


def setting() -> Path:
    return models_folder() / "chosen.json"


def has_libraries() -> bool:
    return all(map(find_spec, _LIBRARIES))


def chosen_model() -> Model | None:
    """None also if the setting is damaged, which choosing again mends."""
    try:
        chosen = json.loads(setting().read_bytes(), object_hook=lambda fields: Model(**fields))
    except (OSError, ValueError, TypeError):
        return None
    return chosen if isinstance(chosen, Model) else None
