"""Fine-tune the English encoder so that clauses about one problem get similar vectors.

The loss is supervised contrastive learning. What is saved is a low-rank approximation of the change
to each dense layer, which is a twentieth of the size of the encoder.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from ..discovery.adapter import Adapter
from ..discovery.encoder import load_encoder
from .schedule import half_precision, set_rates

_BASE = "sentence-transformers/all-MiniLM-L6-v2"
"""The default encoder's weights, as PyTorch reads them."""
_EPOCHS, _BATCH, _PADDED_TOGETHER, _LONGEST = 3, 192, 32, 40
_RATE, _HEAD_RATE, _TEMPERATURE = 1.5e-4, 4.5e-3, 0.07
_OF_ONE_PROBLEM = 3
"""A batch is made of runs of this many clauses with one label."""
_RANK = 96


class Example(NamedTuple):
    gist: str
    problem: str | None
    """None if the clause names no specific problem."""


def learn_adapter(domains: Sequence[Sequence[Example]]) -> Adapter:
    """Train on each domain's examples in batches of their own, so that the negatives are hard."""
    torch.manual_seed(0)
    chance, network = random.Random(0), _Network()
    before = {name: layer.weight.detach().clone() for name, layer in network.dense_layers()}
    batches = [each for own in domains for _ in range(_EPOCHS) for each in _batches(own, chance)]
    chance.shuffle(batches)
    optimisers = [
        torch.optim.AdamW([each.weight for _, each in network.dense_layers()], _RATE, fused=True),
        torch.optim.AdamW(network.head.parameters(), _HEAD_RATE),
    ]
    for step, batch in enumerate(batches):
        set_rates(optimisers, (step + 1) / (len(batches) + 1))
        network.zero_grad()
        torch.autograd.backward(_loss(network, batch))
        nn.utils.clip_grad_norm_(network.bert.parameters(), 1)
        for optimiser in optimisers:
            optimiser.step()

    factors = {}
    with torch.no_grad():
        for name, layer in network.dense_layers():
            left, sizes, right = torch.svd_lowrank((layer.weight - before[name]).T, _RANK, niter=6)
            left, right = left * sizes.sqrt(), (right * sizes.sqrt()).T
            layer.weight.copy_(before[name] + (left @ right).T)
            factors[name] = left.numpy(), right.numpy()
        examples = [each for own in domains for each in own]
        vectors, _ = network([each.gist for each in examples])
    is_vague = [each.problem is None for each in examples]
    vagueness = LogisticRegression(C=10, max_iter=500).fit(vectors.numpy(), is_vague)
    return Adapter(factors, np.append(vagueness.coef_, vagueness.intercept_).astype(np.float32))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(_BASE)
        self.bert = AutoModel.from_pretrained(_BASE).eval().requires_grad_(False)
        for _, layer in self.dense_layers():
            layer.weight.requires_grad_(True)
        self.head = nn.Linear(self.bert.config.hidden_size, 1)
        nn.init.zeros_(self.head.weight)

    def dense_layers(self) -> list[tuple[str, nn.Linear]]:
        layers = self.bert.encoder.named_modules(prefix="encoder")
        return [(name, layer) for name, layer in layers if isinstance(layer, nn.Linear)]

    def forward(self, gists: list[str]) -> tuple[Tensor, Tensor]:
        """Return each gist's unit vector, and the logit that it names no specific problem."""
        pieces = self.tokenizer(gists, truncation=True, max_length=_LONGEST)["input_ids"]
        order = torch.tensor(list(map(len, pieces))).argsort(stable=True)
        sums, firsts = [], []
        for rows in torch.split(order, _PADDED_TOGETHER):
            ids = nn.utils.rnn.pad_sequence([torch.tensor(pieces[row]) for row in rows], True)
            with half_precision(ids.device):
                states = self.bert(ids, (ids > 0).long())[0].float()
            sums.append((states * (ids > 0)[..., None]).sum(dim=1))
            firsts.append(states[:, 0])
        back = order.argsort()
        return functional.normalize(torch.cat(sums)[back]), self.head(torch.cat(firsts)[back])[:, 0]


def _batches(examples: Sequence[Example], chance: random.Random) -> Iterator[list[Example]]:
    by_problem = defaultdict(list)
    for example in chance.sample(examples, len(examples)):
        by_problem[example.problem].append(example)
    del by_problem[None][::2]  # They are many, and have no positives to learn from.
    runs = [
        own[start : start + _OF_ONE_PROBLEM]
        for own in by_problem.values()
        for start in range(0, len(own), _OF_ONE_PROBLEM)
    ]
    chance.shuffle(runs)
    count = max(round(sum(map(len, runs)) / _BATCH), 1)
    for number in range(count):
        yield [example for run in runs[number::count] for example in run]


def _loss(network: _Network, batch: list[Example]) -> Tensor:
    gists, problems = [each.gist for each in batch], np.array([e.problem or "" for e in batch])
    vectors, logits = network(gists)
    is_vague, itself = torch.from_numpy(problems == ""), torch.eye(len(batch), dtype=torch.bool)
    same = torch.from_numpy(problems[:, None] == problems) & ~is_vague & ~itself
    chances = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself, -1e4).log_softmax(dim=1)
    paired = same.any(dim=1)
    loss = -((chances * same).sum(dim=1)[paired] / same.sum(dim=1)[paired]).mean()
    # Staying near the original vectors keeps what the encoder knows of problems that have no label.
    loss += 1 - (vectors * torch.from_numpy(load_encoder().embed(gists))).sum(dim=1).mean()
    if is_vague.any():
        loss += 2 * functional.binary_cross_entropy_with_logits(logits, is_vague.float())
    total: Tensor = loss
    return total
