"""Train the student on a teacher's soft labels."""

import os
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import AdamW, Muon, Optimizer
from torch.utils.data import DataLoader

from .batches import Batches
from .examples import Examples
from .loss import tagging_loss
from .recipe import Recipe
from .schedule import best_device, set_rates
from .seeds import Seeds
from .student import Student

_SPELLING_WEIGHT = 0.1


def distil(examples: Examples, seeds: Seeds, recipe: Recipe, folder: Path) -> Iterator[float]:
    """Yield the share done, after each step. At the end, the weights are in `folder`."""
    device = best_device()
    torch.manual_seed(recipe.seed)
    student = Student(seeds, recipe).to(device)
    optimisers = _optimisers(student, recipe)
    chances = torch.from_numpy(examples.chances).to(device)
    on_gpu = device.type == "cuda"
    loader: DataLoader[dict[str, Tensor]] = DataLoader(
        Batches(examples, seeds, recipe),  # type: ignore[arg-type]
        batch_size=None,
        sampler=range(recipe.steps),
        num_workers=min(4, os.cpu_count() or 1) * on_gpu,
        pin_memory=on_gpu,
    )
    for step, drawn in enumerate(loader, 1):
        batch = {name: array.to(device, non_blocking=True) for name, array in drawn.items()}
        batch["widths"] = drawn["widths"].cpu()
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
    student.export(folder)


def _optimisers(student: Student, recipe: Recipe) -> list[Optimizer]:
    matrices = student.matrices()
    others = [each for each in student.parameters() if each not in set(matrices)]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    return [
        Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw"),
        AdamW(others, rate, (0.9, 0.98), weight_decay=decay, fused=True),
    ]


def _spelling_loss(student: Student, batch: dict[str, Tensor]) -> Tensor:
    """A word's spelling, typo or not, should lead near the word's own vector."""
    return functional.mse_loss(
        student.spell(batch["typos"]), student.words.detach()[batch["meant"]]
    )
