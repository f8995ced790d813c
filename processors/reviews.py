"""Stored reviews: their encoding, and reading them back by id or through an index."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from .entries import id_in
from .events import TaggedReview
from .store.interface import Collection, Store, pages

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(TaggedReview).decode
encode_lines = msgspec.json.Encoder().encode_lines
decode_lines = msgspec.json.Decoder(TaggedReview).decode_lines


def load(store: Store, ids: Sequence[str]) -> list[TaggedReview]:
    """The reviews with these ids, in that order, less any that are unknown or deleted."""
    stored = (decode(value) for value in store.get(Collection.REVIEWS, ids) if value)
    return [review for review in stored if not review.deleted]


def at(store: Store, entries: Iterable[str]) -> list[TaggedReview]:
    """The reviews that these entries of an index stand for, each once."""
    return load(store, list(dict.fromkeys(map(id_in, entries))))


def listed(store: Store, index: str, *, newest_first: bool = False) -> Iterator[list[TaggedReview]]:
    """An index's reviews, a batch at a time."""
    for entries in pages(store, index, descending=newest_first):
        yield at(store, entries)


def newest(store: Store, index: str, limit: int) -> Iterator[TaggedReview]:
    for entries in pages(store, index, descending=True, limit=limit):
        yield from at(store, entries)
