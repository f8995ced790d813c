"""Problems and strengths with the clause that says it in each review, for showing them in place."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import asdict

from ..encoding import Encoding
from .clauses import said_in
from .problems import ProblemRow, Side, ranked
from .selection import Selection


class ProblemWithClauses(ProblemRow, kw_only=True):
    out_of: int
    """How many reviews were read."""
    clauses: list[str]
    """The clause that says it in each of `review_ids`, exactly as it was written."""


def problems_with_clauses(
    selection: Selection, encoding: Encoding, side: Side, *, top: int, sample: int, no_aspect: bool
) -> Iterator[ProblemWithClauses]:
    """The same rows as `problems` gives, in the same order."""
    for own in selection.by_name():
        said = said_in(own, encoding, side, sample)
        # A group's most typical clauses come first, so those are the ones that a review keeps.
        groups = [
            {said.clauses[row].review_id: said.clauses[row].text for row in reversed(group.rows)}
            for group in said.groups
        ]
        rows = (row for row in ranked(own, said, side) if not (no_aspect and row.aspect))
        for row in islice(rows, top):
            ids = set(row.review_ids)
            alike = (group for group in groups if group.keys() == ids)
            # Two problems can have the very same reviews, and then the name tells them apart.
            group = max(alike, key=lambda own: _words_shared(row.name, " ".join(own.values())))
            clauses = [group[review_id] for review_id in row.review_ids]
            yield ProblemWithClauses(**asdict(row), out_of=len(said.ratings), clauses=clauses)


def _words_shared(name: str, text: str) -> int:
    return sum(word in text.casefold() for word in name.casefold().split())
