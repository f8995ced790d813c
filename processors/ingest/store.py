"""Store a batch of reviews: replace their rows, update the totals, and add to the outbox.

All of it happens in the caller's transaction, so a consumer's position can be committed with it.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, select, update

from .. import corrections, outbox, reviews, syndication, times
from ..alerts import detection, revising
from ..corpora import Corpus, CorpusIndex, last_review_key
from ..database import word_index
from ..database.bulk import among, insert, select_among, upsert
from ..database.schema import (
    clause_vectors,
    deletions,
    review_contents,
    review_tags,
    stored_reviews,
)
from ..events import Field, Review, TaggedReview, deletion_event
from ..outbox import Entry, Kind
from ..reviews import StoredReview, encode_mentions
from ..syndication import Member
from .admit import Admission, Status, Submission, Version, admit
from .extract import EncodedExtraction, decode_extraction
from .published import Assignable, assign_live
from .verdicts import CountedReview, TotalsUpdate

EditedSpan = tuple[Field, int, int]
"""Where a mention was, before an edit put other words there."""
_MOST_EDITED_SPANS = 500
_review = stored_reviews.c
_SIGNED = select(_review.key, _review.signature, _review.is_copy)


class Ingested(NamedTuple):
    """The result of storing a batch."""

    admissions: list[Admission]
    """What became of each submission."""
    changed: list[TaggedReview]
    """The reviews that are new, edited or deleted."""


class ReviewRows(NamedTuple):
    """Everything that is written for one review."""

    stored: StoredReview
    version: Version
    extraction: bytes | None
    tokens: str
    edited_spans: Sequence[EditedSpan] = ()


class _Winner(NamedTuple):
    """The last admitted version of a review in a batch."""

    version: Version
    extracted: EncodedExtraction
    live: bool
    """Whether it came over HTTP or Kafka, and not from a file."""
    is_change: bool
    """Whether the batch changes the review, and so whether anyone needs to be told."""


def ingest(
    db: Connection, submissions: Sequence[Submission], extracted: Sequence[EncodedExtraction]
) -> Ingested:
    """Admit, assign and store a batch whose reviews have been through the tagger.

    `extracted` has the tagger's output for each submission, in the same order.
    """
    # 1. Admit. Of a review's versions in the batch, only the last one admitted is stored.
    admissions, earlier, were_deleted = admit(db, submissions)
    winners = _winners(submissions, admissions, extracted)
    earlier = {review_id: earlier[review_id] for review_id in winners if review_id in earlier}
    kept = {review_id: each for review_id, each in winners.items() if not each.version.deleted}

    # 2. Assign the tagger's findings to aspects.
    rows = _assigned(db, kept, earlier)
    current = [row.stored for row in rows]

    # 3. Replace the earlier versions' rows, and their share of the totals.
    totals = TotalsUpdate(db)
    vacated = _remove(db, list(earlier.values()), totals)
    add_rows(db, rows, totals, vacated)
    totals.write()

    # 4. Drop the markers of reviews that are put back, and leave one for each deletion.
    if restored := were_deleted & kept.keys():
        db.execute(delete(deletions).where(among(db, deletions.c.review_id, restored)))
    deletion_events = [
        _delete(db, winner.version, earlier.get(review_id))
        for review_id, winner in winners.items()
        if review_id not in kept
    ]

    # 5. Update the alerts that cite these reviews, and show the reviews to the detectors.
    revising.forget(db, [old for review_id, old in earlier.items() if review_id not in kept])
    revising.revise(db, [each for each in earlier if each in kept and kept[each].is_change])
    arrivals = [
        detection.Arrival(stored, earlier.get(review_id), winner.live)
        for stored, (review_id, winner) in zip(current, kept.items(), strict=True)
        # A review that is put back is no fresh complaint.
        if review_id not in were_deleted
    ]
    detection.observe(db, arrivals)

    # 6. Queue what has changed for Kafka and Redis.
    written = [*(stored.review for stored in current), *deletion_events]
    changed = [review for review in written if winners[review.review_id].is_change]
    outbox.add(db, _outbox_entries(changed, winners, [*earlier.values(), *current]))
    return Ingested(admissions, changed)


def add_rows(
    db: Connection, rows: Sequence[ReviewRows], totals: TotalsUpdate, vacated: Collection[int] = ()
) -> None:
    """Insert reviews that have no rows at present, and add them to the totals.

    `vacated` has the signatures of reviews that were just removed, since a syndicated copy of one
    of those may now be the original.
    """
    signed = {member.key: member for row in rows if (member := _member(row))}
    copies = _settle_copies(db, signed.values(), vacated, totals)
    # Each tuple is in the order of its table's columns in `database.schema`.
    narrow, contents, tags = [], [], []
    for stored, version, extraction, _, edited_spans in rows:
        key, corpus, sorted_at, review = stored
        is_copy = key in copies
        narrow.append(
            (
                *(key, review.review_id, corpus.key, review.product_id, review.user_id),
                *(review.rating, review.region, version.created_at, sorted_at),
                *(*version.revision, version.latest_update),
                *(signed[key].signature if key in signed else None, is_copy),
            )
        )
        updated_at = review.updated_at and times.to_micros(review.updated_at)
        contents.append(
            (
                *(key, review.product_name, updated_at, review.helpful_votes, review.model),
                *(review.title, review.text, _json(review.extra), _json(review.spans)),
                *(_json(edited_spans or None), extraction),
            )
        )
        tags.append(tags_row(key, review))
        about = review.product_id, version.created_at, review.rating, review.mentions
        totals.add(CountedReview(key, corpus, *about, is_copy))
    insert(db, stored_reviews, narrow)
    insert(db, review_contents, contents)
    insert(db, review_tags, tags)
    word_index.add(db, [(row.stored.key, row.tokens) for row in rows])


def tags_row(key: int, review: TaggedReview) -> tuple[Any, ...]:
    """Make a review's row of the `review_tags` table."""
    mentions = encode_mentions(review.mentions)
    return key, review.polarity, review.refined_rating, review.corrections, mentions


