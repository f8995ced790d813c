"""The tagger's network in PyTorch, and its export to what the tagger loads."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Floats
from ..tagger.network import COLUMNS
from ..tagger.vocabulary import SPELLING_ROWS, Vocabulary
from ..text.language import Case

_ONNX_GATE_ORDER = [0, 3, 1, 2]


class Student(nn.Module):
    """Word vectors, two bidirectional LSTM layers, and one linear layer for all the outputs."""

    def __init__(self, seeds: Floats, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        unseeded = torch.randn(SPELLING_ROWS + len(Case), seeds.shape[1]) * 0.1
        self.table = nn.Parameter(torch.cat([unseeded, torch.from_numpy(seeds)]))
        self.narrow = nn.Linear(seeds.shape[1], width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, hidden, num_layers=2, bidirectional=True)
        self.heads = nn.Linear(2 * hidden, COLUMNS)

    def embed(self, rows: Tensor) -> Tensor:
        """The mean of each word's rows. Row 0 doubles as padding."""
        bags = rows.flatten(0, -2)
        vectors = functional.embedding_bag(bags, self.table, mode="mean", padding_idx=0)
        return vectors.unflatten(0, rows.shape[:-1])

    def forward(self, rows: Tensor, case: Tensor) -> Tensor:
        cases = self.table[SPELLING_ROWS : SPELLING_ROWS + len(Case)]
        vectors = self.embed(rows) + functional.one_hot(case, len(Case)).float() @ cases
        states, _ = self.lstm(self.dropout(self.norm(self.narrow(vectors))))
        logits: Tensor = self.heads(states)
        return logits

    def export(self, forms: list[str], folder: Path) -> None:
        table = self.narrow(self.table).numpy(force=True)
        Vocabulary(forms, table).save(folder / "vocabulary.npz")
        onnx.save(self._graph(), folder / "network.onnx")

    def _graph(self) -> onnx.ModelProto:
        learnt = {name: value.numpy(force=True) for name, value in self.state_dict().items()}
        constants = {
            "scale": learnt["norm.weight"],
            "shift": learnt["norm.bias"],
            "heads": learnt["heads.weight"].T,
            "offsets": learnt["heads.bias"],
            "side_by_side": np.array([0, 0, -1]),
        }
        node = helper.make_node
        nodes = [node("LayerNormalization", ["words", "scale", "shift"], ["in0"])]
        for n in range(self.lstm.num_layers):
            constants |= {
                f"W{n}": _gates(learnt, f"weight_ih_l{n}"),
                f"R{n}": _gates(learnt, f"weight_hh_l{n}"),
                f"B{n}": np.hstack([_gates(learnt, f"bias_{of}_l{n}") for of in ("ih", "hh")]),
            }
            nodes += [
                node(
                    "LSTM",
                    [f"in{n}", f"W{n}", f"R{n}", f"B{n}"],
                    [f"out{n}"],
                    direction="bidirectional",
                    hidden_size=self.lstm.hidden_size,
                ),
                node("Transpose", [f"out{n}"], [f"both{n}"], perm=[0, 2, 1, 3]),
                node("Reshape", [f"both{n}", "side_by_side"], [f"in{n + 1}"]),
            ]
        nodes += [
            node("MatMul", [f"in{self.lstm.num_layers}", "heads"], ["raw"]),
            node("Add", ["raw", "offsets"], ["logits"]),
        ]
        graph = helper.make_graph(
            nodes,
            "tagger",
            [_sentences("words", self.narrow.out_features)],
            [_sentences("logits", COLUMNS)],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _gates(learnt: dict[str, Floats], name: str) -> Floats:
    both = np.stack([learnt[f"lstm.{name}"], learnt[f"lstm.{name}_reverse"]])
    return both.reshape(2, 4, -1)[:, _ONNX_GATE_ORDER].reshape(both.shape)


def _sentences(name: str, width: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["length", "sentences", width])
