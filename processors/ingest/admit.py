"""Decide whether each arriving version of a review counts. Every way in uses these rules.

1. An erased user's review never counts.
2. A version whose `updated_at` is earlier than one seen before is stale. A later one counts.
3. Otherwise the version that arrived later counts, be it an edit, a deletion or a review put back.
4. A file is a snapshot of unknown age. So it does not put back what was deleted live, and its row
   does not replace a stored review that is plainly another one.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, null, select

from .. import corpora, reviews, times
from ..corpora import folded
from ..database.bulk import among
from ..database.schema import deletions, stored_reviews
from ..decoding.limits import MAX_CATEGORIES, abbreviated
from ..events import Review
from ..reviews import StoredReview
from .erased import erased_among


class Revision(NamedTuple):
    """A version's place in the order of arrival. A greater revision arrived later."""

    received_at: int
    """When its file was first imported, or when it reached the broker or the server."""
    position: int
    """Its row in the file, or its offset in the Kafka partition."""


class Submission(Struct, gc=False):
    """One incoming version of a review, with how and when it arrived."""

    review: Review
    revision: Revision | None = None
    """It is None if the review is arriving now, and so is later than whatever is stored."""
    from_file: bool = False
    """A file's rows are history: they take no date of arrival, and call no webhook."""
    ids_confirmed: bool = False
    """The user has said that the file's ids are those of the stored reviews."""
    sent_at: int | None = None
    """Its Kafka timestamp, which dates a new review that has no date."""


class Status(StrEnum):
    """What became of a submission."""

    NEW = "new"
    EDITED = "edited"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    """The review is stored already, with the same content."""
    STALE = "stale"
    """A later version is stored."""
    WITHHELD = "withheld"
    """The review was deleted or its user erased, and this submission does not put it back."""
    REJECTED = "rejected"


class Version(Struct, gc=False):
    """The dates that admission compares for one version of a review, or for its deletion."""

    revision: Revision
    latest_update: int | None
    """The latest `updated_at` that any of its versions has stated."""
    created_at: int | None
    deleted: bool
    by_file: bool | None
    """Whether a file deleted it."""
    review: Review | None = None
    """It is None for a stored version whose content did not need to be loaded."""


class Admission(Struct, gc=False):
    """The decision on one submission."""

    status: Status
    reason: str | None = None
    """Why the submission was ignored or rejected."""
    version: Version | None = None
    """What is to be stored, if anything."""


class Admitted(NamedTuple):
    """The decisions on a batch, in its order, with what was stored before it."""

    admissions: list[Admission]
    stored: dict[str, StoredReview]
    """The stored reviews that the batch may replace."""
    deleted: set[str]
    """The ids in the batch that have a deletion's marker."""


ERASED_UPDATE_TIME = 1 << 62
"""The `latest_update` of an erased user's deleted reviews. No later update can pass it."""
_ERASED = Admission(
    Status.WITHHELD, "its user was erased, and their reviews are never stored again"
)
_STILL_DELETED = Admission(
    Status.WITHHELD, "this review was deleted; a later updated_at brings it back"
)
_STALE = Admission(
    Status.STALE, "a later version is stored; send a later updated_at, or none, to replace it"
)
_UNCHANGED = Admission(Status.UNCHANGED)
_CONTENT = [name for name in Review.__struct_fields__ if name not in ("category", "language")]
_review, _deletion = stored_reviews.c, deletions.c


def admit(db: Connection, submissions: Sequence[Submission]) -> Admitted:
    """Compare each submission with what is stored, and with those before it in the batch."""
    versions = _versions(db, {each.review.review_id for each in submissions})
    deleted = {review_id for review_id, version in versions.items() if version.deleted}
    differing = {
        each.review.review_id
        for each in submissions
        if (held := versions.get(each.review.review_id)) and not _is_same_row(each, held)
    }
    stored = reviews.with_ids(db, differing - deleted)
    for review_id, found in stored.items():
        versions[review_id].review = found.review
    erased = erased_among(db, (each.review.user_id for each in submissions))
    categories, now, admissions = _CategoryLimit(db), times.now(), []
    for submission in submissions:
        review = submission.review
        if review.user_id in erased and not review.deleted:
            admission = _ERASED
        else:
            admission = _admission_of(submission, versions.get(review.review_id), now)
        if admission.version and not review.deleted and not categories.take(review.category):
            admission = Admission(
                Status.REJECTED,
                f"category {abbreviated(review.category)} is new, and there are {MAX_CATEGORIES:,} "
                "already; use a broader one",
            )
        if admission.version:
            versions[review.review_id] = admission.version
        admissions.append(admission)
    return Admitted(admissions, stored, deleted)


def any_known(db: Connection, submissions: Sequence[Submission]) -> bool:
    """Return whether any of these reviews is stored already."""
    known = among(db, _review.review_id, [each.review.review_id for each in submissions])
    return db.scalar(select(_review.key).where(known).limit(1)) is not None