def mark_deleted(db: Connection, event: TaggedReview, version: Version) -> None:
    """Store the marker that keeps a deleted review's place among its versions."""
    about = event.review_id, event.category, event.language, version.created_at
    upsert(db, deletions, [(*about, *version.revision, version.latest_update, version.by_file)])


def edited_spans(db: Connection, review_keys: Sequence[int]) -> dict[int, list[EditedSpan]]:
    """Load the spans that held mentions before these reviews were edited, by review key."""
    content = review_contents.c
    query = select(content.review_key, content.edited_spans).where(
        among(db, content.review_key, review_keys), content.edited_spans.is_not(None)
    )
    rows = db.execute(query) if review_keys else ()
    return {key: msgspec.json.decode(spans, type=list[EditedSpan]) for key, spans in rows}


def derived_entries(corpus: Corpus, product_id: str | None, user_id: str | None) -> Iterator[Entry]:
    """Yield outbox entries for the corpus, product and profile that a review affects."""
    yield Entry(Kind.CORPUS, str(corpus.key))
    if product_id:
        yield Entry(Kind.PRODUCT, product_id)
    if user_id:
        yield Entry(Kind.PROFILE, user_id)


def _winners(
    submissions: Sequence[Submission],
    admissions: list[Admission],
    extracted: Sequence[EncodedExtraction],
) -> dict[str, _Winner]:
    """Pick the last admitted version of each review in a batch, by review id."""
    winners: dict[str, _Winner] = {}
    for submission, admission, found in zip(submissions, admissions, extracted, strict=True):
        if admission.version:
            review_id, live = submission.review.review_id, not submission.from_file
            is_change = admission.status is not Status.UNCHANGED
            is_change |= review_id in winners and winners[review_id].is_change
            winners[review_id] = _Winner(admission.version, found, live, is_change)
    return winners


def _assigned(
    db: Connection, kept: dict[str, _Winner], earlier: dict[str, StoredReview]
) -> list[ReviewRows]:
    """Give each review its corpus, its key and its tags, and return what is to be written.

    An edited review keeps its key, and with that its corrections.
    """
    index, last_key = CorpusIndex(db), last_review_key(db)
    found: dict[tuple[str, str, str | None], Corpus] = {}
    entries = []
    for review_id, winner in kept.items():
        review, extraction = winner.version.review, decode_extraction(winner.extracted.extraction)
        assert review
        if (names := (review.category, extraction.language, extraction.model)) not in found:
            found[names] = index.find_or_add(*names)
        key = earlier[review_id].key if review_id in earlier else (last_key := last_key + 1)
        entries.append(Assignable(key, found[names], review, extraction))
    old_keys = [stored.key for stored in earlier.values()]
    heirs = _inherit_corrections(db, entries, kept, earlier)
    tagged = assign_live(db, entries, corrections.of_reviews(db, [*old_keys, *heirs]))
    spans, rows = edited_spans(db, old_keys), []
    for (key, corpus, _, _), review, winner in zip(entries, tagged, kept.values(), strict=True):
        review.category, version = corpus.category, winner.version
        old = earlier.get(review.review_id)
        sorted_at = version.created_at or (old.sorted_at if old else version.revision.received_at)
        moved = _moved(old.review, review, spans.get(key, [])) if old else ()
        rows.append(
            ReviewRows(
                StoredReview(key, corpus, sorted_at, review), version, *winner.extracted, moved
            )
        )
    return rows


