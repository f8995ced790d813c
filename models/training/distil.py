"""Train the student on a teacher's soft labels."""

import logging
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..tagger.network import (
    CONTINUES,
    OPINION,
    POLARITY,
    SENTENCE,
    TARGET,
    TERM,
    equal_length_groups,
)
from ..tagger.vocabulary import Vocabulary, own_rows, spelling_rows
from .examples import Examples
from .noise import Noise
from .student import Student

log = logging.getLogger(__name__)
_WARM_UP = 0.03
_SPELLING_PAIRS = 2048


@dataclass(frozen=True, slots=True)
class Recipe:
    width: int = 64
    hidden: int = 64
    dropout: float = 0.1
    epochs: int = 30
    batch_words: int = 16_384
    learning_rate: float = 6e-3
    seed: int = 0


def distil(examples: Examples, seeds: Vocabulary, recipe: Recipe, folder: Path) -> None:
    """Write the weights to `folder` after each epoch. Run again to resume from the last one."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    student = Student(seeds.table, recipe.width, recipe.hidden, recipe.dropout).to(device)
    optimiser = torch.optim.AdamW(student.parameters(), betas=(0.9, 0.98), fused=True)
    checkpoint, done = folder / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        student.load_state_dict(saved["student"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["epochs"]

    noise = Noise(examples, seeds.forms, recipe.seed + done)
    rows = _rows(noise.spellings, seeds.forms).to(device)
    spelt, meant = (each.to(device) for each in _spelling_pairs(noise, seeds.forms))
    chances = torch.from_numpy(examples.chances).to(device)
    for epoch in range(done, recipe.epochs):
        *arrays, bounds = noise.draw()
        place, spelling, case = (torch.from_numpy(array).to(device) for array in arrays)
        groups = list(equal_length_groups(bounds, recipe.batch_words))
        groups = [group for group in groups if group.size * 16 > recipe.batch_words] or groups
        random.Random(epoch).shuffle(groups)
        batches = [torch.from_numpy(group).to(device) for group in groups]
        total = torch.zeros((), device=device)
        for step, batch in enumerate(batches):
            progress = (epoch + (step + 1) / len(batches)) / recipe.epochs
            rate = recipe.learning_rate * min(progress / _WARM_UP, 1 - progress)
            optimiser.param_groups[0]["lr"] = rate
            loss = _loss(student(rows[spelling[batch]], case[batch]), chances[place[batch]])
            total += loss.detach()
            # A word's spelling, typo or not, should lead near the word's own vector.
            pairs = torch.randint(len(spelt), (_SPELLING_PAIRS,), device=device)
            vectors = student.table.detach()[meant[pairs]]
            loss = loss + 0.1 * functional.mse_loss(student.embed(spelt[pairs]), vectors)
            optimiser.zero_grad()
            torch.autograd.backward(loss * batch.numel() / recipe.batch_words)
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            optimiser.step()
        log.info("Epoch %d of %d: loss %.4f", epoch + 1, recipe.epochs, total / len(batches))
        state = {"student": student.state_dict(), "optimiser": optimiser.state_dict()}
        torch.save({**state, "epochs": epoch + 1}, checkpoint)
        student.export(seeds.forms, folder)


def _loss(logits: Tensor, chances: Tensor) -> Tensor:
    binary = functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
    named = torch.maximum(chances[..., TERM], chances[..., TARGET])
    spans = binary[..., TERM] + binary[..., TARGET] + binary[..., OPINION]
    spans = spans + named * binary[..., CONTINUES]
    polarity = -(chances[..., POLARITY] * logits[..., POLARITY].log_softmax(-1)).sum(-1)
    weight = 0.15 + 4 * named + chances[..., OPINION]
    sentence = functional.binary_cross_entropy_with_logits(
        logits[..., SENTENCE].mean(0), chances[..., SENTENCE].mean(0)
    )
    return spans.mean() + (weight * polarity).mean() + 0.3 * sentence


def _rows(spellings: list[str], known: list[str]) -> Tensor:
    own = own_rows(known)
    bags = [[own[form]] if form in own else spelling_rows(form) for form in spellings]
    rows = np.zeros((len(bags), max(map(len, bags))), np.int64)
    for number, bag in enumerate(bags):
        rows[number, : len(bag)] = bag
    return torch.from_numpy(rows)


def _spelling_pairs(noise: Noise, known: list[str]) -> tuple[Tensor, Tensor]:
    own = own_rows(known)
    spellings, forms = zip(*noise.sample_typos(), strict=True)
    return _rows(list(spellings), []), torch.tensor([own[form] for form in forms])
