"""Problems and strengths with the clause that says it in each review, for showing them in place."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import asdict

from ..encoding import Encoding
from .clauses import said_in
from .problems import ProblemRow, Side, ranked_with_clauses
from .selection import Selection


class ProblemWithClauses(ProblemRow, kw_only=True):
    """A problem or a strength with each review's clause, so that it can be shown in place."""

    out_of: int
    """How many reviews were read."""
    clauses: list[str]
    """The clause that says it in each of `review_ids`, exactly as it was written."""


def problems_with_clauses(
    selection: Selection, encoding: Encoding, side: Side, *, top: int, sample: int, no_aspect: bool
) -> Iterator[ProblemWithClauses]:
    """Yield the rows of `problems` in the same order, each with its reviews' clauses."""
    for own in selection.by_name():
        said = said_in(own, encoding, side, sample)
        rows = ranked_with_clauses(own, said, side)
        wanted = (each for each in rows if not (no_aspect and each[0].aspect))
        for row, members in islice(wanted, top):
            # Of a review's clauses, the most typical is kept.
            texts = {each.review_id: each.text for each in reversed(members)}
            clauses = [texts[review_id] for review_id in row.review_ids]
            yield ProblemWithClauses(**asdict(row), out_of=len(said.ratings), clauses=clauses)
