"""Score predicted spans against gold ones. Each argument has one item for each text."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct

from .gold import Gold
from .reading import POLARITIES, Span

_BINS = 10


class Marked(Protocol):
    """A span with a polarity. Gold spans of any other polarity, such as "conflict", are skipped."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def polarity(self) -> str: ...


class Predicted(Marked, Protocol):
    """A `Finding` or a mention."""

    @property
    def confidence(self) -> float: ...
    @property
    def implicit(self) -> bool: ...


class Paired(Protocol):
    @property
    def opinion(self) -> str | None: ...
    @property
    def sentence(self) -> Span: ...


class Mistake(Struct, frozen=True):
    text: int
    """The text's position among those scored."""
    start: int
    end: int
    confidence: float


class Confusion(Struct, frozen=True):
    gold: str
    predicted: str
    count: int
    examples: list[Mistake]
    """The most confident first."""


class Bin(Struct, frozen=True):
    count: int
    confidence: float
    accuracy: float


class PolarityScores(Struct, frozen=True):
    """Shares from 0 to 1; all are 0 when there is nothing to score."""

    count: int
    accuracy: float
    macro_f1: float
    calibration_error: float
    """The gap between confidence and accuracy, averaged over the bins by their size."""
    bins: list[Bin]
    confusions: list[Confusion]
    """The commonest first."""


class ExtractionScores(Struct, frozen=True):
    gold: int
    predicted: int
    precision: float
    recall: float
    f1: float


def score_polarity(
    gold: Sequence[Sequence[Marked]], predicted: Sequence[Sequence[Predicted]], examples: int = 3
) -> PolarityScores:
    """Score the polarities given to the gold spans themselves, in the same order."""
    pairs = [
        (text, truth, guess)
        for text, (truths, guesses) in enumerate(zip(gold, predicted, strict=True))
        for truth, guess in zip(truths, guesses, strict=True)
        if truth.polarity in POLARITIES
    ]
    table = Counter((truth.polarity, guess.polarity) for _, truth, guess in pairs)
    right = [truth.polarity == guess.polarity for _, truth, guess in pairs]
    bins = _bins([guess.confidence for _, _, guess in pairs], right)
    gap = sum(each.count * abs(each.confidence - each.accuracy) for each in bins)

    mistakes: dict[tuple[str, str], list[Mistake]] = {}
    for text, truth, guess in sorted(pairs, key=lambda pair: -pair[2].confidence):
        if truth.polarity != guess.polarity:
            mistake = Mistake(text, truth.start, truth.end, guess.confidence)
            mistakes.setdefault((truth.polarity, guess.polarity), []).append(mistake)
    confusions = [
        Confusion(*kind, len(found), found[:examples]) for kind, found in mistakes.items()
    ]
    return PolarityScores(
        count=len(pairs),
        accuracy=_share(sum(right), len(pairs)),
        macro_f1=_macro_f1(table),
        calibration_error=_share(gap, len(pairs)),
        bins=bins,
        confusions=sorted(confusions, key=lambda confusion: -confusion.count),
    )


def score_extraction(
    gold: Sequence[Sequence[Marked]], predicted: Sequence[Sequence[Predicted]]
) -> ExtractionScores:
    """Score explicit praise and complaints end to end. Each gold term can be matched only once.

    A hit overlaps a gold term and agrees with it in polarity. Neutral spans count on neither side.
    """
    hits = wanted = offered = 0
    for truths, guesses in zip(gold, predicted, strict=True):
        unmatched = [truth for truth in truths if _takes_a_side(truth)]
        wanted += len(unmatched)
        for guess in guesses:
            if _takes_a_side(guess) and not guess.implicit:
                offered += 1
                if matches := [truth for truth in unmatched if is_hit(truth, guess)]:
                    unmatched.remove(matches[0])
                    hits += 1
    return _extraction_scores(hits, wanted, offered)


def score_complaints(
    gold: Sequence[Sequence[Marked]], predicted: Sequence[Sequence[Marked]]
) -> ExtractionScores:
    """Score how well the clauses that hold a negative span match those labelled as complaints."""
    table = Counter(
        (
            clause.polarity in ("negative", "conflict"),
            any(g.polarity == "negative" and clause.start <= g.start < clause.end for g in guesses),
        )
        for clauses, guesses in zip(gold, predicted, strict=True)
        for clause in clauses
    )
    hits = table[True, True]
    return _extraction_scores(hits, hits + table[True, False], hits + table[False, True])


def score_pairing(gold: Sequence[Gold], predicted: Sequence[Sequence[Paired]]) -> ExtractionScores:
    """Score how often the opinion found for a gold term overlaps one that people tied to it."""
    hits = wanted = offered = 0
    for each, guesses in zip(gold, predicted, strict=True):
        if each.opinions is None:
            continue
        for term, guess in zip(each.terms, guesses, strict=True):
            truths = [o for o in each.opinions if o.term == each.text[term.start : term.end]]
            wanted += bool(truths)
            if guess.opinion:
                offered += 1
                start = each.text.find(guess.opinion, guess.sentence[0])
                hits += any(o.start < start + len(guess.opinion) and start < o.end for o in truths)
    return _extraction_scores(hits, wanted, offered)


def is_hit(truth: Marked, guess: Marked) -> bool:
    return truth.polarity == guess.polarity and truth.start < guess.end and guess.start < truth.end


def _extraction_scores(hits: int, wanted: int, offered: int) -> ExtractionScores:
    f1 = _share(2 * hits, wanted + offered)
    return ExtractionScores(wanted, offered, _share(hits, offered), _share(hits, wanted), f1)


def _takes_a_side(span: Marked) -> bool:
    return span.polarity in ("negative", "positive")


def _bins(confidences: list[float], right: list[bool]) -> list[Bin]:
    sure, correct = np.array(confidences), np.array(right)
    number = np.minimum(sure * _BINS, _BINS - 1).astype(int)
    members = (number == each for each in np.unique(number))
    return [Bin(int(at.sum()), float(sure[at].mean()), float(correct[at].mean())) for at in members]


def _macro_f1(table: Counter[tuple[str, str]]) -> float:
    """Average F1 over the classes that occur in the gold labels."""
    scores = [
        2 * table[name, name] / sum(count * pair.count(name) for pair, count in table.items())
        for name in sorted({truth for truth, _ in table})
    ]
    return _share(sum(scores), len(scores))


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