def is_another_review(review: Review, other: Review) -> bool:
    """Return whether two reviews with one id differ in words, and in product or author.

    >>> kettle = Review(review_id="1", product_id="kettle", category="home", text="Loud.")
    >>> is_another_review(replace(kettle, text="Quiet."), kettle)
    False
    >>> is_another_review(replace(kettle, product_id="lamp", text="Bright."), kettle)
    True
    """
    if review.deleted or other.deleted:
        return False
    if (review.title, review.text) == (other.title, other.text) and (review.title or review.text):
        return False
    if review.user_id and other.user_id:
        if review.user_id != other.user_id:
            return True
        if review.created_at and review.created_at == other.created_at:
            return False
    if review.product_id or other.product_id:
        return review.product_id != other.product_id
    return folded(review.category) != folded(other.category)


def _admission_of(submission: Submission, held: Version | None, now: int) -> Admission:
    """Decide on one submission, given the version that counts so far, and settle its dates."""
    review = submission.review
    updated = times.to_micros(review.updated_at) if review.updated_at else None
    if not (revision := submission.revision):
        revision = Revision(now, 0)
        if held and held.revision >= revision:
            revision = Revision(held.revision.received_at, held.revision.position + 1)
    arrival = submission.sent_at or revision.received_at
    if held is None:
        status = Status.DELETED if review.deleted else Status.NEW
    elif refusal := _refusal(submission, revision, updated, held):
        return refusal
    else:
        revision = max(revision, held.revision)
        updated = max(updated or 0, held.latest_update or 0) or None
        status = _change(review, held)

    created_at = held.created_at if held else None
    if review.created_at and not review.deleted:
        created_at = times.to_micros(review.created_at)
    elif not review.deleted:
        if status is Status.NEW and not created_at and not submission.from_file:
            created_at = arrival // times.SECOND * times.SECOND
        if created_at:
            review = replace(review, created_at=times.from_micros(created_at))
    by_file = submission.from_file
    if held and held.deleted and review.deleted:
        by_file = by_file and bool(held.by_file)
    version = Version(revision, updated, created_at, review.deleted, by_file, review)
    return Admission(status, None, version)


def _refusal(
    submission: Submission, revision: Revision, updated: int | None, held: Version
) -> Admission | None:
    """Return why a submission does not replace the `held` version, or None if it does."""
    review = submission.review
    if _is_same_row(submission, held):
        return _STILL_DELETED if held.deleted and not review.deleted else _UNCHANGED
    if updated and held.latest_update and updated != held.latest_update:
        is_later = updated > held.latest_update
    else:
        is_later = revision >= held.revision
    if held.deleted and not review.deleted:
        if held.latest_update == ERASED_UPDATE_TIME:
            return _ERASED
        if submission.from_file and not held.by_file:
            is_later = (updated or 0) > max(held.latest_update or 0, held.revision.received_at)
        return None if is_later else _STILL_DELETED
    doubted = submission.from_file and not submission.ids_confirmed
    from_elsewhere = revision.received_at > held.revision.received_at
    if doubted and from_elsewhere and held.review and is_another_review(review, held.review):
        return Admission(
            Status.REJECTED,
            f"review_id {abbreviated(review.review_id)} is the id of another review; "
            "give its file ids of its own with --source NAME",
        )
    if is_later:
        return None
    return _UNCHANGED if _change(review, held) is Status.UNCHANGED else _STALE


def _is_same_row(submission: Submission, held: Version) -> bool:
    """Return whether the held version came from this same row of this same file."""
    return submission.from_file and submission.revision == held.revision


def _change(review: Review, held: Version) -> Status:
    """Say whether a review is new, edited, deleted or unchanged against the held version."""
    if held.deleted:
        return Status.UNCHANGED if review.deleted else Status.NEW
    if review.deleted:
        return Status.DELETED
    other = held.review
    if other and not review.created_at:
        review = replace(review, created_at=other.created_at)
    same = (
        other is not None
        and folded(review.category) == folded(other.category)
        and all(getattr(review, name) == getattr(other, name) for name in _CONTENT)
    )
    return Status.UNCHANGED if same else Status.EDITED


def _versions(db: Connection, review_ids: set[str]) -> dict[str, Version]:
    """Load the stored version or the deletion marker of each of these reviews, by id."""
    versions = {}
    for table, by_file in ((_review, null()), (_deletion, _deletion.by_file)):
        columns = table.received_at, table.position, table.latest_update, table.created_at, by_file
        query = select(table.review_id, *columns).where(among(db, table.review_id, review_ids))
        for review_id, received_at, position, updated, created, file in db.execute(query).all():
            revision = Revision(received_at, position)
            versions[review_id] = Version(revision, updated, created, table is _deletion, file)
    return versions


class _CategoryLimit:
    """Caps the number of categories.

    Each category gets a lexicon, so a sender that puts order codes there must be stopped.
    """

    def __init__(self, db: Connection) -> None:
        self._known = {folded(corpus.category) for corpus in corpora.in_use(db)}
        self._taken: set[str] = set()

    def take(self, category: str) -> bool:
        """Count a category toward the limit, and return False if there is no room for it."""
        if category not in self._taken:
            if folded(category) not in self._known and len(self._known) >= MAX_CATEGORIES:
                return False
            self._known.add(folded(category))
            self._taken.add(category)
        return True
