"""Register files for import, and refuse those whose ids would lose or double-count reviews."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from sqlalchemy import Connection

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...processors import corpora, reviews
from ...processors.database.engine import Database
from ...processors.decoding.limits import abbreviated
from ...processors.events import Review
from ...processors.ingest import imports
from ...processors.ingest.admit import is_another_review
from ..files.questions import AmbiguousFileError, do_without, give_name, take_column
from ..files.reading import ReviewFile

_ROWS_COMPARED, _IDS_KEPT, _BATCH = 200, 20, 1000


def register(database: Database, files: Sequence[ReviewFile]) -> list[int]:
    """Record that the files are being imported, and return each one's time of arrival.

    A file that was imported before keeps its first time. The ids are checked first, so any refusal
    comes before anything is stored.
    """
    heads = [_first_reviews(file) for file in files]
    check_ids(database, files)
    with database.write() as db:
        return [
            imports.first_imported(
                db, file.content_hash, file.fingerprint, [row.review_id for row in rows[:_IDS_KEPT]]
            )
            for file, rows in zip(files, heads, strict=True)
        ]


def check_ids(database: Database, files: Sequence[ReviewFile]) -> None:
    """Raise an error if these files would overwrite other reviews or count their own twice."""
    with database.read() as db:
        unseen = []
        for file in files:
            if earlier := imports.last_import(db, file.content_hash):
                _refuse_new_ids(db, file, _first_reviews(file), earlier)
            else:
                unseen.append(file)
        refuse_clashes(unseen, db if corpora.sizes(db) else None)


def refuse_clashes(files: Sequence[ReviewFile], db: Connection | None = None) -> None:
    """Raise an error if a file reuses the ids of other reviews, stored or in an earlier file."""
    seen: dict[str, Review] = {}
    with_ids = [file for file in files if file.layout.columns.get("review_id")]
    for file in with_ids if db or with_ids[1:] else ():
        own: dict[str, Review] = {}
        again = unrelated = 0
        for batch in in_lists(_reviews(file), _BATCH):
            stored = reviews.with_ids(db, [row.review_id for row in batch]) if db else {}
            for row in map(_comparable, batch):
                held = stored.get(row.review_id)
                other = seen.get(row.review_id) or (held and _comparable(held.review))
                if other and not file.id_column_was_named:
                    if is_another_review(row, other):
                        raise _clash(
                            file, f"its id {abbreviated(row.review_id)} is that of another review"
                        )
                    again += 1
                    if file.guessed_id_column or _has_only_a_number(row):
                        unrelated += _may_be_unrelated(row, other)
                if file is not with_ids[-1]:
                    own[row.review_id] = row
        if unrelated > max(1, again / 2):
            raise _clash(file, "its ids seem to be those of other reviews")
        seen |= own


def _reviews(file: ReviewFile) -> Iterator[Review]:
    with closing(file.records()) as records:
        yield from (row for _, row in records if isinstance(row, Review))


def _first_reviews(file: ReviewFile) -> list[Review]:
    return list(islice(_reviews(file), _ROWS_COMPARED))


def _comparable(review: Review) -> Review:
    """Keep only the fields that are compared, hashing the words so that a large file fits."""
    words = review.title, review.text
    return Review(
        review_id=review.review_id,
        product_id=review.product_id,
        user_id=review.user_id,
        category=review.category,
        text=str(hash(words)) if any(words) else None,
        created_at=review.created_at,
        updated_at=review.updated_at,
        deleted=review.deleted,
    )


def _has_only_a_number(review: Review) -> bool:
    """Tell whether a review's id may be just a row number, with no product to tell it apart."""
    return review.review_id.isdigit() and not (review.product_id or review.updated_at)


def _may_be_unrelated(review: Review, other: Review) -> bool:
    """Tell whether two reviews with one id look unrelated, rather than one an edit of the other.

    An edit changes the words, but keeps the author or the date.
    """
    same_author = review.user_id and review.user_id == other.user_id
    same_date = review.created_at and review.created_at == other.created_at
    return not (review.deleted or review.text == other.text or same_author or same_date)


def _clash(file: ReviewFile, what: str) -> UserError:
    [column] = file.layout.columns["review_id"]
    return AmbiguousFileError(
        f"{file.name}: {what}.",
        do_without(f'ignore "{column}", if it only numbers the rows', "review_id"),
        give_name("keep its ids apart, under a name for where it came from", "source"),
        take_column("replace the stored reviews, if its rows are edits", "review_id", column),
        detail="Nothing was stored.",
    )


def _refuse_new_ids(
    db: Connection, file: ReviewFile, rows: Iterable[Review], earlier: imports.LastImport
) -> None:
    """Raise an error if a file that was imported before would now give its rows other ids.

    An id that is made from a row's content changes with the way that the row is read.
    """
    if reviews.with_ids(db, set(earlier.first_ids) - {row.review_id for row in rows}):
        raise UserError(
            f"{file.name} was imported before with other options or by an earlier release, which "
            "gave its reviews other ids, so they would count twice. Delete those reviews first, "
            "or import it into a new state."
        )
