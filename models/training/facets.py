"""Learn the seed facets from clauses labelled with the aspects that they speak of.

A word's weights are a function of its vector plus a part of its own, so a word that no labelled
clause holds gets weights too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..discovery.encoder import load_encoder
from ..lexicon.facets import TENTHS, FacetTable
from ..lexicon.forms import normal_words
from .schedule import set_rates

_FEWEST_PAIRS = 3
_EPOCHS, _BATCH = 10, 384
_HIDDEN = 256
_OWN_RATE = 1e-2
_WORD_DROPOUT = 0.1


class _Weights(nn.Module):
    def __init__(self, vectors: Tensor, pairs: int, facets: int) -> None:
        super().__init__()
        self.vectors = (vectors - vectors.mean(dim=0)) * 12
        self.general = nn.Sequential(
            nn.Dropout(0.15),
            nn.Linear(vectors.shape[1], _HIDDEN),
            nn.GELU(),
            nn.Linear(_HIDDEN, facets),
        )
        self.own = nn.Parameter(torch.zeros(len(vectors) + pairs, facets))
        self.bias = nn.Parameter(torch.full([facets], -4.0))

    def forward(self, rows: Tensor) -> Tensor:
        """Return these rows of weights. `rows` must be sorted, which puts words before pairs."""
        general = self.general(self.vectors[rows[rows < len(self.vectors)]])
        return self.own[rows] + functional.pad(general, (0, 0, 0, len(rows) - len(general)))


def learn_facets(
    clauses: Sequence[str], labels: Sequence[Sequence[str]], vocabulary: Iterable[str]
) -> FacetTable:
    """Train a facet for each label. `vocabulary` holds other words to weigh, in normal form."""
    words, pairs, bags = _features(list(map(normal_words, clauses)), vocabulary)
    names = sorted({name for own in labels for name in own})
    wanted = torch.tensor([[name in own for name in names] for own in labels]).float()
    torch.manual_seed(0)
    model = _Weights(torch.from_numpy(load_encoder().embed(words)), len(pairs), len(names))
    optimisers = [
        torch.optim.AdamW([*model.general.parameters(), model.bias], 3e-3),
        torch.optim.AdamW([model.own], _OWN_RATE, eps=1e-2, weight_decay=0.05, fused=True),
    ]
    batches = [
        part for _ in range(_EPOCHS) for part in torch.split(torch.randperm(len(bags)), _BATCH)
    ]
    for step, batch in enumerate(batches, 1):
        model.zero_grad()
        torch.autograd.backward(_loss(model, [bags[at] for at in batch], wanted[batch]))
        set_rates(optimisers, step / (len(batches) + 1))
        for optimiser in optimisers:
            optimiser.step()
    weights = torch.cat([model.eval()(torch.arange(len(model.own))), model.bias[None]])
    tenths = (weights * TENTHS).round().clamp(-127, 127).long()
    return FacetTable(names, words, np.array(pairs, np.int64), tenths.numpy())


def _features(
    clauses: list[list[str]], vocabulary: Iterable[str]
) -> tuple[list[str], list[int], list[Tensor]]:
    """The words and pairs that get weights, and the rows of those in each clause."""
    counts = Counter(word for clause in clauses for word in clause)
    words = sorted({*vocabulary, *(word for word, count in counts.items() if count > 1)})
    row = {word: number for number, word in enumerate(words)}
    paired = [
        [row[a] * len(words) + row[b] for a, b in pairwise(clause) if a in row and b in row]
        for clause in clauses
    ]
    seen = Counter(pair for own in paired for pair in own)
    pairs = sorted(pair for pair, count in seen.items() if count >= _FEWEST_PAIRS)
    pair_row = {pair: number for number, pair in enumerate(pairs, len(words))}
    bags = [
        [row[word] for word in clause if word in row] + [pair_row[p] for p in own if p in pair_row]
        for clause, own in zip(clauses, paired, strict=True)
    ]
    return words, pairs, [torch.tensor(bag, dtype=torch.int64) for bag in bags]


def _loss(model: _Weights, bags: list[Tensor], wanted: Tensor) -> Tensor:
    rows, places = torch.unique(torch.cat(bags), return_inverse=True)
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(dim=0)
    kept = (torch.rand(len(places)) > _WORD_DROPOUT).float()
    sums = functional.embedding_bag(
        places, model(rows), starts, mode="sum", per_sample_weights=kept
    )
    logits, shares = sums + model.bias, wanted / wanted.sum(dim=1, keepdim=True).clamp(min=1)
    alone = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
    return alone + functional.cross_entropy(logits, shares, reduction="sum")
