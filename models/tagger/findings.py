"""From the network's logits to findings: those that it sees itself, or those asked for."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..text.languages import rules_for
from ..text.segments import LONGEST_SENTENCE
from .analysis import Analysis, rounded, sigmoid
from .card import Card
from .network import POLARITY, TARGET, TERM
from .pairing import pair
from .phrases import Phrases, find_opinions, find_terms, phrases_at
from .reading import POLARITIES, Finding, Span

_TEXT_APART = 1 << 40
"""More than any offset, so that a text's number and an offset in it sort as one number."""


def find(analysis: Analysis, card: Card) -> list[list[Finding]]:
    """Each text's terms, and the opinions that no term took, in reading order."""
    terms, opinions = find_terms(analysis, card), find_opinions(analysis, card)
    pairing = pair(analysis.words, terms, opinions, card)
    lone = pairing.lone
    first = np.append(terms.first, opinions.first[lone])
    order = np.argsort(first, kind="stable")
    phrases = Phrases(
        first[order],
        np.append(terms.last, opinions.last[lone])[order],
        np.concatenate([terms.logits, opinions.logits[lone]])[order],
    )
    opinion_first = np.append(pairing.first, opinions.first[lone])[order]
    opinion_last = np.append(pairing.last, opinions.last[lone])[order]
    implicit = order >= len(terms.first)
    findings = _describe(analysis, phrases, opinion_first, opinion_last, implicit, card)
    found = analysis.by_text(findings, phrases.first)
    if tidy := rules_for(card.language).tidy_term:
        return [_tidied(each, text, tidy) for each, text in zip(found, analysis.texts, strict=True)]
    return found


def score_spans(
    analysis: Analysis, spans: Sequence[Sequence[Span]], card: Card
) -> list[list[Finding]]:
    """One finding for each span, in the order given."""
    phrases, has_words = phrases_over(analysis, spans)
    pairing = pair(analysis.words, phrases, find_opinions(analysis, card), card)
    explicit = np.zeros(len(phrases.first), np.bool_)
    described = iter(_describe(analysis, phrases, pairing.first, pairing.last, explicit, card))
    scored = []
    for text, given, readable in zip(analysis.texts, spans, has_words, strict=True):
        findings = list(islice(described, len(given)) if readable else map(_wordless, given))
        for finding, (start, end) in zip(findings, given, strict=True):
            finding.start, finding.end, finding.term = start, end, text[start:end]
        scored.append(findings)
    return scored


def phrases_over(analysis: Analysis, spans: Sequence[Sequence[Span]]) -> tuple[Phrases, Bools]:
    """The words under each span of the texts that have any words, and which texts those are."""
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


def _describe(
    analysis: Analysis,
    phrases: Phrases,
    opinion_first: Ints,
    opinion_last: Ints,
    implicit: Bools,
    card: Card,
) -> list[Finding]:
    words, chances = analysis.words, polarity_chances(phrases, card)
    term, target = sigmoid(phrases.logits[:, [TERM, TARGET]]).T
    texts = [analysis.texts[at] for at in words.text[phrases.first].tolist()]
    starts, ends = words.start[phrases.first].tolist(), words.end[phrases.last].tolist()
    opinion_starts = words.start[opinion_first].tolist()
    opinion_ends = np.where(opinion_last < 0, 0, words.end[opinion_last]).tolist()
    return list(
        map(
            Finding,
            starts,
            ends,
            _slices(texts, starts, ends),
            [opinion or None for opinion in _slices(texts, opinion_starts, opinion_ends)],
            implicit.tolist(),
            [POLARITIES[index] for index in chances.argmax(axis=1).tolist()],
            rounded(chances[:, 2] - chances[:, 0]),
            rounded(chances.max(axis=1)),
            rounded(np.maximum(target - term, 0)),
            [analysis.sentences[at] for at in words.sentence[phrases.first].tolist()],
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
