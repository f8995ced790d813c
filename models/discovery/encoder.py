"""Sentence encoders: all-MiniLM-L6-v2 as ONNX, or any sentence-transformers model."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from ..arrays import Floats
from ..errors import UserError
from .options import DEFAULT_ENCODER

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 256
_BATCH_TOKENS = 512
_REMEMBERED = 30_000


def unit(vectors: Floats) -> Floats:
    """Scale rows to length one. Rows of zeros stay so."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class Encoder:
    """Turns words, phrases or sentences into unit vectors, and remembers the recent ones."""

    def __init__(self, encode: Callable[[list[str]], Floats]) -> None:
        self._encode = encode
        self._width = encode(["width"]).shape[1]
        self._known: dict[str, Floats] = {}

    def embed(self, phrases: Sequence[str]) -> Floats:
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._known]:
            self._known.update(zip(new, unit(self._encode(new)), strict=True))
        rows = [self._known[phrase] for phrase in phrases]
        return np.array(rows, np.float32).reshape(len(rows), self._width)


@lru_cache(maxsize=1)
def load_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """The default encoder, a folder laid out like it, or a sentence-transformers model."""
    if name == DEFAULT_ENCODER:
        return Encoder(_OnnxModel(*map(_fetch, _FILES)))
    paths = [Path(name, file) for file in _FILES]
    if all(path.is_file() for path in paths) and not Path(name, "modules.json").exists():
        return Encoder(_OnnxModel(*map(str, paths)))
    return Encoder(_sentence_transformer(name))


def _fetch(file: str) -> str:
    cached = try_to_load_from_cache(DEFAULT_ENCODER, file)
    if isinstance(cached, str):
        return cached
    try:
        return hf_hub_download(DEFAULT_ENCODER, file)
    except Exception as error:  # The hub raises its HTTP client's errors as well as its own.
        raise UserError(
            f"Could not download the encoder {DEFAULT_ENCODER} ({type(error).__name__}). "
            f"Go online once, or pass --encoder a folder that holds its {' and '.join(_FILES)}."
        ) from error


class _OnnxModel:
    """Mean pooling over a BERT network. A batch holds texts of one length, so none is padded."""

    def __init__(self, tokenizer_path: str, model_path: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_path)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])

    def __call__(self, texts: list[str]) -> Floats:
        pieces = [self._tokenizer.encode(text).ids for text in texts]
        by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(pieces):
            by_length.setdefault(len(ids), []).append(row)
        vectors: dict[int, Floats] = {}
        for length, rows in by_length.items():
            size = _BATCH_TOKENS // length
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                vectors.update(zip(batch, self._run([pieces[row] for row in batch]), strict=True))
        return np.stack([vectors[row] for row in range(len(texts))])

    def _run(self, pieces: list[list[int]]) -> Floats:
        ids = np.array(pieces, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(self._session.run(None, inputs)[0].mean(axis=1))


def _sentence_transformer(name: str) -> Callable[[list[str]], Floats]:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise UserError(
            f"The encoder {name!r} is not a folder with {' and '.join(_FILES)}, so it needs "
            "sentence-transformers. Run: pip install 'aspectstream[encoders]'."
        ) from None
    try:
        model = SentenceTransformer(name, device="cpu")
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load the encoder {name!r} ({type(error).__name__}). "
            "Name a sentence-transformers model or its folder."
        ) from error
    return lambda texts: np.asarray(model.encode(texts, show_progress_bar=False), np.float32)
