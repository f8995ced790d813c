"""Prepare a sentence encoder's published weights for ONNX Runtime.

Both kinds of file become a graph that reads `PIECE_VECTORS`, and the table that those vectors are
looked up in. The table stays outside the graph because search reads it too, and because the
multilingual encoder's is four fifths of its weights.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

from ..arrays import Floats
from ..errors import UserError
from .adapter import Adapter

PIECE_VECTORS = "piece_vectors"
"""The name of the graph's input, which is shaped (texts, tokens, width) and has no padding."""
_TABLE = "embeddings.word_embeddings.weight"
_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators, which include the parts of a transformer."""
_INPUT_LEVELS = 127
_WEIGHT_LEVELS = 63
"""Seven bits, since AVX2 adds pairs of products in sixteen and would otherwise saturate."""


def read_onnx(path: str) -> tuple[ModelProto, Floats]:
    """Read an encoder that was exported to ONNX, and take its table of embeddings out of it."""
    model = onnx.load(path)
    graph = model.graph
    table = next((each for each in graph.initializer if each.name.endswith(_TABLE)), None)
    if table is None:
        raise UserError(f"{path} has no unquantised word embeddings. Name another --encoder.")
    lookup = next(each for each in graph.node if table.name in each.input)
    lookup.CopyFrom(node("Identity", [PIECE_VECTORS], lookup.output))
    graph.input.append(_token_vectors(PIECE_VECTORS))
    vectors = numpy_helper.to_array(table)
    graph.initializer.remove(table)
    return model, vectors


def read_safetensors(config_path: str, weights_path: str) -> tuple[ModelProto, Floats]:
    """Connect ONNX Runtime's transformer operators to the weights of a Hugging Face `BertModel`."""
    config, weights = json.loads(Path(config_path).read_bytes()), _map_tensors(weights_path)
    table, epsilon = weights.pop(_TABLE), config["layer_norm_eps"]
    positions = weights["embeddings.position_embeddings.weight"]
    weights["positions"] = positions + weights["embeddings.token_type_embeddings.weight"][0]
    states, norm = "embeddings", ["embeddings.LayerNorm.weight", "embeddings.LayerNorm.bias"]
    nodes = [
        node("Constant", [], ["start"], value_ints=[0]),
        node("Shape", [PIECE_VECTORS], ["length"], start=1, end=2),
        node("Slice", ["positions", "start", "length"], ["used_positions"]),
        node("Add", [PIECE_VECTORS, "used_positions"], ["placed"]),
        node("LayerNormalization", ["placed", *norm], [states], epsilon=epsilon),
    ]

    def add(kind: str, inputs: list[str], name: str, **attributes: Any) -> str:
        nodes.append(node(kind, inputs, [name], domain=_RUNTIME, **attributes))
        return name

    def dense(name: str, rows: str) -> str:
        weights[f"{name}.weight"] = weights[f"{name}.weight"].T
        nodes.append(node("MatMul", [rows, f"{name}.weight"], [f"{name}.product"]))
        nodes.append(node("Add", [f"{name}.product", f"{name}.bias"], [name]))
        return name

    def residual(name: str, rows: str, skipped: str) -> str:
        norm = [f"{name}.LayerNorm.weight", f"{name}.LayerNorm.bias"]
        inputs = [dense(f"{name}.dense", rows), skipped, *norm]
        return add("SkipLayerNormalization", inputs, name, epsilon=epsilon)

    for number in range(config["num_hidden_layers"]):
        layer, heads = f"encoder.layer.{number}", config["num_attention_heads"]
        inputs = [dense(f"{layer}.attention.self.{x}", states) for x in ("query", "key", "value")]
        attended = add("MultiHeadAttention", inputs, f"{layer}.attention", num_heads=heads)
        states = residual(f"{layer}.attention.output", attended, states)
        inner = add("Gelu", [dense(f"{layer}.intermediate.dense", states)], f"{layer}.intermediate")
        states = residual(f"{layer}.output", inner, states)

    used = {name for each in nodes for name in each.input}
    graph = helper.make_graph(
        nodes, "bert", [_token_vectors(PIECE_VECTORS)], [_token_vectors(states)]
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    _add_constants(model, {name: value for name, value in weights.items() if name in used})
    return model, table


def adapt(model: ModelProto, adapter: Adapter) -> None:
    """Add an adapter's changes to the dense layers of a model that PyTorch exported."""
    weights = {each.name: each for each in model.graph.initializer}
    for product in model.graph.node:
        layer = product.name.removesuffix("/MatMul").strip("/").replace("/", ".")
        if layer in adapter.factors:
            (left, right), matrix = adapter.factors[layer], weights[product.input[1]]
            changed = numpy_helper.to_array(matrix) + left @ right
            matrix.CopyFrom(numpy_helper.from_array(changed, matrix.name))


def quantise(model: ModelProto) -> None:
    """Make the dense layers multiply bytes, which halves the time that the encoder takes.

    ONNX Runtime's own quantiser scales a whole batch by one number, so that a text's vector would
    depend on the texts beside it. Here each token is scaled by its own largest value. The layers
    that give attention its values are left alone, since they cause the most error for their size.
    """
    weights = {each.name: each for each in model.graph.initializer}
    constants: dict[str, np.ndarray] = {
        "step": np.array(1 / _INPUT_LEVELS, np.float32),
        "zero": np.array(128, np.uint8),
    }
    added: dict[str, list[NodeProto]] = {}
    for product in model.graph.node:
        is_dense = product.op_type == "MatMul" and product.input[1] in weights
        if not is_dense or "value" in product.output[0]:
            continue
        (rows, name), [result] = product.input, product.output
        matrix = numpy_helper.to_array(weights[name])
        constants[f"{name}.steps"] = steps = np.abs(matrix).max(axis=0) / _WEIGHT_LEVELS + 1e-12
        weights[name].CopyFrom(numpy_helper.from_array(np.rint(matrix / steps).astype("i1"), name))
        added[rows] = [
            node("Abs", [rows], [f"{rows}.sizes"]),
            node("GlobalMaxPool", [f"{rows}.sizes"], [f"{rows}.largest"]),
            node("Div", [rows, f"{rows}.largest"], [f"{rows}.scaled"]),
            node("QuantizeLinear", [f"{rows}.scaled", "step", "zero"], [f"{rows}.bytes"]),
        ]
        factors = [f"{rows}.bytes", name, "step", f"{name}.steps", "zero"]
        added[name] = [node("MatMulIntegerToFloat", factors, [f"{name}.raw"], domain=_RUNTIME)]
        product.CopyFrom(node("Mul", [f"{name}.raw", f"{rows}.largest"], [result]))
    # ONNX Runtime puts the nodes in order itself.
    model.graph.node.extend(each for nodes in added.values() for each in nodes)
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    _add_constants(model, constants)


def _add_constants(model: ModelProto, constants: dict[str, np.ndarray]) -> None:
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in constants.items()
    )


def _token_vectors(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None, None])


def _map_tensors(path: str) -> dict[str, Floats]:
    """Map a safetensors file: a length, a JSON header of that length, and then the tensors.

    The safetensors library would copy each one. Mapped, only the embeddings in use take up memory.
    """
    raw = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    return {
        name: raw[start:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in json.loads(raw[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }
