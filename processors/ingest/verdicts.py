"""Reduce a review's mentions to one verdict on each aspect, and keep the totals in step.

The totals are called the rollup. They are kept for each corpus, product and week.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from sqlalchemy import Connection, Table, delete

from ...models.arrays import Ints
from ...models.tagger.reading import Polarity
from .. import times
from ..corpora import Corpus
from ..database.bulk import Rows, among, insert, upsert
from ..database.schema import packed_verdicts, review_totals, stored_verdicts, verdict_totals
from ..events import Mention
from ..lexicons import aspects_of

K = TypeVar("K")
CORPUS, PRODUCT, WEEK = "corpus", "product", "week"
"""The grains of the rollup. A member is "", a product's id ("" for none), or a week's number."""
POLARITY_OF: dict[int, Polarity] = {1: "positive", 0: "neutral", -1: "negative"}
SIGN_OF = {polarity: sign for sign, polarity in POLARITY_OF.items()}
MICROSTARS = 1_000_000
_Group = tuple[int, str, str]
"""A corpus's key, a grain and a member."""
_pack = struct.Struct("<ibb").pack
_PACKED = np.dtype([("aspect_key", "<i4"), ("sign", "i1"), ("score", "i1")])


class Verdict(NamedTuple):
    """What one review says of one subject. It counts once, however often it repeats itself."""

    sign: int
    """It is 1, 0 or -1: the sign of the summed scores of the mentions that take a side."""
    score: int
    """The mentions' mean score, in hundredths."""
    mentions: int


def verdicts_on(mentions: Iterable[tuple[K, Mention]]) -> dict[K, Verdict]:
    """Combine pairs of a subject and a mention into one verdict on each subject."""
    sums: dict[K, tuple[float, float, int]] = {}
    for subject, mention in mentions:
        score = mention.score
        lean = 0.0 if mention.polarity == "neutral" else score
        if subject in sums:
            balance, total, count = sums[subject]
            sums[subject] = balance + lean, total + score, count + 1
        else:
            sums[subject] = lean, score, 1
    return {
        subject: Verdict((balance > 0) - (balance < 0), round(100 * total / count), count)
        for subject, (balance, total, count) in sums.items()
    }


def polarities_on(mentions: Iterable[tuple[K, Mention]]) -> dict[K, Polarity]:
    """Combine pairs of a subject and a mention into one polarity for each subject."""
    return {subject: POLARITY_OF[each.sign] for subject, each in verdicts_on(mentions).items()}


class Unpacked(NamedTuple):
    """Many reviews' verdicts as parallel arrays, with one position for each verdict."""

    review: Ints
    aspect: Ints
    sign: Ints
    score: Ints


def pack(verdicts: dict[int, Verdict]) -> str:
    """Encode a review's verdicts, given by aspect key, as hexadecimal text of six bytes each."""
    return b"".join([_pack(key, sign, score) for key, (sign, score, _) in verdicts.items()]).hex()


def unpack(packed: Sequence[str], aspect_keys: Sequence[int]) -> Unpacked:
    """Decode packed verdicts, keeping those on these aspects.

    The result identifies a review by its index in `packed`, and an aspect by its index in
    `aspect_keys`.
    """
    found = np.frombuffer(bytes.fromhex("".join(packed)), _PACKED)
    sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // (2 * _PACKED.itemsize)
    places = np.full(max(aspect_keys, default=0) + 2, -1)
    places[list(aspect_keys)] = np.arange(len(aspect_keys))
    aspect = places.take(found["aspect_key"], mode="clip")
    kept = np.flatnonzero(aspect >= 0)
    sign, score = (found[name][kept].astype(np.int64) for name in ("sign", "score"))
    return Unpacked(np.repeat(np.arange(len(packed)), sizes)[kept], aspect[kept], sign, score)


class CountedReview(NamedTuple):
    """What the totals need to know of a review."""

    key: int
    corpus: Corpus
    product_id: str | None
    created_at: int | None
    rating: float | None
    mentions: Sequence[Mention]
    is_copy: bool
    """A copy of a syndicated review counts for its product, but not for its corpus or week."""


class TotalsUpdate:
    """Gathers reviews that leave or join the totals, and then writes the difference."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._removed: list[int] = []
        self._added: dict[int, dict[int, Verdict]] = {}
        # Each list has the columns of `verdict_totals`: positive, neutral, negative and score.
        self._verdicts: dict[_Group, dict[int, list[int]]] = defaultdict(
            partial(defaultdict, [0, 0, 0, 0].copy)
        )
        # Each list has the columns of `review_totals`: reviews, rated, microstars,
        # explicit_mentions, placed_mentions and copies.
        self._reviews: dict[_Group, list[int]] = defaultdict([0, 0, 0, 0, 0, 0].copy)

    def remove(self, review: CountedReview) -> None:
        """Take a review out of the totals."""
        self._removed.append(review.key)
        self._count(review, -1)

    def add(self, review: CountedReview) -> None:
        """Put a review into the totals."""
        self._added[review.key] = self._count(review, 1)

    def write(self) -> None:
        """Replace the reviews' stored verdicts, and apply the net change to the totals."""
        db = self._db
        for table in (stored_verdicts, packed_verdicts) if self._removed else ():
            db.execute(delete(table).where(among(db, table.c.review_key, self._removed)))
        added = self._added.items()
        rows = [(key, aspect, *each) for key, own in added for aspect, each in own.items()]
        insert(db, stored_verdicts, rows)
        insert(db, packed_verdicts, [(key, pack(own)) for key, own in added])
        changes = [
            (*group, key, *sums)
            for group, own in sorted(self._verdicts.items())
            for key, sums in own.items()
            if any(sums)
        ]
        self._write_totals(verdict_totals, changes, ("positive", "neutral", "negative"))
        sizes = [(*group, *sums) for group, sums in sorted(self._reviews.items()) if any(sums)]
        self._write_totals(review_totals, sizes, ("reviews",))

    def _count(self, review: CountedReview, step: int) -> dict[int, Verdict]:
        """Add a review to the pending sums, or subtract it if `step` is -1. Return its verdicts."""
        aspects = aspects_of(self._db, review.corpus)
        keys, subjects, explicit, placed = aspects.keys, [], 0, 0
        for mention in review.mentions:
            explicit += not mention.implicit
            if aspect_id := mention.aspect_id:
                placed += not mention.implicit
                subjects.append((keys[aspect_id, None], mention))
                if mention.sub_aspect:
                    subjects.append((keys[aspect_id, mention.sub_aspect], mention))

        corpus = review.corpus.key
        whole, product = (corpus, CORPUS, ""), (corpus, PRODUCT, review.product_id or "")
        groups = [product] if review.is_copy else [whole, product]
        for group in (whole, product) if review.is_copy else ():
            self._reviews[group][5] += step
        for group in groups:
            sums = self._reviews[group]
            sums[0] += step
            if review.rating is not None:
                sums[1] += step
                sums[2] += step * round(review.rating * MICROSTARS)
            sums[3] += step * explicit
            sums[4] += step * placed
        if review.created_at and not review.is_copy:
            groups.append((corpus, WEEK, str(times.week_of(review.created_at))))
        verdicts = verdicts_on(subjects)
        totals = list(map(self._verdicts.__getitem__, groups))
        # Sub-aspects are shown only for a corpus as a whole.
        of_corpus = [] if review.is_copy else totals[:1]
        for key, (sign, score, _) in verdicts.items():
            for own in totals if aspects.by_key[key].sub_aspect is None else of_corpus:
                sums = own[key]
                sums[1 - sign] += step
                sums[3] += step * score
        return verdicts

    def _write_totals(self, table: Table, rows: Rows, counts: Sequence[str]) -> None:
        """Add the changes to a table, and drop the rows whose `counts` have all come to zero."""
        upsert(self._db, table, rows, add=True)
        lowered = defaultdict(set)
        first = len(table.primary_key)
        for row in rows if self._removed else ():
            if sum(row[first : first + len(counts)]) < 0:
                lowered[row[:2]].add(row[2])
        for (corpus_key, grain), members in lowered.items():
            meant = table.c.corpus_key == corpus_key, table.c.grain == grain
            empty = (table.c[name] == 0 for name in counts)
            touched = among(self._db, table.c.member, members)
            self._db.execute(delete(table).where(*meant, touched, *empty))
