"""The adapter that fine-tunes the default English encoder to tell one problem from another."""

from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from ..arrays import Floats

_BUNDLED = Path(__file__).with_name("adapter-en.npz")
_BASE_CHECKSUM = 0xAE2F34FC
ADAPTER_NAME = "problems@1"
"""Stored vectors are kept under this name, so other weights need another."""


class Adapter(NamedTuple):
    factors: dict[str, tuple[Floats, Floats]]
    """For each dense layer by name, two matrices whose product is added to its weights."""
    vagueness_weights: Floats
    """A logistic model over a clause's vector, with its bias last."""

    def vagueness(self, vectors: Floats) -> Floats:
        """The chance that each complaint clause names no specific problem."""
        logits = vectors @ self.vagueness_weights[:-1] + self.vagueness_weights[-1]
        return np.asarray(1 / (1 + np.exp(-logits)), np.float32)

    def save(self, path: Path) -> None:
        """Write each factor as bytes, with a scale for each pair of them."""
        arrays = {"vagueness": self.vagueness_weights}
        for name, (left, right) in self.factors.items():
            steps = np.abs(left).max() / 127, np.abs(right).max() / 127
            arrays[f"{name}:left"] = np.rint(left / steps[0]).astype(np.int8)
            arrays[f"{name}:right"] = np.rint(right / steps[1]).astype(np.int8)
            arrays[f"{name}:scale"] = np.asarray(steps[0] * steps[1])
        np.savez(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            names = [key.removesuffix(":scale") for key in saved if key.endswith(":scale")]
            factors = {
                name: (saved[f"{name}:left"] * saved[f"{name}:scale"], saved[f"{name}:right"])
                for name in names
            }
            return cls(factors, saved["vagueness"])


def adapter_for(piece_vectors: Floats) -> Adapter | None:
    """Load the bundled adapter if these are the default encoder's embeddings."""
    return Adapter.load(_BUNDLED) if crc32(piece_vectors[:64].tobytes()) == _BASE_CHECKSUM else None
