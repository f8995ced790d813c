"""Decode the network's logits into findings, or score spans that the caller gives."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..languages import language_for
from ..text.segments import LONGEST_SENTENCE
from ..text.splitting import Role
from .analysis import Analysis, rounded, sigmoid
from .card import Card
from .network import OPINION, POLARITY, TARGET, TERM
from .pairing import Pairing, pair
from .phrases import Phrases, find_opinions, find_terms, phrases_at
from .reading import POLARITIES, Finding, Span
from .stance import Stances, stances

_LIKELY = 0.5
_CLEAR_OPINION = 0.5
"""The logit below which opinion words are likely a fragment, for which the clause stands in."""
_TEXT_APART = 1 << 40
"""More than any offset, so that a text's number and an offset in it sort as one number."""


class _Candidates(NamedTuple):
    """Candidate findings, as parallel arrays with an item for each."""

    first: Ints
    """With `last`, the words that it spans."""
    last: Ints
    opinion_first: Ints
    """With `opinion_last`, its opinion words; -1 if it has none."""
    opinion_last: Ints
    implicit: Bools
    chances: Floats
    """Of negative, neutral and positive."""
    product_like: Floats

    def only(self, kept: Bools | Ints) -> "_Candidates":
        columns: list[Any] = list(self)
        return _Candidates(*(each[kept] for each in columns))


def find(analysis: Analysis, card: Card) -> list[list[Finding]]:
    """Return each text's terms, and its praise and complaints that have none, in reading order."""
    terms, opinions = find_terms(analysis, card), find_opinions(analysis, card)
    pairing, stance = pair(analysis.words, terms, opinions, card), stances(analysis, card)
    firsts, lasts = _trimmed_clauses(analysis)
    explicit = _vetoed(_of_terms(terms, pairing, card), stance, card)
    lone = _of_opinions(opinions, stance, card).only(pairing.lone)
    lone = lone.only(np.abs(lone.chances[:, 2] - lone.chances[:, 0]) > 0)
    candidates = _joined(explicit, lone)
    candidates = _joined(candidates, _of_termless_clauses(candidates, stance, firsts, lasts))
    candidates = candidates.only(np.argsort(candidates.first, kind="stable"))
    clause, words = stance.clause[candidates.first], analysis.words
    starts = words.start[np.minimum(firsts[clause], candidates.first)].tolist()
    ends = words.end[np.maximum(lasts[clause], candidates.last)].tolist()
    findings = _describe(analysis, candidates, zip(starts, ends, strict=True))
    found = analysis.by_text(findings, candidates.first)
    if tidy := language_for(card.language).splitting.tidy_term:
        return [_tidied(each, text, tidy) for each, text in zip(found, analysis.texts, strict=True)]
    return found


def score_spans(
    analysis: Analysis, spans: Sequence[Sequence[Span]], card: Card
) -> list[list[Finding]]:
    """Return one finding for each span, in the order given."""
    phrases, has_words = phrases_over(analysis, spans)
    pairing = pair(analysis.words, phrases, find_opinions(analysis, card), card)
    described = iter(_describe(analysis, _of_terms(phrases, pairing, card), repeat(None)))
    scored = []
    for text, given, readable in zip(analysis.texts, spans, has_words, strict=True):
        findings = list(islice(described, len(given)) if readable else map(_wordless, given))
        for finding, (start, end) in zip(findings, given, strict=True):
            finding.start, finding.end, finding.term = start, end, text[start:end]
        scored.append(findings)
    return scored


def phrases_over(analysis: Analysis, spans: Sequence[Sequence[Span]]) -> tuple[Phrases, Bools]:
    """Find the words under each span. Also say which texts have any words, as the rest get none."""
    words = analysis.words
    bounds = np.searchsorted(words.text, np.arange(len(spans) + 1))
    has_words = np.diff(bounds) > 0
    given = [(at, *span) for at in np.flatnonzero(has_words).tolist() for span in spans[at]]
    text, start, end = np.array(given, np.int64).reshape(-1, 3).T
    origin, origins = text * _TEXT_APART, words.text * _TEXT_APART
    # A span that covers no word, such as one inside markup, is scored by its neighbour.
    first = np.searchsorted(origins + words.end, origin + start, "right")
    first = np.minimum(first, bounds[text + 1] - 1)
    last = np.searchsorted(origins + words.start, origin + end) - 1
    return phrases_at(first, last.clip(first, first + LONGEST_SENTENCE), analysis.logits), has_words


def polarity_chances(phrases: Phrases, card: Card) -> Floats:
    logits = phrases.logits[:, POLARITY] + np.array([0, card.neutral_bias, 0])
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / card.temperature)
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances


def _of_terms(terms: Phrases, pairing: Pairing, card: Card) -> _Candidates:
    term, target = sigmoid(terms.logits[:, [TERM, TARGET]]).T
    spans = terms.first, terms.last, pairing.first, pairing.last
    implicit = np.zeros(len(term), np.bool_)
    return _Candidates(
        *spans, implicit, polarity_chances(terms, card), np.maximum(target - term, 0)
    )


