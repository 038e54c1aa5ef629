"""Turns a BERT or RoBERTa model's weights into a network for ONNX Runtime, since many are published without one."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
# RoBERTa differs from BERT only in where it starts to count the tokens' positions.
_FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}


def can_convert(config: Mapping[str, Any]) -> bool:
    kind = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
    return config.get("model_type") in _FIRST_POSITION and kind == ("gelu", "absolute")


def convert(weights: Path, config: Mapping[str, Any], target: Path) -> None:
    """The network takes one text with no padding. Its matrices have 8-bit numbers, for size and speed."""
    named = {re.sub(r"^(bert|roberta)\.", "", name): w for name, w in load_file(weights).items()}
    graph = _Graph({name: w.astype(np.float32, copy=False) for name, w in named.items()}, config)
    state = graph.embedded("input_ids")
    for number in range(config["num_hidden_layers"]):
        state = graph.layer(state, f"encoder.layer.{number}")
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    output = helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    network = helper.make_model(
        helper.make_graph(graph.nodes, "bert", [ids], [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    onnx.save(network, target)


def _in_bytes(matrix: NDArray[Any], axis: int, largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `largest`, and the scales that make the matrix of them again."""
    scales = np.maximum(np.abs(matrix).max(axis, keepdims=True).astype(np.float32), 1e-9) / largest
    return np.round(matrix / scales).astype(np.int8), scales


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [name := f"n{len(self.nodes)}"], **attributes))
        return name

    def _constant(self, value: NDArray[Any]) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, name := f"c{len(self.constants)}"))
        return name

    def _dense(self, state: str, name: str) -> str:
        # Larger numbers than 63 overflow on processors without VNNI.
        matrix, scales = _in_bytes(self._weights[f"{name}.weight"].T, 0, 63)
        bias = self._weights[f"{name}.bias"]
        return self._node("DynamicQuantizeMatMul", state, matrix, scales[0], "", bias, domain=_RUNTIME)

    def _normalized_sum(self, one: str, other: str, name: str) -> str:
        parameters = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self._node("Add", one, other)
        return self._node("LayerNormalization", total, *parameters, epsilon=self._config["layer_norm_eps"])

    def embedded(self, ids: str) -> str:
        words, positions, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        positions = positions[_FIRST_POSITION[self._config["model_type"]] :]
        table, scales = _in_bytes(words, 1, 127)
        rows = self._node("Cast", self._node("Gather", table, ids), to=TensorProto.FLOAT)
        scaled = self._node("Mul", rows, self._node("Gather", scales, ids))
        places = self._node(
            "Slice", positions + types[0], np.zeros(1, np.int64), self._node("Shape", ids, start=1)
        )
        return self._normalized_sum(scaled, places, "embeddings")

    def layer(self, state: str, name: str) -> str:
        parts = [self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        state = self._normalized_sum(attended, state, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._normalized_sum(self._dense(wide, f"{name}.output.dense"), state, f"{name}.output")
