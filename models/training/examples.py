"""Labelled sentences as flat arrays, split into words exactly as the tagger will split them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from ..arrays import Floats, Ints
from ..tagger.network import COLUMNS, CONTINUES, OPINION, POLARITY, SENTENCE, TARGET, TERM
from ..text.language import Language
from ..text.segments import segment

_TEACHER_WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True, slots=True)
class Labelled:
    """Texts, and the chances that the network should give each word, located by its start."""

    texts: list[str]
    starts: list[list[int]]
    chances: Floats


@dataclass(frozen=True, slots=True)
class Examples:
    """`form` indexes `forms`. Sentence `i` is words `bounds[i]` up to `bounds[i + 1]`."""

    forms: list[str]
    form: Ints
    case: Ints
    chances: Floats
    bounds: Ints

    def common_terms(self, count: int) -> list[str]:
        inside = np.append(self.chances[:, TERM] > 0.8, False)
        firsts = np.flatnonzero(inside & ~np.roll(inside, 1))
        stops = np.flatnonzero(~inside & np.roll(inside, 1))
        terms = Counter(
            " ".join(self.forms[form] for form in self.form[first:stop])
            for first, stop in zip(firsts, stops, strict=True)
            if stop - first <= 2
        )
        return [term for term, _ in terms.most_common(count)]


def read_teacher_labels(path: Path) -> Iterator[Labelled]:
    """Read a Parquet file of a teacher's percentages; docs/tagger.md gives its columns."""
    for batch in pq.ParquetFile(path).iter_batches(20_000):
        texts = batch["text"].to_pylist()
        starts = [[word.start() for word in _TEACHER_WORD.finditer(text)] for text in texts]
        given = {
            name: batch[name].flatten().to_numpy() / 100
            for name in batch.schema.names
            if name not in ("text", "source")
        }
        term = given["term_begin"] + given["term_inside"]
        target = given["target_begin"] + given["target_inside"]
        negative, positive = given["negative"], given["positive"]
        whole = given["sentence"].reshape(-1, 4)

        chances = np.empty((len(term), COLUMNS), np.float32)
        chances[:, TERM], chances[:, TARGET], chances[:, OPINION] = term, target, given["opinion"]
        inside = given["term_inside"] + given["target_inside"]
        chances[:, CONTINUES] = inside / (term + target + 1e-6)
        chances[:, POLARITY] = np.stack([negative, 1 - negative - positive, positive], axis=1)
        sentence = whole[:, [0, 2]] + whole[:, [3]] / 2  # "Mixed" is half of each.
        chances[:, SENTENCE] = np.repeat(sentence, list(map(len, starts)), axis=0)
        yield Labelled(texts, starts, chances.clip(0, 1))


def align(batch: Labelled, language: Language) -> Examples:
    """Give each of our words the label of the labelled word in which it starts."""
    words = segment(batch.texts, language)
    width = max(map(len, batch.texts)) + 1
    labelled_at = [text * width + at for text, row in enumerate(batch.starts) for at in row]
    source = np.searchsorted(labelled_at, words.text * width + words.start, "right") - 1
    return Examples(
        forms=[word.form for word in words.distinct],
        form=words.word,
        case=np.array([word.case for word in words.distinct])[words.word],
        chances=batch.chances[source],
        bounds=np.append(np.flatnonzero(np.diff(words.text, prepend=-1)), len(source)),
    )


def join(parts: Sequence[Examples]) -> Examples:
    forms = list(dict.fromkeys(form for part in parts for form in part.forms))
    number = {form: index for index, form in enumerate(forms)}
    lengths = np.concatenate([np.diff(part.bounds) for part in parts])
    return Examples(
        forms=forms,
        form=np.concatenate([np.array([number[f] for f in p.forms])[p.form] for p in parts]),
        case=np.concatenate([part.case for part in parts]),
        chances=np.concatenate([part.chances for part in parts]),
        bounds=np.append(0, lengths.cumsum()),
    )


def read_examples(path: Path, language: Language) -> Examples:
    return join([align(batch, language) for batch in read_teacher_labels(path)])
