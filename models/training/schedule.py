"""What the teacher's and the student's training share: device, precision and learning rate."""

from collections.abc import Iterable

import torch

_WARM_UP = 0.02


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device) -> torch.autocast:
    """Multiply in bfloat16 where the hardware does so itself, which is over twice as fast."""
    is_native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def set_rates(optimisers: Iterable[torch.optim.Optimizer], progress: float) -> None:
    """Set each optimiser's learning rate, with a short linear warm-up and then linear decay."""
    for optimiser in optimisers:
        share = min(progress / _WARM_UP, 1 - progress)
        optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
