"""A teacher's labels, and the Parquet file that holds them. docs/training.md gives its columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..arrays import Floats
from ..errors import UserError
from ..tagger.network import COLUMNS, CONTINUES, OPINION, POLARITY, SENTENCE, TARGET, TERM
from ..text.detection import script_language
from ..text.languages import rules_for

GOLD_SOURCE = "gold-train"
"""The ending of the `source` of sentences that the teacher itself learnt from."""
_SPACED_WORD = re.compile(r"\w+|[^\w\s]")
_SYLLABIC_WORD = re.compile(r"[^\W\u3400-\u9fff\uac00-\ud7a3]+|\S")
_BY_WORD = (
    *("term_begin", "term_inside", "target_begin", "target_inside"),
    *("opinion", "negative", "positive"),
)
_SCHEMA = pa.schema(
    {"text": pa.string(), "source": pa.string()}
    | dict.fromkeys(_BY_WORD, pa.list_(pa.uint8()))
    | {"sentence": pa.list_(pa.uint8(), 4)}
)


@dataclass(frozen=True, slots=True)
class Labelled:
    """Texts, and the chances that the network should give each word, located by its start."""

    texts: list[str]
    sources: list[str]
    starts: list[list[int]]
    chances: Floats


def word_starts(text: str, language: str) -> list[int]:
    """The file's own simple words, so that it outlives changes to the tagger's splitting."""
    pattern = _SYLLABIC_WORD if rules_for(language).syllabic else _SPACED_WORD
    return [word.start() for word in pattern.finditer(text)]


def read_labels(path: Path, language: str) -> Iterator[Labelled]:
    """One file may hold both Chinese and Korean; each takes its own rows."""
    other = {"zh": "ko", "ko": "zh"}.get(language)
    try:
        file = pq.ParquetFile(path)
    except (OSError, pa.ArrowException):
        file = None
    if file is None or not set(_SCHEMA.names) <= set(file.schema_arrow.names):
        raise UserError(f"{path} holds no labels. Name a file from `aspectstream train label`.")
    for batch in file.iter_batches(20_000):
        if other:
            batch = batch.filter([script_language(t) != other for t in batch["text"].to_pylist()])
        if len(batch):
            yield _decode(batch, language)


def write_labels(batches: Iterable[Labelled], file: IO[bytes]) -> int:
    """Returns the number of sentences."""
    count = 0
    with pq.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
        for batch in batches:
            writer.write(_encode(batch))
            count += len(batch.texts)
    return count


def _decode(batch: pa.RecordBatch, language: str) -> Labelled:
    texts = batch["text"].to_pylist()
    starts = [word_starts(text, language) for text in texts]
    given = {name: batch[name].flatten().to_numpy() / 100 for name in (*_BY_WORD, "sentence")}
    term = given["term_begin"] + given["term_inside"]
    if len(term) != sum(map(len, starts)):
        raise UserError(f"The labels do not fit {language!r} words. Give the labels' language.")
    target = given["target_begin"] + given["target_inside"]
    negative, positive = given["negative"], given["positive"]
    whole = given["sentence"].reshape(-1, 4)

    chances = np.empty((len(term), COLUMNS), np.float32)
    chances[:, TERM], chances[:, TARGET], chances[:, OPINION] = term, target, given["opinion"]
    chances[:, CONTINUES] = (given["term_inside"] + given["target_inside"]) / (term + target + 1e-6)
    chances[:, POLARITY] = np.stack([negative, 1 - negative - positive, positive], axis=1)
    sentence = whole[:, [0, 2]] + whole[:, [3]] / 2  # "Mixed" is half of each.
    chances[:, SENTENCE] = np.repeat(sentence, list(map(len, starts)), axis=0)
    return Labelled(texts, batch["source"].to_pylist(), starts, chances.clip(0, 1))


def _encode(batch: Labelled) -> pa.RecordBatch:
    chances = batch.chances
    bounds = np.cumsum([0, *map(len, batch.starts)])
    term, target, continues = chances[:, [TERM, TARGET, CONTINUES]].T
    negative, _, positive = chances[:, POLARITY].T
    spans = (term * (1 - continues), term * continues, target * (1 - continues), target * continues)
    by_word = map(_percent, (*spans, chances[:, OPINION], negative, positive))
    against, in_favour = chances[bounds[:-1], SENTENCE].T
    whole = np.stack([against, 1 - against - in_favour, in_favour, 0 * against], axis=1)
    columns = [
        batch.texts,
        batch.sources,
        *(pa.ListArray.from_arrays(bounds, column) for column in by_word),
        pa.FixedSizeListArray.from_arrays(_percent(whole).ravel(), 4),
    ]
    return pa.record_batch(columns, schema=_SCHEMA)


def _percent(chances: Floats) -> np.ndarray:
    return np.asarray((chances.clip(0, 1) * 100).round(), np.uint8)
