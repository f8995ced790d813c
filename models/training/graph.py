"""Export the student as an ONNX graph that is quantised to bytes.

Every scale is fixed here and integer sums are exact, so no output depends on the rest of a batch.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node
from onnx.helper import make_tensor_value_info as value

from ..arrays import Floats
from ..tagger.vocabulary import Tables

_FLOAT, _BYTE = TensorProto.FLOAT, TensorProto.UINT8
_LEVELS = 127
_WEIGHT_LEVELS = 63
"""Seven bits, since AVX2 adds pairs of products in sixteen and would otherwise saturate."""
_DEVIATIONS = 4.5
_DIRECTIONS = {"forward": "", "backward": "_reverse"}

Weights = dict[str, Floats]
Constants = dict[str, np.ndarray]


def input_range(tables: Tables) -> float:
    """Estimate how far from 0 all but the rarest numbers in a step's vector lie."""
    spreads = [table.var() for table in (tables.words, tables.riders, tables.pairs) if len(table)]
    return _DEVIATIONS * float(np.sqrt(sum(spreads)))


def student_graph(learnt: Weights, reach: float) -> onnx.ModelProto:
    """Build the graph from the student's state. Its inputs are clipped to `reach` around 0."""
    constants: Constants = {
        "zero": np.array(_LEVELS + 1, np.uint8),
        "unit": np.array(1 / _LEVELS, np.float32),
        "step_unit": np.array(reach / _LEVELS, np.float32),
        "heads": learnt["heads.weight"].T,
        "heads_bias": learnt["heads.bias"],
        "width": np.array([learnt["lstm.weight_hh_l0"].shape[1]]),
    }
    nodes = [
        node("QuantizeLinear", ["steps", "step_unit", "zero"], ["read0"]),
        node("Shape", ["steps"], ["sequences"], start=1, end=2),
        node("Concat", ["sequences", "width"], ["state_shape"], axis=0),
        node("ConstantOfShape", ["state_shape"], ["blank"]),
    ]
    for layer, scale in enumerate((reach, 1)):
        nodes += [_lstm_node(learnt, layer, direction, scale) for direction in _DIRECTIONS]
        both = [f"{direction}{layer}" for direction in _DIRECTIONS]
        nodes.append(node("Concat", both + ["read0"] * layer, [f"read{layer + 1}"], axis=2))
    mix = learnt["mix.weight"].copy()
    mix[:, -learnt["lstm.weight_ih_l0"].shape[1] :] *= reach
    nodes += [
        _byte_product("read2", mix, learnt["mix.bias"], "mix", constants),
        node("Relu", ["mix"], ["mixed"]),
        node("MatMul", ["mixed", "heads"], ["raw"]),
        node("Add", ["raw", "heads_bias"], ["logits"]),
    ]
    inputs = [_grid(name) for name in ("steps", *(f"keep_{each}" for each in _DIRECTIONS))]
    graph = helper.make_graph(nodes, "tagger", inputs, [_grid("logits")], _tensors(constants))
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=operators, ir_version=8)


def _lstm_node(learnt: Weights, layer: int, direction: str, scale: float) -> onnx.NodeProto:
    """Make the node that runs one LSTM over each sequence. Its state is reset where `keep` is 0."""
    name = f"l{layer}{_DIRECTIONS[direction]}"
    weights = np.hstack(
        [learnt[f"lstm.weight_ih_{name}"] * scale, learnt[f"lstm.weight_hh_{name}"]]
    )
    bias = learnt[f"lstm.bias_ih_{name}"] + learnt[f"lstm.bias_hh_{name}"]
    constants: Constants = {}
    nodes = [
        node("Mul", ["last_state", "keep"], ["kept_state"]),
        node("QuantizeLinear", ["kept_state", "unit", "zero"], ["kept_bytes"]),
        node("Concat", ["read", "kept_bytes"], ["seen"], axis=1),
        _byte_product("seen", weights, bias, "gates", constants),
        node("Split", ["gates"], ["raw_input", "raw_forget", "raw_news", "raw_output"], axis=1),
        *(node("Sigmoid", [f"raw_{gate}"], [gate]) for gate in ("input", "forget", "output")),
        node("Tanh", ["raw_news"], ["news"]),
        node("Mul", ["last_cell", "keep"], ["kept_cell"]),
        node("Mul", ["forget", "kept_cell"], ["old"]),
        node("Mul", ["input", "news"], ["new"]),
        node("Add", ["old", "new"], ["cell"]),
        node("Tanh", ["cell"], ["squashed"]),
        node("Mul", ["output", "squashed"], ["state"]),
        node("QuantizeLinear", ["state", "unit", "zero"], ["written"]),
    ]
    shape: list[str | int] = ["sequences", len(bias) // 4]
    inputs = [value(each, _FLOAT, shape) for each in ("last_state", "last_cell")]
    inputs += [value("read", _BYTE, None), value("keep", _FLOAT, None)]
    outputs = [value(each, _FLOAT, shape) for each in ("state", "cell")]
    outputs.append(value("written", _BYTE, shape))
    backward = int(direction == "backward")
    return node(
        "Scan",
        ["blank", "blank", f"read{layer}", f"keep_{direction}"],
        [f"state_{name}", f"cell_{name}", f"{direction}{layer}"],
        body=helper.make_graph(nodes, name, inputs, outputs, _tensors(constants)),
        num_scan_inputs=2,
        scan_input_directions=[backward] * 2,
        scan_output_directions=[backward],
    )


def _byte_product(
    source: str, weights: Floats, bias: Floats, name: str, constants: Constants
) -> onnx.NodeProto:
    """A dense layer over bytes that stand for -1 to 1. Its weights are added to `constants`."""
    scales = np.abs(weights).max(axis=1) / _WEIGHT_LEVELS + 1e-12
    levels = np.round(weights.T / scales).astype(np.int8)
    constants |= {f"{name}_levels": levels, f"{name}_scales": scales, f"{name}_bias": bias}
    inputs = [source, f"{name}_levels", "unit", f"{name}_scales", "zero", "", f"{name}_bias"]
    return node("MatMulIntegerToFloat", inputs, [name], domain="com.microsoft")


def _grid(name: str) -> onnx.ValueInfoProto:
    return value(name, _FLOAT, ["length", "sequences", None])


def _tensors(constants: Constants) -> list[TensorProto]:
    return [numpy_helper.from_array(array, name) for name, array in constants.items()]
