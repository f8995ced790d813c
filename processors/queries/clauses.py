"""The clauses that complain, or that praise, in one corpus's latest reviews, and their groups."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
from sqlalchemy import select

from ...models.iterables import in_lists
from ...models.problems.groups import Group, find_groups
from ...models.problems.terms import Terms
from ...models.problems.wording import Gist, is_specific
from ...models.tagger.reading import Finding, Polarity, Span
from .. import reviews
from ..database.bulk import select_among
from ..database.schema import review_contents, review_tags, stored_reviews
from ..encoding import Encoding, Keyed, digest_of
from ..events import Mention
from . import PROBLEMS_SAMPLE
from .selection import Selection

_METHOD = "4"
"""Change it whenever the same clauses would be grouped otherwise, so that none are reused."""
_MOST_CLAUSES, _MOST_OF_A_REVIEW = 80_000, 30
"""The first bounds the memory that grouping takes."""
_TERMS_FROM = 3000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
WRITTEN = (
    select(_review.key, _review.review_id, _review.rating, _content.title, _content.text)
    .add_columns(_tags.mentions)
    .join_from(stored_reviews, review_contents, _content.review_key == _review.key)
    .join(review_tags, _tags.review_key == _review.key)
)
_EXTRACTIONS = select(_content.review_key, _content.extraction)
_decode_groups = msgspec.msgpack.Decoder(list[Group]).decode


class Clause(NamedTuple):
    review_key: int
    review_id: str
    text: str
    sentence: str
    mentions: list[Mention]
    """Those within it that take its side."""

    @property
    def sureness(self) -> float:
        return max(abs(each.score) for each in self.mentions)


class Said(NamedTuple):
    """One side of what some reviews say."""

    ratings: dict[int, float | None]
    """Of every review that was read, by its key."""
    clauses: list[Clause]
    groups: list[Group]
    """Their rows are places in `clauses`."""


def said_in(
    selection: Selection,
    encoding: Encoding,
    side: Polarity,
    sample: int = PROBLEMS_SAMPLE,
    most_clauses: int = _MOST_CLAUSES,
) -> Said:
    """Read the latest `sample` reviews, or as many of them as give `most_clauses`.

    The answer does not depend on the order in which they were stored.
    """
    db, corpus = selection.db, selection.corpus
    read: dict[int, str] = {}
    ratings: dict[int, float | None] = {}
    clauses: list[Clause] = []
    for key, review_id, rating, *written in _latest(selection, sample):
        read[key], ratings[key] = review_id, rating
        clauses += islice(_clauses(key, review_id, side, *written), _MOST_OF_A_REVIEW)
        if len(clauses) >= most_clauses:
            break
    clauses.sort(key=lambda each: (crc32(each.review_id.encode()), each.review_id))

    def find() -> bytes:
        terms = Terms.of(_findings(selection, list(read)))
        return msgspec.msgpack.encode(_grouped(selection, encoding, clauses, terms))

    method = _METHOD, encoding.name_for(corpus.language), corpus.model or ""
    digest = digest_of(*method, *read.values(), *(f"{c.sureness} {c.text}" for c in clauses))
    groups = _decode_groups(encoding.groups(db, digest, find)) if clauses else []
    return Said(ratings, clauses, groups)


def _latest(selection: Selection, sample: int) -> Iterator[Any]:
    places = reviews.places_by_time(selection.db, selection.where(), sample)
    for page in in_lists([key for *_, key in places], 1000):
        rows = {row[0]: row for row in select_among(selection.db, WRITTEN, _review.key, page)}
        yield from map(rows.__getitem__, page)


def _clauses(
    key: int, review_id: str, side: Polarity, title: str, text: str, mentions: str
) -> Iterator[Clause]:
    if f'"{side}"' not in mentions:
        return
    within: dict[tuple[str, Span], list[Mention]] = {}
    for mention in reviews.decode_mentions(mentions):
        if mention.polarity == side:
            span = mention.clause or mention.sentence
            within.setdefault((mention.field, span), []).append(mention)
    for (field, span), own in within.items():
        written = title if field == "title" else text
        yield Clause(key, review_id, written[slice(*span)], written[slice(*own[0].sentence)], own)


def _findings(selection: Selection, keys: list[int]) -> Iterator[Finding]:
    from ..ingest.extract import decode_extraction  # It brings ONNX Runtime, which is slow to load.

    spread = keys[:: len(keys) // _TERMS_FROM + 1]
    stored = dict(map(tuple, select_among(selection.db, _EXTRACTIONS, _content.review_key, spread)))
    for extraction in filter(None, map(stored.get, spread)):
        for _, reading in decode_extraction(extraction).readings():
            yield from reading.findings


def _grouped(
    selection: Selection, encoding: Encoding, clauses: Sequence[Clause], terms: Terms
) -> list[Group]:
    language = selection.corpus.language
    all_gists = map(Gist(terms.product_names), (each.text for each in clauses))
    gists = {row: gist for row, gist in enumerate(all_gists) if is_specific(gist)}
    if not (rows := list(gists)):
        return []
    keyed = [Keyed(clauses[row].review_key, gist) for row, gist in gists.items()]
    vectors = encoding.vectors(selection.db, language, keyed)
    texts = [clauses[row].text for row in rows]
    sureness, embed = [clauses[row].sureness for row in rows], encoding.embedder(language)
    groups = find_groups(texts, list(gists.values()), vectors, sureness, terms, embed)
    for group in groups:
        group.rows, group.named_by = [rows[at] for at in group.rows], rows[group.named_by]
    return groups
