"""The tagger's network in PyTorch, and its export to what the tagger loads."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from ..arrays import Floats
from ..tagger.card import NETWORK, VOCABULARY
from ..tagger.network import COLUMNS
from ..tagger.vocabulary import Tables, Vocabulary
from ..text.language import Case
from .recipe import Recipe
from .seeds import SEED_WIDTH, Seeds

_MIXED = 48
_ONNX_GATE_ORDER = [0, 3, 1, 2]


class Student(nn.Module):
    """Word vectors, two bidirectional LSTM layers, and a small dense layer for all the outputs."""

    def __init__(self, seeds: Seeds, recipe: Recipe) -> None:
        super().__init__()
        self._forms = seeds.forms
        self.words = nn.Parameter(torch.tensor(seeds.vectors))
        self.spellings = nn.Parameter(torch.randn(recipe.spelling_rows, SEED_WIDTH) * 0.1)
        self.cases = nn.Parameter(torch.zeros(len(Case), recipe.width))
        self.riders = nn.Parameter(torch.randn(seeds.light + 1, recipe.width) * 0.3)
        self.pairs = nn.Parameter(torch.zeros(recipe.pair_rows, recipe.width))
        self.narrow = nn.Linear(SEED_WIDTH, recipe.width, bias=False)
        self.dropout = nn.Dropout(recipe.dropout)
        self.lstm = nn.LSTM(recipe.width, recipe.hidden, num_layers=2, bidirectional=True)
        self.mix = nn.Linear(2 * recipe.hidden + recipe.width, _MIXED)
        self.heads = nn.Linear(_MIXED, 2 * COLUMNS)

    def matrices(self) -> list[nn.Parameter]:
        """The weights between layers, as against the tables, biases and outputs."""
        layers = [*self.lstm.parameters(), *self.mix.parameters()]
        return [weights for weights in layers if weights.ndim == 2]

    def spell(self, bags: Tensor) -> Tensor:
        return functional.embedding_bag(bags, self.spellings, mode="mean", padding_idx=0)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        words = self.words.index_select(0, batch["words"])
        vectors = self.narrow(words.index_copy(0, batch["unknown"], self.spell(batch["spellings"])))
        for name in ("cases", "riders", "pairs"):
            if name in batch:
                vectors = vectors + functional.embedding(batch[name], self.get_parameter(name))
        vectors = self.dropout(vectors)
        states, _ = self.lstm(PackedSequence(vectors, batch["widths"]))
        mixed = self.mix(torch.cat([self.dropout(states.data), vectors], dim=1)).relu()
        logits: Tensor = self.heads(mixed).view(-1, COLUMNS)
        return logits.index_select(0, batch["slots"])

    def export(self, folder: Path) -> None:
        narrowed = map(self.narrow, (self.words, self.spellings))
        tables = (t.numpy(force=True) for t in (*narrowed, self.cases, self.riders, self.pairs))
        Vocabulary(self._forms, Tables(*tables)).save(folder / VOCABULARY)
        onnx.save(self._graph(), folder / NETWORK)

    def _graph(self) -> onnx.ModelProto:
        learnt = {name: value.numpy(force=True) for name, value in self.state_dict().items()}
        constants = {"side_by_side": np.array([0, 0, -1])}
        node = helper.make_node
        nodes, read = [], "steps"
        for n in range(self.lstm.num_layers):
            constants |= {
                f"W{n}": _gates(learnt, f"weight_ih_l{n}"),
                f"R{n}": _gates(learnt, f"weight_hh_l{n}"),
                f"B{n}": np.hstack([_gates(learnt, f"bias_{of}_l{n}") for of in ("ih", "hh")]),
            }
            nodes += [
                node(
                    "LSTM",
                    [read, f"W{n}", f"R{n}", f"B{n}"],
                    [f"apart{n}"],
                    direction="bidirectional",
                    hidden_size=self.lstm.hidden_size,
                ),
                node("Transpose", [f"apart{n}"], [f"both{n}"], perm=[0, 2, 1, 3]),
                node("Reshape", [f"both{n}", "side_by_side"], [read := f"states{n}"]),
            ]
        for name in ("mix", "heads"):
            constants |= {name: learnt[f"{name}.weight"].T, f"{name}_bias": learnt[f"{name}.bias"]}
        nodes += [
            node("Concat", [read, "steps"], ["all"], axis=2),
            node("MatMul", ["all", "mix"], ["mix_product"]),
            node("Add", ["mix_product", "mix_bias"], ["mix_sum"]),
            node("Relu", ["mix_sum"], ["mixed"]),
            node("MatMul", ["mixed", "heads"], ["heads_product"]),
            node("Add", ["heads_product", "heads_bias"], ["logits"]),
        ]
        graph = helper.make_graph(
            nodes,
            "tagger",
            [_sentences("steps", self.narrow.out_features)],
            [_sentences("logits", 2 * COLUMNS)],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _gates(learnt: dict[str, Floats], name: str) -> Floats:
    both = np.stack([learnt[f"lstm.{name}"], learnt[f"lstm.{name}_reverse"]])
    return both.reshape(2, 4, -1)[:, _ONNX_GATE_ORDER].reshape(both.shape)


def _sentences(name: str, width: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["length", "sentences", width])
