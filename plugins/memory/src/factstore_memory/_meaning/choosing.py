"""Fetches a model or takes it from a folder, tries it, and makes it the chosen one. Nothing else downloads."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import huggingface_hub

from factstore import FactstoreError
from factstore.files import atomic_write

from .._capture.log import folder as memory_folder
from . import bert
from .chosen import SHORT_NAMES, Model, models_folder, setting
from .encoder import NETWORK, TOKENIZER, Encoder

_WEIGHTS = "model.safetensors"
# The smaller ones first.
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_SETTINGS = ("config.json", "1_Pooling/config.json", "sentence_bert_config.json")
_ADVICE = f"Name {' or '.join(SHORT_NAMES)}, a sentence-embedding model on huggingface.co, or its folder."

# A statement, a question that it answers in other words, and that question in another script.
_TRIAL = [
    ("The office closes at six in the evening.", "how late can I stay at work?", "办公室几点关门？"),
    ("Passwords are hashed with bcrypt.", "how do we protect login credentials?", "Как мы защищаем пароли?"),
    (
        "Parcels to Norway go by sea.",
        "how are goods shipped to Scandinavia?",
        "ノルウェーへの荷物はどう送る？",
    ),
    ("The compiler needs 8 GB of RAM.", "how much memory does a build take?", "编译需要多少内存？"),
    ("Her daughter plays the violin.", "which instrument is the child learning?", "На чём играет её дочь?"),
    ("Invoices are due after 30 days.", "when must customers pay?", "請求書の支払期限は？"),
    ("The disk filled up with old log files.", "why did the server run out of space?", "磁盘为什么满了？"),
    ("Indent with two spaces, never tabs.", "how should code be formatted?", "Отступы: пробелы или табы?"),
]


def choose(wanted: str) -> Model:
    """`wanted` is a short name, a folder, or a model's name on huggingface.co. A failure changes nothing."""
    folder = Path(wanted).expanduser()
    try:
        if wanted not in SHORT_NAMES and folder.is_dir():
            files = [
                name for name in (TOKENIZER, _WEIGHTS, *_NETWORKS, *_SETTINGS) if (folder / name).is_file()
            ]
            return _made_the_choice(_install(str(folder.absolute()), files, folder.joinpath))
        names = SHORT_NAMES.get(wanted, [wanted])
        return _made_the_choice(*(_install(n, _files_on_the_hub(n), partial(_download, n)) for n in names))
    except FactstoreError:
        raise
    except Exception as error:  # the libraries' errors have no common class
        raise FactstoreError(f"The model {wanted} cannot be used: {_first_line(error)}. {_ADVICE}") from None


def works(model: Model) -> bool:
    try:
        return all(Encoder(part, part.folder)("a trial").any() for part in model.parts)
    except Exception:
        return False


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:300].rstrip(". ")


def _files_on_the_hub(name: str) -> list[str]:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise FactstoreError(f"There is no folder {name}. {_ADVICE}")
    try:
        return huggingface_hub.list_repo_files(name)
    except Exception as error:
        raise FactstoreError(
            f"{name} is no folder, and could not be fetched from huggingface.co: {_first_line(error)}. "
            "Check the name and the network, or copy the model here and name its folder."
        ) from None


def _download(name: str, file: str) -> Path:
    return Path(huggingface_hub.hf_hub_download(name, file))


def _install(name: str, files: Collection[str], path_of: Callable[[str], Path]) -> Model:
    config, pooling, limits = (json.loads(path_of(f).read_bytes() if f in files else "{}") for f in _SETTINGS)
    source = _WEIGHTS if _WEIGHTS in files and bert.can_convert(config) else None
    source = source or next((network for network in _NETWORKS if network in files), None)
    if source is None or TOKENIZER not in files:
        raise FactstoreError(
            f"{name} must have a {TOKENIZER}, and either a model.onnx or a BERT or RoBERTa model's {_WEIGHTS} "
            f"with its config.json. {_ADVICE}"
        )
    weights, tokenizer = path_of(source), path_of(TOKENIZER)
    way = "first" if pooling.get("pooling_mode_cls_token") else "mean"
    most_tokens = min(limits.get("max_seq_length") or _MOST_TOKENS, _MOST_TOKENS)
    model = Model(name, _digest([weights, tokenizer], [way, most_tokens]), way, most_tokens)

    memory_folder()
    models_folder().mkdir(exist_ok=True)
    with atomic_write(model.folder) as draft:
        draft.mkdir()
        shutil.copyfile(tokenizer, draft / TOKENIZER)
        if source == _WEIGHTS:
            bert.convert(weights, config, draft / NETWORK)
        else:
            shutil.copyfile(weights, draft / NETWORK)
        model = _tried(model, Encoder(model, draft))
        shutil.rmtree(model.folder, ignore_errors=True)
    return model


def _made_the_choice(model: Model, partner: Model | None = None) -> Model:
    model = replace(model, partner=partner)
    with atomic_write(setting()) as draft:
        draft.write_text(json.dumps(asdict(model), indent=2), "utf-8")
    for earlier in models_folder().glob("[0-9a-f]" * len(model.id)):
        if earlier not in [part.folder for part in model.parts]:
            shutil.rmtree(earlier, ignore_errors=True)
    return model


def _digest(paths: list[Path], settings: Any) -> str:
    digest = hashlib.sha256(json.dumps(settings).encode())
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _tried(model: Model, encode: Encoder) -> Model:
    statements, questions, foreign = ([encode(text) for text in texts] for texts in zip(*_TRIAL, strict=True))
    related, translated = (
        fmean(float(statement @ question) for statement, question in zip(statements, asked, strict=True))
        for asked in (questions, foreign)
    )
    unrelated = fmean(
        float(s @ q) for i, s in enumerate(statements) for j, q in enumerate(questions) if i != j
    )
    if not related - unrelated > 0.03:
        raise FactstoreError(f"{model.name} does not tell related sentences from others. {_ADVICE}")
    is_multilingual = translated - unrelated > 0.6 * (related - unrelated)
    return replace(model, unrelated=unrelated, related=related, is_multilingual=is_multilingual)
