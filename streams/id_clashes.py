"""Two exports that each number their rows from 1 would overwrite each other as edits."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from ..models.errors import UserError
from ..processors import reviews
from ..processors.events import Review
from ..processors.store.interface import Store
from .files.reading import ReviewFile

_ROWS_COMPARED = 200


def refuse_clashing_ids(store: Store, files: Sequence[ReviewFile]) -> None:
    """Stop before anything is stored if a file's ids mostly belong to other reviews already.

    Only a column that we chose is doubted: not one called `review_id`, nor one that the user named.
    """
    seen: dict[str, Review] = {}
    for file in files:
        with closing(file.records()) as records:
            rows = [row for _, row in islice(records, _ROWS_COMPARED) if isinstance(row, Review)]
        if column := file.guessed_id_column:
            stored = reviews.load(store, [row.review_id for row in rows])
            known = {review.review_id: review for review in stored} | seen
            again = [
                _unrelated(row, known[row.review_id]) for row in rows if row.review_id in known
            ]
            if sum(again) > max(1, len(again) / 2):
                raise UserError(
                    f'{file.name}: its "{column}" values are the ids of other reviews. If they only '
                    "number the rows, give --column review_id= ; if these rows are edits, give "
                    f'--column "review_id={column}".'
                )
        seen.update((row.review_id, row) for row in rows)


def _unrelated(review: Review, other: Review) -> bool:
    """An edit changes the words, but keeps the author or the date."""
    same_author = review.user_id and review.user_id == other.user_id
    same_date = review.created_at and review.created_at == other.created_at
    same_origin = review.product_id == other.product_id and (same_author or same_date)
    return not (review.deleted or review.text == other.text or same_origin)
