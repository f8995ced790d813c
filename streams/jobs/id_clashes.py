"""Take files on record, unless their ids would lose reviews or count them twice."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from ...models.errors import UserError
from ...processors import imports, reviews
from ...processors.events import Review
from ...processors.store.interface import Store
from ..files.reading import ReviewFile

_ROWS_COMPARED, _IDS_KEPT = 200, 20


def register(store: Store, files: Sequence[ReviewFile]) -> list[int]:
    """Each file's time of arrival. Any refusal comes before anything is stored."""
    heads = [_first_reviews(file) for file in files]
    seen: dict[str, Review] = {}
    for file, rows in zip(files, heads, strict=True):
        _refuse_row_numbers(store, file, rows, seen)
        _refuse_new_ids(store, file, rows)
        seen.update((row.review_id, row) for row in rows)
    return [
        imports.first_imported(
            store, file.content, file.fingerprint, [row.review_id for row in rows[:_IDS_KEPT]]
        )
        for file, rows in zip(files, heads, strict=True)
    ]


def _first_reviews(file: ReviewFile) -> list[Review]:
    with closing(file.records()) as records:
        return [row for _, row in islice(records, _ROWS_COMPARED) if isinstance(row, Review)]


def _refuse_row_numbers(
    store: Store, file: ReviewFile, rows: list[Review], seen: dict[str, Review]
) -> None:
    """Two exports that each number their rows from 1 would overwrite each other as edits.

    Only a column that we chose is doubted: not one called `review_id`, nor one that the user named.
    """
    if column := file.guessed_id_column:
        stored = reviews.load(store, [row.review_id for row in rows])
        known = {review.review_id: review for review in stored} | seen
        again = [_unrelated(row, known[row.review_id]) for row in rows if row.review_id in known]
        if sum(again) > max(1, len(again) / 2):
            raise UserError(
                f'{file.name}: its "{column}" values are the ids of other reviews. If they only '
                "number the rows, give --column review_id= ; if these rows are edits, give "
                f'--column "review_id={column}".'
            )


def _unrelated(review: Review, other: Review) -> bool:
    """An edit changes the words, but keeps the author or the date."""
    same_author = review.user_id and review.user_id == other.user_id
    same_date = review.created_at and review.created_at == other.created_at
    same_origin = review.product_id == other.product_id and (same_author or same_date)
    return not (review.deleted or review.text == other.text or same_origin)


def _refuse_new_ids(store: Store, file: ReviewFile, rows: list[Review]) -> None:
    """An id that is made from a row's content changes with the way that the row is read."""
    earlier = imports.last_import(store, file.content)
    if earlier and earlier.fingerprint != file.fingerprint:
        lost = set(earlier.first_ids) - {row.review_id for row in rows}
        if reviews.load(store, list(lost)):
            raise UserError(
                f"{file.name} was imported before with other options, which gave its reviews other "
                "ids, so they would count twice. Use a new --state, or delete those reviews first."
            )
