"""Turn labelled texts into what the teacher learns from: a chance for each word and output."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..languages import language_for
from ..tagger.gold import Gold, Label
from ..tagger.network import COLUMNS, CONTINUES, OPINION, POLARITY, SENTENCE, STANCE, TARGET, TERM
from ..tagger.reading import POLARITIES, Span
from ..text.segments import segment
from .labels import word_starts

_CHANCES = dict(zip(POLARITIES, np.eye(3), strict=True)) | {"conflict": np.array([0.5, 0, 0.5])}


class TeacherExample(NamedTuple):
    """One sentence. Words that are neither terms nor opinions have no chance of any polarity."""

    text: str
    starts: list[int]
    chances: Floats
    """NaN for the outputs that this sentence's labels do not speak of."""


def sentence_spans(texts: Sequence[str], language: str) -> Iterator[tuple[int, Span]]:
    """Yield each sentence's span, with the number of its text."""
    words = segment(texts, language_for(language).splitting)
    for first, stop in zip(words.bounds[:-1], words.bounds[1:], strict=True):
        yield int(words.text[first]), (int(words.start[first]), int(words.end[stop - 1]))


def teacher_examples(
    gold: Sequence[Gold], language: str, outputs: Collection[int]
) -> list[TeacherExample]:
    """Make an example of each sentence of some labelled texts.

    `outputs` says what the marked terms are: `TERM`, `TARGET`, both, or neither if there are none.
    """
    spans = sentence_spans([each.text for each in gold], language)
    return [_example(gold[at], span, language, outputs) for at, span in spans]


def _example(gold: Gold, sentence: Span, language: str, outputs: Collection[int]) -> TeacherExample:
    text = gold.text[slice(*sentence)]
    starts = word_starts(text, language)
    places = np.array(starts) + sentence[0]

    def words_of(label: Label) -> np.ndarray:
        return np.flatnonzero((places >= label.start) & (places < label.end))

    chances = np.zeros((len(starts), COLUMNS), np.float32)
    for opinion in gold.opinions or ():
        chances[words_of(opinion), OPINION] = 1
        chances[words_of(opinion), POLARITY] = _CHANCES[opinion.polarity]
    for term in gold.terms:
        words = words_of(term)
        chances[words, TERM], chances[words, TARGET] = 1, term.polarity != "neutral"
        chances[words[1:], CONTINUES] = 1
        chances[words, POLARITY] = _CHANCES[term.polarity]
    for clause in gold.clauses or ():
        chances[words_of(clause), STANCE] = _CHANCES[clause.polarity][[0, 2]] > 0
    negative, _, positive = chances[:, POLARITY].max(axis=0)
    chances[:, SENTENCE] = np.array([negative, positive]) / max(1, negative + positive)

    known = np.zeros(COLUMNS, np.bool_)
    known[[*outputs]] = True
    known[CONTINUES] = known[POLARITY] = known[SENTENCE] = bool(outputs)
    known[OPINION], known[STANCE] = gold.opinions is not None, gold.clauses is not None
    return TeacherExample(text, starts, np.where(known, chances, np.float32("nan")))
