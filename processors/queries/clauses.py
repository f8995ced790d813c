"""Collect the clauses that complain, or that praise, in a corpus's reviews, and group them."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from sqlalchemy import select

from ...models.iterables import in_lists
from ...models.languages import language_for
from ...models.problems.groups import Group, find_groups
from ...models.problems.terms import Terms
from ...models.problems.wording import Gist, is_specific
from ...models.tagger.reading import Finding, Polarity, Span
from ...models.text.clauses import clause_bounds
from ...models.text.replies import without_reply
from ...models.text.segments import segment
from .. import reviews
from ..database.bulk import select_among
from ..database.schema import review_contents, review_tags, stored_reviews, whole_reviews
from ..encoding import Encoding, ReviewText, digest_of
from ..events import Mention
from . import PROBLEMS_SAMPLE
from .selection import Selection

_METHOD = "17"
"""This versions cached groupings. Change it whenever the same clauses would group otherwise."""
_MOST_CLAUSES = 80_000
"""This bounds the memory that grouping takes."""
_MOST_OF_A_REVIEW = 30
_FEW_COMPLAINTS = 4000
"""Among fewer complaints than this, those that the tagger missed are looked for too."""
_DOUBTFUL_STARS = 4
"""A review with up to this many stars may hold a complaint that the tagger missed."""
_MOST_DOUBTFUL = 600
"""How many of those reviews are searched."""
_MOST_UNTAGGED = 1500
"""How many of their clauses are added."""
_LONGEST_READ = 2000
_TERMS_FROM = 3000
"""The product's names and subjects are found in about this many reviews."""
_VAGUE_ABOVE = 0.6
"""A complaint is left out if it is at least this likely to name no specific problem."""
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
WRITTEN = (
    select(_review.key, _review.review_id, _review.rating, _content.title, _content.text)
    .add_columns(_tags.mentions)
    .select_from(whole_reviews)
)
_EXTRACTIONS = select(_content.review_key, _content.extraction)
_decode_groups = msgspec.msgpack.Decoder(list[Group]).decode


class Clause(NamedTuple):
    """One clause of a review, with the sentence that it is in."""

    review_key: int
    review_id: str
    text: str
    sentence: str
    mentions: list[Mention]
    """The mentions within it that take the side being collected."""

    @property
    def intensity(self) -> float:
        """The strength of its strongest mention. It is zero only if the tagger saw no side."""
        return max((max(abs(each.score), 0.01) for each in self.mentions), default=0)


class GroupedClauses(NamedTuple):
    """The complaints, or the praise, in some reviews, grouped by the point that they make."""

    ratings: dict[int, float | None]
    """The rating of every review that was read, by its key."""
    clauses: list[Clause]
    groups: list[Group]
    """Their rows are indexes into `clauses`."""


def grouped_clauses(
    selection: Selection,
    encoding: Encoding,
    side: Polarity,
    sample: int = PROBLEMS_SAMPLE,
    most_clauses: int = _MOST_CLAUSES,
    *,
    with_untagged: bool = True,
) -> GroupedClauses:
    """Collect and group the clauses of one polarity in a corpus's selected reviews.

    It reads the latest `sample` reviews, or as many of them as give `most_clauses`. The answer does
    not depend on the order in which they were stored. Among few complaints, `with_untagged` also
    looks for those that the tagger missed.
    """
    db, corpus = selection.db, selection.corpus
    read: dict[int, str] = {}
    ratings: dict[int, float | None] = {}
    clauses: list[Clause] = []
    doubtful = []
    for row in _latest(selection, sample):
        key, review_id, rating, *written = row
        if rating and rating <= _DOUBTFUL_STARS and len(clauses) < _FEW_COMPLAINTS:
            doubtful.append(row)
        read[key], ratings[key] = review_id, rating
        clauses += islice(_clauses(key, review_id, side, *written), _MOST_OF_A_REVIEW)
        if len(clauses) >= most_clauses:
            break
    if with_untagged and side == "negative" and 0 < len(clauses) < _FEW_COMPLAINTS:
        room = min(_FEW_COMPLAINTS - len(clauses), _MOST_UNTAGGED)
        clauses += islice(_untagged(doubtful, corpus.language), room)
    clauses.sort(key=lambda each: (crc32(each.review_id.encode()), each.review_id))

    def find() -> bytes:
        terms = Terms.of(_findings(selection, list(read)))
        return msgspec.msgpack.encode(_grouped(selection, encoding, side, clauses, terms))

    method = _METHOD, encoding.name_for(corpus.language), corpus.model or ""
    digest = digest_of(*method, *read.values(), *(f"{c.intensity} {c.text}" for c in clauses))
    groups = _decode_groups(encoding.groups(db, digest, find)) if clauses else []
    return GroupedClauses(ratings, clauses, groups)


