"""Texts in, findings out: segment, run the network, gather phrases, pair them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from ..arrays import Floats, Ints
from ..text.english import ENGLISH
from ..text.segments import Segments, segment
from .card import BUNDLED, NETWORK, VOCABULARY, Card
from .network import POLARITY, SENTENCE, TARGET, TERM, Network
from .pairing import pair
from .phrases import Phrases, find_opinions, find_terms, lean_toward_headings, phrases_at
from .reading import POLARITIES, Finding, Reading, Span
from .vocabulary import Vocabulary

LANGUAGES = {ENGLISH.code: ENGLISH}
_CHARACTERS_PER_PASS = 400_000  # Bounds memory, however many texts are given at once.


class Tagger:
    def __init__(self, card: Card, vocabulary: Vocabulary, network: Network) -> None:
        self.card = card
        self._language = LANGUAGES[card.language]
        self._vocabulary = vocabulary
        self._network = network

    @classmethod
    def load(cls, folder: Path = BUNDLED / "en") -> Self:
        card = Card.load(folder)
        return cls(card, Vocabulary.load(folder / VOCABULARY), Network(folder / NETWORK))

    def read(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span] | None] | None = None
    ) -> list[Reading]:
        """Find each text's terms and opinions or, where it has `spans`, score exactly those.

        >>> [reading] = Tagger.load().read(["Lovely fabric, but the zip broke."])
        >>> [(found.term, found.opinion, found.polarity) for found in reading.findings]
        [('fabric', 'Lovely', 'positive'), ('zip', 'broke', 'negative')]
        """
        readings: list[Reading] = []
        first = size = 0
        for stop, text in enumerate(texts, 1):
            size += len(text)
            if size >= _CHARACTERS_PER_PASS or stop == len(texts):
                readings += self._read(texts[first:stop], spans[first:stop] if spans else ())
                first, size = stop, 0
        return readings

    def _read(self, texts: Sequence[str], spans: Sequence[Sequence[Span] | None]) -> list[Reading]:
        words = segment(texts, self._language)
        vectors = self._vocabulary.vectors(words.distinct)
        logits = self._network.logits(vectors, words.word, words.bounds)
        lean_toward_headings(words, logits)
        terms = find_terms(words, logits, self.card.term_threshold)
        opinions = find_opinions(words, logits, self.card.opinion_threshold)

        readings = _sentence_readings(len(texts), words, logits)
        findings = self._findings(texts, words, terms, opinions)
        for text, finding in findings:
            readings[text].findings.append(finding)
        for text, given in enumerate(spans):
            if given is not None:
                readings[text].findings = self._score(texts, text, given, words, logits, opinions)
        return readings

    def _findings(
        self, texts: Sequence[str], words: Segments, terms: Phrases, opinions: Phrases
    ) -> list[tuple[int, Finding]]:
        """The terms and the opinions left over, in reading order, each with its text's number."""
        pairing = pair(words, terms, opinions)
        lone = pairing.lone
        first = np.append(terms.first, opinions.first[lone])
        order = np.argsort(first, kind="stable")
        phrases = Phrases(
            first[order],
            np.append(terms.last, opinions.last[lone])[order],
            np.concatenate([terms.logits, opinions.logits[lone]])[order],
        )
        findings = self._describe(
            texts,
            words,
            phrases,
            np.append(pairing.first, opinions.first[lone])[order],
            np.append(pairing.last, opinions.last[lone])[order],
            (order >= len(terms.first)).tolist(),
        )
        return list(zip(words.text[phrases.first].tolist(), findings, strict=True))

    def _score(
        self,
        texts: Sequence[str],
        text: int,
        spans: Sequence[Span],
        words: Segments,
        logits: Floats,
        opinions: Phrases,
    ) -> list[Finding]:
        low, high = np.searchsorted(words.text, [text, text + 1])
        if low == high or not spans:
            return [_wordless(texts[text], span) for span in spans]
        starts, ends = np.array(spans).T
        # A span that covers no word, such as one inside markup, is scored by its neighbour.
        first = np.minimum(low + np.searchsorted(words.end[low:high], starts, "right"), high - 1)
        last = np.maximum(low + np.searchsorted(words.start[low:high], ends) - 1, first)
        phrases = phrases_at(first, last, logits)
        pairing = pair(words, phrases, opinions)
        findings = self._describe(
            texts, words, phrases, pairing.first, pairing.last, [False] * len(spans)
        )
        for finding, (start, end) in zip(findings, spans, strict=True):
            finding.start, finding.end, finding.term = start, end, texts[text][start:end]
        return findings

    def _describe(
        self,
        texts: Sequence[str],
        words: Segments,
        phrases: Phrases,
        opinion_first: Ints,
        opinion_last: Ints,
        implicit: list[bool],
    ) -> list[Finding]:
        logits = phrases.logits.astype(np.float64)
        odds = np.exp(
            (logits[:, POLARITY] + (0, self.card.neutral_bias, 0)) / self.card.temperature
        )
        chances = odds / odds.sum(axis=1, keepdims=True)
        term, target = _sigmoid(phrases.logits[:, [TERM, TARGET]]).T
        sentence = words.sentence[phrases.first]

        sources = [texts[text] for text in words.text[phrases.first].tolist()]
        starts, ends = words.start[phrases.first].tolist(), words.end[phrases.last].tolist()
        opinion_ends = np.where(opinion_last < 0, 0, words.end[opinion_last]).tolist()
        opinion_slices = map(slice, words.start[opinion_first].tolist(), opinion_ends)
        return list(
            map(
                Finding,
                starts,
                ends,
                [text[start:end] for text, start, end in zip(sources, starts, ends, strict=True)],
                [text[at] or None for text, at in zip(sources, opinion_slices, strict=True)],
                implicit,
                [POLARITIES[index] for index in chances.argmax(axis=1).tolist()],
                _rounded(chances[:, 2] - chances[:, 0]),
                _rounded(chances.max(axis=1)),
                _rounded(np.maximum(target - term, 0)),
                _sentence_spans(words, sentence),
            )
        )


def _sentence_readings(count: int, words: Segments, logits: Floats) -> list[Reading]:
    sentences = phrases_at(words.bounds[:-1], words.bounds[1:] - 1, logits[:, SENTENCE])
    negative, positive = _sigmoid(sentences.logits).T
    owner = words.text[sentences.first]
    counts = np.bincount(owner, minlength=count)
    scores = _rounded(np.bincount(owner, positive - negative, count) / np.maximum(counts, 1))
    spans = _sentence_spans(words, np.arange(len(owner)))
    return [
        Reading([], spans[stop - size : stop], score)
        for stop, size, score in zip(counts.cumsum().tolist(), counts.tolist(), scores, strict=True)
    ]


def _sentence_spans(words: Segments, sentence: Ints) -> list[Span]:
    starts, ends = words.start[words.bounds[sentence]], words.end[words.bounds[sentence + 1] - 1]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _wordless(text: str, span: Span) -> Finding:
    start, end = span
    return Finding(start, end, text[start:end], None, False, "neutral", 0.0, 0.333, 0.0, span)


def _sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2


def _rounded(values: np.ndarray) -> list[float]:
    return (values.astype(np.float64).round(3) + 0.0).tolist()  # type: ignore[no-any-return]
