"""The tagger's network in PyTorch, and its export to what the tagger loads."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..tagger.card import NETWORK, VOCABULARY
from ..tagger.network import COLUMNS
from ..tagger.vocabulary import Tables, Vocabulary
from ..text.splitting import Case
from .embeddings import INITIAL_WIDTH, InitialEmbeddings
from .graph import input_range, student_graph
from .recipe import Recipe
from .schedule import half_precision

_MIXED = 64


class Student(nn.Module):
    """Word vectors, two bidirectional LSTM layers, and a small dense layer for all the outputs."""

    def __init__(self, initial: InitialEmbeddings, recipe: Recipe) -> None:
        super().__init__()
        self._forms = initial.forms
        # These never change, so what is learnt of them holds for the rarest words too.
        self.initial = nn.Buffer(torch.tensor(initial.vectors))
        self.words = nn.Parameter(torch.zeros(len(initial.forms), recipe.width))
        self.spellings = nn.Parameter(torch.randn(recipe.spelling_rows, recipe.width) * 0.1)
        self.cases = nn.Parameter(torch.zeros(len(Case), recipe.width))
        self.riders = nn.Parameter(torch.randn(initial.function_words + 1, recipe.width) * 0.3)
        self.pairs = nn.Parameter(torch.zeros(recipe.pair_rows, recipe.width))
        self.narrow = nn.Linear(INITIAL_WIDTH, recipe.width, bias=False)
        self.dropout = nn.Dropout(recipe.dropout)
        self.lstm = nn.LSTM(recipe.width, recipe.hidden, 2, batch_first=True, bidirectional=True)
        self.mix = nn.Linear(2 * recipe.hidden + recipe.width, _MIXED)
        self.heads = nn.Linear(_MIXED, 2 * COLUMNS)

    def matrices(self) -> list[nn.Parameter]:
        """Return the weights between layers, and not the tables, the biases or the outputs'."""
        layers = [*self.lstm.parameters(), *self.mix.parameters()]
        return [weights for weights in layers if weights.ndim == 2]

    def look_up(self, rows: Tensor) -> Tensor:
        vectors: Tensor = self.narrow(self.initial[rows]) + self.words.index_select(0, rows)
        return vectors

    def spell(self, bags: Tensor) -> Tensor:
        return functional.embedding_bag(bags, self.spellings, mode="mean", padding_idx=0)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        rows, places = torch.unique(batch["words"], return_inverse=True)
        words = self.look_up(rows).index_select(0, places)
        vectors = words.index_copy(0, batch["unknown"], self.spell(batch["spellings"]))
        for name in ("cases", "riders", "pairs"):
            if name in batch:
                vectors = vectors + functional.embedding(batch[name], self.get_parameter(name))
        vectors = self.dropout(vectors)
        shapes = batch["shapes"].tolist()
        blocks = vectors.split([count * length for count, length in shapes])
        with half_precision(vectors.device):
            read = [self.lstm(b.view(*s, -1))[0] for b, s in zip(blocks, shapes, strict=True)]
        states = torch.cat([block.flatten(0, 1) for block in read]).float()
        mixed = self.mix(torch.cat([self.dropout(states), vectors], dim=1)).relu()
        logits: Tensor = self.heads(mixed).view(-1, COLUMNS)
        return logits.index_select(0, batch["slots"])

    def export(self, folder: Path, columns: int) -> None:
        """Write the weights, with only the first `columns` outputs for each word."""
        words = self.look_up(torch.arange(len(self.words), device=self.words.device))
        rest = (self.spellings, self.cases, self.riders, self.pairs)
        tables = Tables(*(table.numpy(force=True) for table in (words, *rest)))
        Vocabulary(self._forms, tables).save(folder / VOCABULARY)
        learnt = {name: value.numpy(force=True) for name, value in self.state_dict().items()}
        kept = np.arange(2 * COLUMNS) % COLUMNS < columns
        learnt |= {name: learnt[name][kept] for name in ("heads.weight", "heads.bias")}
        onnx.save(student_graph(learnt, input_range(tables)), folder / NETWORK)
