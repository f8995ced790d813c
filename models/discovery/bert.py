"""A BERT network in NumPy, for an encoder whose makers' own weights should run without PyTorch."""

import json
from pathlib import Path

import numpy as np
from scipy.special import erf, softmax

from ..arrays import Floats, Ints


class Bert:
    """Weights are mapped rather than read, so only the embeddings in use take up memory."""

    def __init__(self, config_path: str, weights_path: str) -> None:
        config = json.loads(Path(config_path).read_bytes())
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._weights = _map_safetensors(weights_path)
        self.piece_vectors = self._weights["embeddings.word_embeddings.weight"]

    def __call__(self, ids: Ints) -> Floats:
        """From (texts, tokens), with no padding, to (texts, tokens, width)."""
        words, places, kinds = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        states = self._norm("embeddings", words[ids] + places[: ids.shape[1]] + kinds[0])
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states)
            states = self._add(f"{layer}.attention.output", attended, states)
            inner = self._dense(f"{layer}.intermediate.dense", states)
            states = self._add(f"{layer}.output", inner * (1 + erf(inner / 2**0.5)) / 2, states)
        return states

    def _attend(self, name: str, states: Floats) -> Floats:
        by_head = (*states.shape[:2], self._heads, -1)
        query, key, value = (
            self._dense(f"{name}.{part}", states).reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5, axis=-1)
        return np.asarray(shares @ value).swapaxes(1, 2).reshape(states.shape)

    def _add(self, name: str, rows: Floats, states: Floats) -> Floats:
        return self._norm(name, states + self._dense(f"{name}.dense", rows))

    def _dense(self, name: str, rows: Floats) -> Floats:
        flat = rows.reshape(-1, rows.shape[-1]) @ self._weights[f"{name}.weight"].T
        return (flat + self._weights[f"{name}.bias"]).reshape(*rows.shape[:-1], -1)

    def _norm(self, name: str, rows: Floats) -> Floats:
        centred = rows - rows.mean(axis=-1, keepdims=True)
        scaled: Floats = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * scale + shift


def _map_safetensors(path: str) -> dict[str, Floats]:
    """The file is a length, a JSON header of that length, and then the tensors."""
    raw = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    return {
        name: raw[start:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in json.loads(raw[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }
