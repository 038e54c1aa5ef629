"""Runs a model: text in, a vector of length 1 out."""

import re
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from .._cleaning import storable
from .chosen import Model

Vector = NDArray[np.float32]

NETWORK, TOKENIZER = "model.onnx", "tokenizer.json"
_CHARACTERS_PER_TOKEN = 12  # on the high side: the rest of a long text need not be split
_WORD = re.compile(r"[^\W\d_]{3,}")
_WORDS_TRIED = 30


class Encoder:
    def __init__(self, model: Model, folder: Path) -> None:
        self._model = model
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(model.most_tokens)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # filling in vectors must leave the machine to its user
        options.log_severity_level = 4  # its errors are raised as well
        self._session = onnxruntime.InferenceSession(folder / NETWORK, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def is_english(self, text: str) -> bool:
        """For a model of English: whether most of the words are whole in its vocabulary."""
        words = _WORD.findall(text[:1000].lower())[:_WORDS_TRIED]
        marks = len(self._tokenizer.encode("").ids)
        known = sum(word.isascii() and len(self._tokenizer.encode(word).ids) == marks + 1 for word in words)
        return 2 * known > len(words)

    def __call__(self, text: str) -> Vector:
        """One text at a time: in a batch, a quantized model's vector depends on the other texts."""
        text = storable(text[: _CHARACTERS_PER_TOKEN * self._model.most_tokens])
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = np.atleast_2d(self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0])
        vector: Vector = (tokens[0] if self._model.pooling == "first" else tokens.mean(0)).astype(np.float32)
        vector /= np.linalg.norm(vector) or 1
        return vector
