"""Train the student on a teacher's soft labels."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import AdamW, Muon, Optimizer

from ..tagger.network import COLUMNS, STANCE
from .batches import Batches
from .embeddings import InitialEmbeddings
from .examples import Examples
from .loss import tagging_loss
from .recipe import Recipe
from .schedule import best_device, set_rates
from .student import Student

_SPELLING_WEIGHT = 0.1


def distil(
    examples: Examples, initial: InitialEmbeddings, recipe: Recipe, folder: Path
) -> Iterator[float]:
    """Train a student and write it to `folder`. Yield the share done after each step."""
    device = best_device()
    torch.manual_seed(recipe.seed)
    student = Student(initial, recipe).to(device)
    optimisers = _optimisers(student, recipe)
    chances = torch.from_numpy(examples.chances).to(device)
    for step, drawn in enumerate(islice(Batches(examples, initial, recipe), recipe.steps), 1):
        batch = {name: torch.from_numpy(array).to(device) for name, array in drawn.items()}
        loss = tagging_loss(
            student(batch), chances[batch["places"]], batch["sentences"], batch["lengths"]
        )
        student.zero_grad()
        torch.autograd.backward(loss + _SPELLING_WEIGHT * _spelling_loss(student, batch))
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        set_rates(optimisers, step / (recipe.steps + 1))
        for optimiser in optimisers:
            optimiser.step()
        yield step / recipe.steps
    student.export(folder, COLUMNS if examples.has_stances.any() else STANCE.start)


def _optimisers(student: Student, recipe: Recipe) -> list[Optimizer]:
    matrices = student.matrices()
    others = [each for each in student.parameters() if each not in set(matrices)]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    return [
        Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw"),
        AdamW(others, rate, (0.9, 0.98), weight_decay=decay, fused=True),
    ]


def _spelling_loss(student: Student, batch: dict[str, Tensor]) -> Tensor:
    """Measure how far the vector of a word's spelling, with or without a typo, is from its own."""
    meant = student.look_up(batch["meant"]).detach()
    return functional.mse_loss(student.spell(batch["typos"]), meant)
