"""A teacher's labels, and the Parquet file that holds them.

docs/reference/training.md gives its columns.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..arrays import Floats
from ..errors import UserError
from ..languages import language_for
from ..tagger.network import (
    COLUMNS,
    CONTINUES,
    OPINION,
    POLARITY,
    SENTENCE,
    STANCE,
    TARGET,
    TERM,
)
from ..text.detection import script_language

GOLD_SOURCE = "gold-train"
"""The ending of the `source` of sentences that the teacher itself learnt from."""
_SPACED_WORD = re.compile(r"\w+|[^\w\s]")
_SYLLABIC_WORD = re.compile(r"[^\W\u3400-\u9fff\uac00-\ud7a3]+|\S")
_TERM_COLUMNS = (
    *("term_begin", "term_inside", "target_begin", "target_inside"),
    *("opinion", "negative", "positive", "sentence"),
)
_STANCE_COLUMNS = ("complaint", "praise")


@dataclass(frozen=True, slots=True)
class Labelled:
    """Texts, and the chances that the network should give each word, located by its start."""

    texts: list[str]
    sources: list[str]
    starts: list[list[int]]
    chances: Floats
    """NaN for the outputs that the teacher never learnt."""


def word_starts(text: str, language: str) -> list[int]:
    """Split a text as label files do. Their simple rule outlives changes to the tagger's."""
    pattern = _SYLLABIC_WORD if language_for(language).splitting.syllabic else _SPACED_WORD
    return [word.start() for word in pattern.finditer(text)]


def read_labels(path: Path, language: str, without: Sequence[str] = ()) -> Iterator[Labelled]:
    """Read all but the sources in `without`. Chinese and Korean may share a file."""
    other = {"zh": "ko", "ko": "zh"}.get(language)
    try:
        file = pq.ParquetFile(path)
    except (OSError, pa.ArrowException):
        file = None
    names = set(file.schema_arrow.names if file else ())
    if not file or not (names >= {*_TERM_COLUMNS} or names >= {*_STANCE_COLUMNS}):
        raise UserError(f"{path} holds no labels. Name a file from `aspectstream train label`.")
    for batch in file.iter_batches(20_000):
        batch = batch.filter([source not in without for source in batch["source"].to_pylist()])
        if other and len(batch):
            batch = batch.filter([script_language(t) != other for t in batch["text"].to_pylist()])
        if len(batch):
            yield _decode(batch, language)


def write_labels(batches: Iterable[Labelled], file: IO[bytes]) -> int:
    """Write a label file, and return the number of its sentences."""
    encoded = map(_encode, batches)
    if (first := next(encoded, None)) is None:
        raise UserError("There is no sentence to label. Name files that hold reviews with text.")
    count = 0
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        for batch in chain([first], encoded):
            writer.write(batch)
            count += len(batch)
    return count


def _decode(batch: pa.RecordBatch, language: str) -> Labelled:
    texts = batch["text"].to_pylist()
    starts = [word_starts(text, language) for text in texts]
    lengths = list(map(len, starts))
    names = [name for name in (*_TERM_COLUMNS, *_STANCE_COLUMNS) if name in batch.schema.names]
    given = {name: batch[name].flatten().to_numpy() / 100 for name in names}
    if len(given[names[0]]) != sum(lengths):
        raise UserError(f"The labels do not fit {language!r} words. Give the labels' language.")

    chances = np.full((sum(lengths), COLUMNS), np.nan, np.float32)
    if "opinion" in given:
        term = given["term_begin"] + given["term_inside"]
        target = given["target_begin"] + given["target_inside"]
        inside = given["term_inside"] + given["target_inside"]
        negative, positive = given["negative"], given["positive"]
        whole = given["sentence"].reshape(-1, 4)
        chances[:, TERM], chances[:, TARGET], chances[:, OPINION] = term, target, given["opinion"]
        chances[:, CONTINUES] = inside / (term + target + 1e-6)
        chances[:, POLARITY] = np.stack([negative, 1 - negative - positive, positive], axis=1)
        sentence = whole[:, [0, 2]] + whole[:, [3]] / 2  # "Mixed" is half of each.
        chances[:, SENTENCE] = np.repeat(sentence, lengths, axis=0)
    if "complaint" in given:
        chances[:, STANCE] = np.stack([given[name] for name in _STANCE_COLUMNS], axis=1)
    return Labelled(texts, batch["source"].to_pylist(), starts, chances.clip(0, 1))


def _encode(batch: Labelled) -> pa.RecordBatch:
    chances = batch.chances
    bounds = np.cumsum([0, *map(len, batch.starts)])
    columns = {"text": batch.texts, "source": batch.sources}

    def add(names: Sequence[str], by_word: Iterable[Floats]) -> None:
        for name, values in zip(names, by_word, strict=True):
            columns[name] = pa.ListArray.from_arrays(bounds, _percent(values))

    if not np.isnan(chances[0, TERM]):
        term, target, inside = chances[:, [TERM, TARGET, CONTINUES]].T
        negative, _, positive = chances[:, POLARITY].T
        spans = (term * (1 - inside), term * inside, target * (1 - inside), target * inside)
        add(_TERM_COLUMNS[:-1], (*spans, chances[:, OPINION], negative, positive))
        against, in_favour = chances[bounds[:-1], SENTENCE].T
        whole = np.stack([against, 1 - against - in_favour, in_favour, 0 * against], axis=1)
        columns["sentence"] = pa.FixedSizeListArray.from_arrays(_percent(whole).ravel(), 4)
    if not np.isnan(chances[0, STANCE]).any():
        add(_STANCE_COLUMNS, chances[:, STANCE].T)
    return pa.record_batch(columns)


def _percent(chances: Floats) -> np.ndarray:
    return np.asarray((chances.clip(0, 1) * 100).round(), np.uint8)