def _latest(selection: Selection, sample: int) -> Iterator[Any]:
    places = reviews.keys_by_time(selection.db, selection.where(), sample)
    for page in in_lists([key for *_, key in places], 1000):
        rows = {row[0]: row for row in select_among(selection.db, WRITTEN, _review.key, page)}
        yield from map(rows.__getitem__, page)


def _clauses(
    key: int, review_id: str, side: Polarity, title: str, text: str, mentions: str
) -> Iterator[Clause]:
    """Yield the clauses of one stored review that have a mention of this polarity."""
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


def _untagged(rows: list[Any], language: str) -> Iterator[Clause]:
    """Yield the clauses in which the tagger saw no side, from the worst rated of these reviews."""
    rows = [row for row in sorted(rows, key=lambda row: row.rating) if row.text][:_MOST_DOUBTFUL]
    if not rows:
        return
    words = segment(
        [without_reply(row.text[:_LONGEST_READ]) for row in rows], language_for(language).splitting
    )
    bounds = clause_bounds(words, language_for(language).splitting)
    spans = words.text[bounds[:-1]], words.start[bounds[:-1]], words.end[bounds[1:] - 1]
    sided = [
        [
            m.start
            for m in reviews.decode_mentions(row.mentions)
            if m.field == "text" and m.polarity != "neutral"
        ]
        for row in rows
    ]
    for at, start, end in zip(*(each.tolist() for each in spans), strict=True):
        if not any(start <= each < end for each in sided[at]):
            clause = rows[at].text[start:end]
            yield Clause(rows[at].key, rows[at].review_id, clause, clause, [])


def _findings(selection: Selection, keys: list[int]) -> Iterator[Finding]:
    """Yield the tagger's stored findings for an even sample of these reviews."""
    from ..ingest.extract import decode_extraction  # It brings ONNX Runtime, which is slow to load.

    spread = keys[:: len(keys) // _TERMS_FROM + 1]
    stored = dict(map(tuple, select_among(selection.db, _EXTRACTIONS, _content.review_key, spread)))
    for extraction in filter(None, map(stored.get, spread)):
        for _, reading in decode_extraction(extraction).readings():
            yield from reading.findings


def _grouped(
    selection: Selection,
    encoding: Encoding,
    side: Polarity,
    clauses: Sequence[Clause],
    terms: Terms,
) -> list[Group]:
    """Embed the clauses that say something specific, and group them."""
    language = selection.corpus.language
    all_gists = map(Gist(terms.product_names), (each.text for each in clauses))
    gists = {row: gist for row, gist in enumerate(all_gists) if is_specific(gist)}
    if not gists:
        return []
    keyed = [ReviewText(clauses[row].review_key, gist) for row, gist in gists.items()]
    vectors = encoding.vectors(selection.db, language, keyed)
    adapter = encoding.load(language).adapter
    vagueness = adapter.vagueness(vectors) if adapter and side == "negative" else None
    kept = np.full(len(gists), True) if vagueness is None else vagueness < _VAGUE_ABOVE
    if not (rows := list(compress(gists, kept))):
        return []
    groups = find_groups(
        [clauses[row].text for row in rows],
        [gists[row] for row in rows],
        vectors[kept],
        [clauses[row].intensity for row in rows],
        None if vagueness is None else vagueness[kept],
        terms,
        encoding.embedder(language),
    )
    for group in groups:
        group.rows, group.named_by = [rows[at] for at in group.rows], rows[group.named_by]
    return groups
