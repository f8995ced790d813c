"""Sentence encoders: two that need no PyTorch, or any sentence-transformers model."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from ..arrays import Floats, Ints, unit
from ..errors import UserError
from .adapter import adapter_for
from .encoder_graphs import PIECE_VECTORS, adapt, quantise, read_onnx, read_safetensors
from .options import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from .word_pieces import WordPieces

_FILES = {
    DEFAULT_ENCODER: ("tokenizer.json", "onnx/model.onnx"),
    MULTILINGUAL_ENCODER: ("tokenizer.json", "config.json", "model.safetensors"),
}
# A repository's main branch can change under us, and with it every lexicon learnt afterwards.
_REVISIONS = {
    DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_MAX_TOKENS = 256
_BATCH_TOKENS = 512
_THREADS = 2
_REMEMBERED = 30_000


class Encoder:
    """Turns words, phrases or sentences into unit vectors, and remembers the recent ones."""

    def __init__(self, network: "_OnnxNetwork | _SentenceTransformer") -> None:
        self._encode = encode = network
        self.adapter = network.adapter
        self._width = encode(["width"]).shape[1]
        self._known: dict[str, Floats] = {}

    def embed(self, phrases: Sequence[str]) -> Floats:
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._known]:
            self._known.update(zip(new, unit(self._encode(new)), strict=True))
        rows = [self._known[phrase] for phrase in phrases]
        return np.array(rows, np.float32).reshape(len(rows), self._width)

    @cached_property
    def word_pieces(self) -> WordPieces:
        return WordPieces(self._encode.tokenizer, self._encode.piece_vectors)


def load_encoder(name: str = DEFAULT_ENCODER, adapted: bool = False) -> Encoder:
    """Load a standard encoder, a folder laid out like one, or a sentence-transformers model.

    With `adapted`, the default English encoder is fine-tuned to tell problems apart.
    """
    # The multilingual encoder has no adapter, and a second copy of it would take 600 MB.
    return _loaded(name, adapted and name != MULTILINGUAL_ENCODER)


@lru_cache(maxsize=3)
def _loaded(name: str, adapted: bool) -> Encoder:
    if name in _FILES:
        return Encoder(_OnnxNetwork([fetch_file(name, file) for file in _FILES[name]], adapted))
    for files in _FILES.values():
        paths = [Path(name, file) for file in files]
        if all(path.is_file() for path in paths) and not Path(name, "modules.json").exists():
            return Encoder(_OnnxNetwork(list(map(str, paths)), adapted))
    return Encoder(_SentenceTransformer(name))


def fetch_encoders() -> None:
    """Download both of our encoders into the cache, for a machine that will have no network."""
    for name, files in _FILES.items():
        for file in files:
            fetch_file(name, file)


def fetch_file(name: str, file: str) -> str:
    """Return the path of a standard encoder's file at its pinned revision. Fetch it if absent."""
    cached = try_to_load_from_cache(name, file, revision=_REVISIONS[name])
    if isinstance(cached, str):
        return cached
    try:
        return hf_hub_download(name, file, revision=_REVISIONS[name])
    except Exception as error:  # The hub raises its HTTP client's errors as well as its own.
        raise UserError(
            f"Could not download the encoder {name} ({type(error).__name__}). Go online once, "
            f"or pass --encoder a folder that holds its {', '.join(_FILES[name])}."
        ) from error


class _OnnxNetwork:
    """Runs an encoder with ONNX Runtime, and gives the mean of each text's token vectors."""

    def __init__(self, paths: list[str], adapted: bool) -> None:
        tokenizer_path, *model_paths = paths
        self.tokenizer = Tokenizer.from_file(tokenizer_path)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MAX_TOKENS)
        is_onnx = model_paths[0].endswith(".onnx")
        model, self.piece_vectors = (
            read_onnx(*model_paths) if is_onnx else read_safetensors(*model_paths)
        )
        self.adapter = adapter_for(self.piece_vectors) if adapted and is_onnx else None
        if self.adapter:
            adapt(model, self.adapter)
        quantise(model)
        onnxruntime.disable_telemetry_events()  # In case it was imported before its switch was set.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, texts: list[str]) -> Floats:
        pieces = [self.tokenizer.encode(text).ids for text in texts]
        # A batch holds texts of one length, so that none is padded.
        by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(pieces):
            by_length.setdefault(len(ids), []).append(row)
        batches = [
            rows[start : start + _BATCH_TOKENS // length]
            for length, rows in by_length.items()
            for start in range(0, len(rows), _BATCH_TOKENS // length)
        ]

        # Each batch keeps to one thread, so that the number of cores changes no result.
        with ThreadPoolExecutor(_THREADS) as pool:
            grids = (np.array([pieces[row] for row in batch], np.int64) for batch in batches)
            vectors = np.concatenate(list(pool.map(self._means, grids)))
        return vectors[np.argsort(np.concatenate(batches))]

    def _means(self, ids: Ints) -> Floats:
        known = {
            PIECE_VECTORS: self.piece_vectors[ids],
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return np.asarray(states.mean(axis=1))


class _SentenceTransformer:
    adapter = None

    def __init__(self, name: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise UserError(
                f"The encoder {name!r} is not a folder with an ONNX encoder, so it needs "
                "sentence-transformers. In a clone of aspectstream, run: pip install '.[encoders]'."
            ) from None
        try:
            self._model = SentenceTransformer(name, device="cpu")
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not load the encoder {name!r} ({type(error).__name__}). "
                "Name a sentence-transformers model or its folder."
            ) from error

    def __call__(self, texts: list[str]) -> Floats:
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    @property
    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_padding()
        return tokenizer

    @property
    def piece_vectors(self) -> Floats:
        transformer: Any = self._model[0]
        return np.asarray(transformer.auto_model.get_input_embeddings().weight.detach().float())