def _inherit_corrections(
    db: Connection, entries: list[Assignable], kept: dict[str, _Winner], earlier: Collection[str]
) -> list[int]:
    """Correct each new review that is a copy of a corrected one, and return their keys."""
    if not corrections.any_made(db):
        return []
    arrivals = [
        (key, signature, review)
        for (key, corpus, review, _), winner in zip(entries, kept.values(), strict=True)
        if review.review_id not in earlier
        if (signature := _signature(corpus, review, winner.version.created_at)) is not None
    ]
    return corrections.inherit(db, arrivals)


def _signature(corpus: Corpus, review: Review, created_at: int | None) -> int | None:
    return syndication.signature_of(
        corpus.key, review.user_id, review.rating, created_at, review.title, review.text
    )


def _moved(old: TaggedReview, new: Review, before: list[EditedSpan]) -> list[EditedSpan]:
    """Add to `before` the spans of the old mentions where an edit has put other words."""
    spans = [
        (each.field, each.start, each.end)
        for each in old.mentions
        if new.text_of(each.field)[each.start : each.end] != each.term
    ]
    return list(dict.fromkeys(before + spans))[-_MOST_EDITED_SPANS:]


def _member(row: ReviewRows) -> Member | None:
    """Describe a row for the search for syndicated copies, if it has a signature."""
    (key, corpus, _, review), created_at = row.stored, row.version.created_at
    signature = _signature(corpus, review, created_at)
    return None if signature is None else Member(key, signature, created_at, review.product_id)


def _settle_copies(
    db: Connection, arriving: Collection[Member], vacated: Collection[int], totals: TotalsUpdate
) -> set[int]:
    """Return the keys that are syndicated copies, and recount stored reviews that switch."""
    held = syndication.stored_members(db, {*vacated, *(each.signature for each in arriving)})
    copies = set(syndication.copies_among([*held, *arriving]))
    if changed := [each.key for each in held if each.is_copy != (each.key in copies)]:
        for stored in reviews.with_keys(db, changed):
            totals.remove(_counted(stored, stored.key not in copies))
            totals.add(_counted(stored, stored.key in copies))
        meant = update(stored_reviews).where(among(db, _review.key, changed))
        db.execute(meant.values(is_copy=~_review.is_copy))
    return copies


def _counted(stored: StoredReview, is_copy: bool) -> CountedReview:
    key, corpus, _, review = stored
    created_at = times.to_micros(review.created_at) if review.created_at else None
    about = review.product_id, created_at, review.rating, review.mentions
    return CountedReview(key, corpus, *about, is_copy)


def _remove(db: Connection, old: Sequence[StoredReview], totals: TotalsUpdate) -> set[int]:
    """Remove these reviews' rows, and return the signatures that they had."""
    if not old:
        return set()
    by_key = {stored.key: stored.review for stored in old}
    signed = select_among(db, _SIGNED, _review.key, by_key)
    copies = {row.key for row in signed if row.is_copy}
    for stored in old:
        totals.remove(_counted(stored, stored.key in copies))
    word_index.remove(db, by_key)
    for key_column in (
        stored_reviews.c.key,
        review_contents.c.review_key,
        review_tags.c.review_key,
        clause_vectors.c.review_key,
    ):
        db.execute(delete(key_column.table).where(among(db, key_column, by_key)))
    return {row.signature for row in signed if row.signature is not None}


def _delete(db: Connection, version: Version, old: StoredReview | None) -> TaggedReview:
    """Leave a marker, and withdraw the review's corrections so that they are unlearnt."""
    about = old.review if old else version.review
    assert about
    event = deletion_event(about.review_id, about.category, old.corpus.language if old else "und")
    mark_deleted(db, event, version)
    if old:
        for correction in corrections.of_review(db, old.key):
            corrections.withdraw(db, correction)
    return event


def _outbox_entries(
    changed: list[TaggedReview], winners: dict[str, _Winner], touched: list[StoredReview]
) -> Iterator[Entry]:
    """Yield the outbox entries for the changed reviews, and for what is derived from them."""
    for review in changed:
        origin = "live" if winners[review.review_id].live else "history"
        yield Entry(Kind.REVIEW, review.review_id, origin)
    for _, corpus, _, review in touched:
        if winners[review.review_id].is_change:
            yield from derived_entries(corpus, review.product_id, review.user_id)


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