def _vetoed(terms: _Candidates, stance: Stances, card: Card) -> _Candidates:
    """Make a term neutral if its clause is unlikely to hold its polarity about this product."""
    side = terms.chances.argmax(axis=1)
    support = stance.chances[stance.clause[terms.first], side // 2]
    vetoed = (side != 1) & (support < card.veto_threshold)
    terms.chances[vetoed] = _sided(support[vetoed], side[vetoed] // 2)
    return terms


def _of_opinions(opinions: Phrases, stance: Stances, card: Card) -> _Candidates:
    """Make candidates of opinion phrases. One has a polarity only if its clause agrees with it."""
    own = polarity_chances(opinions, card)
    side = (own[:, 2] > own[:, 0]).astype(np.int64)
    support = stance.chances[stance.clause[opinions.first], side]
    is_clear = (opinions.logits[:, OPINION] > _CLEAR_OPINION) & (own.argmax(axis=1) == 2 * side)
    chances = _sided(support, side) * (is_clear & (support > _LIKELY))[:, None]
    return _implicit(opinions.first, opinions.last, opinions.first, opinions.last, chances)


def _of_termless_clauses(
    found: _Candidates, stance: Stances, firsts: Ints, lasts: Ints
) -> _Candidates:
    """Make candidates of clauses whose polarity no finding in them has: "it quit after a week"."""
    covered = np.zeros((len(stance.chances), 3), np.bool_)
    covered[stance.clause[found.first], found.chances.argmax(axis=1)] = True
    complains, praises = ((stance.chances > _LIKELY) & ~covered[:, ::2]).T
    praises &= stance.chances[:, 1] > stance.chances[:, 0]
    at = np.flatnonzero((complains | praises) & (firsts <= lasts))
    side = 1 - complains[at]
    none = np.full(len(at), -1)
    return _implicit(firsts[at], lasts[at], none, none, _sided(stance.chances[at, side], side))


def _implicit(
    first: Ints, last: Ints, opinion_first: Ints, opinion_last: Ints, chances: Floats
) -> _Candidates:
    implicit, unlike = np.ones(len(first), np.bool_), np.zeros(len(first), np.float32)
    return _Candidates(first, last, opinion_first, opinion_last, implicit, chances, unlike)


def _sided(chance: Floats, side: Ints) -> Floats:
    """Expand the chance of a complaint (side 0) or of praise (1) to three. The rest is neutral."""
    return np.stack([chance * (1 - side), 1 - chance, chance * side], axis=1)


def _joined(some: _Candidates, others: _Candidates) -> _Candidates:
    columns: list[Any] = [*zip(some, others, strict=True)]
    columns = list(map(np.concatenate, columns))
    return _Candidates(*columns)


def _trimmed_clauses(analysis: Analysis) -> tuple[Ints, Ints]:
    """Find each clause's first and last word, without "but", "and" or punctuation at its ends."""
    role, bounds = analysis.words.role, analysis.clause_bounds
    is_solid = (role <= Role.EMOTICON) & (role != Role.CONTRAST) & (role != Role.CONJUNCTION)
    place = np.arange(len(role))
    firsts = np.minimum.reduceat(np.where(is_solid, place, len(role)), bounds[:-1])
    return firsts, np.maximum.reduceat(np.where(is_solid, place, -1), bounds[:-1])


def _describe(
    analysis: Analysis, candidates: _Candidates, clauses: Iterable[Span | None]
) -> list[Finding]:
    words, chances = analysis.words, candidates.chances
    texts = [analysis.texts[at] for at in words.text[candidates.first].tolist()]
    starts, ends = words.start[candidates.first].tolist(), words.end[candidates.last].tolist()
    opinion_starts = words.start[candidates.opinion_first].tolist()
    opinion_ends = np.where(
        candidates.opinion_last < 0, 0, words.end[candidates.opinion_last]
    ).tolist()
    return list(
        map(
            Finding,
            starts,
            ends,
            _slices(texts, starts, ends),
            [opinion or None for opinion in _slices(texts, opinion_starts, opinion_ends)],
            candidates.implicit.tolist(),
            [POLARITIES[index] for index in chances.argmax(axis=1).tolist()],
            rounded(chances[:, 2] - chances[:, 0]),
            rounded(chances.max(axis=1)),
            rounded(candidates.product_like),
            [analysis.sentences[at] for at in words.sentence[candidates.first].tolist()],
            clauses,
        )
    )


def _slices(texts: list[str], starts: list[int], ends: list[int]) -> list[str]:
    return [text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)]


def _tidied(
    findings: list[Finding], text: str, tidy: Callable[[str, int, int], Span | None]
) -> list[Finding]:
    kept, reached = [], 0
    for finding in findings:
        if finding.implicit:
            kept.append(finding)
        elif (span := tidy(text, finding.start, finding.end)) and span[0] >= reached:
            finding.start, finding.end = span
            finding.term, reached = text[finding.start : finding.end], finding.end
            kept.append(finding)
    return sorted(kept, key=lambda finding: finding.start)


def _wordless(span: Span) -> Finding:
    return Finding(*span, "", None, False, "neutral", 0.0, 0.333, 0.0, span)
