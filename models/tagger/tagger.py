"""Tag texts: split them into words, run the network, and decode its outputs into findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import UserError
from ..languages import language_for
from ..text.clauses import clause_bounds
from ..text.replies import without_reply
from ..text.segments import segment
from .analysis import Analysis
from .card import BUNDLED, NETWORK, VOCABULARY, Card
from .findings import find, score_spans
from .network import Network
from .reading import Reading, Span
from .vocabulary import Vocabulary

_CHARACTERS_PER_PASS = 700_000  # Bounds memory, however many texts are given at once.


class Tagger:
    """One language's network with its vocabulary and settings."""

    def __init__(self, card: Card, vocabulary: Vocabulary, network: Network) -> None:
        self.card = card
        self._splitting = language_for(card.language).splitting
        self._vocabulary = vocabulary
        self._network = network

    @classmethod
    def load(cls, folder: Path = BUNDLED / "en") -> Self:
        card = Card.load(folder)
        try:
            return cls(card, Vocabulary.load(folder / VOCABULARY), Network(folder / NETWORK))
        except Exception as error:  # NumPy, zipfile and ONNX Runtime share no base class.
            raise UserError(
                f"The weights in {folder} are damaged ({type(error).__name__}). Copy them again."
            ) from error

    def read(
        self,
        texts: Sequence[str],
        spans: Sequence[Sequence[Span] | None] | None = None,
        priors: Sequence[float] = (),
    ) -> list[Reading]:
        """Find each text's praise and complaints or, where it has `spans`, score exactly those.

        A text's prior, from -1 to 1, is what its stars suggest. It settles doubtful clauses.

        >>> [reading] = Tagger.load().read(["Lovely fabric, but the zip broke."])
        >>> [(found.term, found.opinion, found.polarity) for found in reading.findings]
        [('fabric', 'Lovely', 'positive'), ('zip', 'broke', 'negative')]
        """
        readings: list[Reading] = []
        first = size = 0
        # A character of Chinese costs about as much as a word of English.
        most = _CHARACTERS_PER_PASS // (5 if self._splitting.syllabic else 1)
        for stop, text in enumerate(texts, 1):
            size += len(text) + 1
            if size >= most or stop == len(texts):
                part = slice(first, stop)
                readings += self._read(texts[part], spans[part] if spans else (), priors[part])
                first, size = stop, 0
        return readings

    def analyse(self, texts: Sequence[str], priors: Sequence[float] = ()) -> Analysis:
        """Split the texts and run the network. No setting of the card affects this part."""
        words = segment(texts, self._splitting)
        logits = self._network.logits(*self._vocabulary.encode(words))
        given = np.array(priors or [0] * len(texts), np.float32)
        return Analysis.of(texts, words, logits, clause_bounds(words, self._splitting), given)

    def _read(
        self,
        texts: Sequence[str],
        spans: Sequence[Sequence[Span] | None],
        priors: Sequence[float],
    ) -> list[Reading]:
        asked = spans or [None] * len(texts)
        own = [text if s else without_reply(text) for text, s in zip(texts, asked, strict=True)]
        analysis = self.analyse(own, priors)
        findings = find(analysis, self.card)
        if any(given is not None for given in spans):
            scored = score_spans(analysis, [given or () for given in spans], self.card)
            findings = [findings[at] if s is None else scored[at] for at, s in enumerate(spans)]
        return list(map(Reading, findings, analysis.sentences_by_text(), analysis.scores()))
