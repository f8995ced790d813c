"""The bounded sample of reviews that a lexicon is learnt from."""

import heapq
import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import log
from typing import Generic, TypeVar

from sqlalchemy import Connection, select

from ...models.discovery.corpus import Corpus as Texts
from ...models.iterables import in_lists
from .. import reviews
from ..corpora import Corpus
from ..database.bulk import among
from ..database.schema import review_contents, stored_reviews
from ..ingest.extract import decode_extraction
from ..syndication import counted_once

T = TypeVar("T")
SAMPLE_SIZE = 20_000
_LOOK_BACK = 3 * SAMPLE_SIZE
_HALF_LIFE = SAMPLE_SIZE // 2
"""In reviews: one that is this far behind the newest has half the weight."""
_READ_AT_ONCE = 5000
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_content = review_contents.c


class Sample(Generic[T]):
    """Keeps the reviews of highest priority, which a hash of their wording decides.

    So copies count once, and the same reviews give the same sample in any order.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[float, int]] = []
        self._items: dict[int, T] = {}

    def __len__(self) -> int:
        return len(self._heap)

    def offer(self, text: str | None, item: T, weight: float = 1.0) -> None:
        """Add an item for a review with this text, dropping the lowest priority if it is full."""
        wording = _letters(text or "")
        digest = int.from_bytes(blake2b(wording, digest_size=8).digest())
        if wording and digest not in self._items:
            # Efraimidis and Spirakis's key for weighted sampling without replacement.
            heapq.heappush(self._heap, (log((digest + 1) / 2**64) / weight, digest))
            self._items[digest] = item
            if len(self._heap) > SAMPLE_SIZE:
                del self._items[heapq.heappop(self._heap)[1]]

    def items(self) -> list[T]:
        """List the sampled items, in an order that does not depend on how they were offered."""
        return [self._items[digest] for _, digest in sorted(self._heap)]

    def split(self) -> tuple[list[T], list[T]]:
        """Return nine tenths to learn from and a tenth to hold out.

        A review never changes sides.
        """
        sides: tuple[list[T], list[T]] = ([], [])
        for _, digest in sorted(self._heap):
            sides[digest % 10 == 0].append(self._items[digest])
        return sides


def _letters(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(None, _ASCII_NOT_LETTERS).lower()
    return _NOT_LETTERS.sub("", text).casefold().encode()


def sample_stored(db: Connection, corpus: Corpus) -> Sample[int]:
    """Draw reviews' keys: evenly for a first lexicon, and after that favouring the newest."""
    is_first, sample = not corpus.lexicon_version, Sample[int]()
    for age, (key, text) in enumerate(_latest(db, corpus, None if is_first else _LOOK_BACK)):
        sample.offer(text, key, 1.0 if is_first else 0.5 ** (age / _HALF_LIFE))
    return sample


def sample_latest(db: Connection, chosen: Iterable[Corpus], share: int) -> Sample[int]:
    """Draw reviews' keys evenly from the latest `share` of each corpus."""
    sample = Sample[int]()
    for corpus in chosen:
        for key, text in _latest(db, corpus, share):
            sample.offer(text, key)
    return sample


def _latest(db: Connection, corpus: Corpus, limit: int | None) -> Iterator[tuple[int, str | None]]:
    """Yield the key and the text of each of a corpus's latest reviews, newest first."""
    own = [stored_reviews.c.corpus_key == corpus.key, counted_once()]
    keys = [key for *_, key in reviews.keys_by_time(db, own, limit)]
    query = select(_content.review_key, _content.title, _content.text)
    for some in in_lists(keys, _READ_AT_ONCE):
        rows = db.execute(query.where(among(db, _content.review_key, sorted(some))))
        texts = {key: text or title for key, title, text in rows.all()}
        yield from ((key, texts[key]) for key in some)


def stored_texts(db: Connection, language: str, keys: list[int]) -> Texts:
    """Load these reviews' titles and texts, with what the tagger found when they were stored."""
    query = select(_content.review_key, _content.title, _content.text, _content.extraction)
    query = query.where(among(db, _content.review_key, keys), _content.extraction.is_not(None))
    rows = {row.review_key: row for row in db.execute(query)}
    read = [
        (getattr(rows[key], field), reading)
        for key in keys
        if key in rows
        for field, reading in decode_extraction(rows[key].extraction).readings()
    ]
    return Texts([text for text, _ in read], [reading for _, reading in read], language)
