"""The bounded sample of reviews that a lexicon is learnt from."""

import heapq
import re
from hashlib import blake2b
from math import log
from typing import NamedTuple

from ..events import Review, Shelf
from ..reviews import newest
from ..store.interface import Store, key

SAMPLE_SIZE = 20_000
_LOOK_BACK = 3 * SAMPLE_SIZE
_HALF_LIFE = SAMPLE_SIZE // 2
"""In reviews: one that is this far behind the newest has half the weight."""
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Draw(NamedTuple):
    priority: float
    digest: int
    texts: tuple[str, ...]


class Sample:
    """Keeps the reviews of highest priority, which a hash of their wording decides.

    So copies count once, and the same reviews give the same sample in any order.
    """

    def __init__(self, size: int = SAMPLE_SIZE) -> None:
        self._size = size
        self._heap: list[Draw] = []
        self._digests: set[int] = set()

    def __len__(self) -> int:
        return len(self._heap)

    def offer(self, review: Review, weight: float = 1.0) -> None:
        wording = _NOT_LETTERS.sub("", review.text or review.title or "").casefold()
        digest = int.from_bytes(blake2b(wording.encode(), digest_size=8).digest())
        if wording and digest not in self._digests:
            # Efraimidis and Spirakis's key for weighted sampling without replacement.
            priority = log((digest + 1) / 2**64) / weight
            texts = tuple(filter(None, (review.title, review.text)))
            heapq.heappush(self._heap, Draw(priority, digest, texts))
            self._digests.add(digest)
            self.shrink(self._size)

    def offer_stored(self, store: Store, shelf: Shelf) -> None:
        """Offer a shelf's latest reviews, favouring the newest."""
        for age, review in enumerate(newest(store, key("shelf", *shelf), _LOOK_BACK)):
            self.offer(review, 0.5 ** (age / _HALF_LIFE))

    def shrink(self, size: int) -> None:
        self._size = min(size, self._size)
        while len(self._heap) > self._size:
            self._digests.remove(heapq.heappop(self._heap).digest)

    def texts(self) -> list[str]:
        return [text for draw in sorted(self._heap) for text in draw.texts]

    def split(self) -> tuple[list[str], list[str]]:
        """Texts to learn from, and a tenth to hold out. A review is always on the same side."""
        sides: tuple[list[str], list[str]] = ([], [])
        for draw in sorted(self._heap):
            sides[draw.digest % 10 == 0].extend(draw.texts)
        return sides
