"""List specific problems and strengths, and search reviews by meaning."""

from threading import Lock
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import Query

from ....models.problems.wording import LONGEST
from ....processors.queries import HITS_SHOWN, MOST_HITS, PROBLEMS_SAMPLE, PROBLEMS_SHOWN
from ....processors.queries import problems as problem_queries
from ....processors.queries import search as search_queries
from ....processors.queries.problems import (
    ProblemRow,
    ProblemWithClauses,
    Side,
    problems_with_clauses,
)
from ....processors.queries.search import Hit
from ..filtering import Everything
from ..routing import Routes
from ..service import TheService

routes = Routes("meaning", "/v1")
Top = Annotated[int, Query(ge=1, le=1000, description="How many to list for each category.")]
NoAspect = Annotated[bool, Query(description="Only those with no aspect yet.")]
Sample = Annotated[
    int, Query(ge=1, le=PROBLEMS_SAMPLE, description="How many of the latest reviews to read.")
]
_being_answered: "WeakValueDictionary[str, Lock]" = WeakValueDictionary()


def _add_listing(path: str, side: Side, summary: str) -> None:
    def listing(
        asked: Everything,
        service: TheService,
        top: Top = PROBLEMS_SHOWN,
        no_aspect: NoAspect = False,
        sample: Sample = PROBLEMS_SAMPLE,
    ) -> list[ProblemRow]:
        with _lock_for(side, sample, asked.filter), asked.selection() as selection:
            rows = problem_queries.problems(
                selection, service.encoding, side, top=top, sample=sample, no_aspect=no_aspect
            )
            return list(rows)

    def with_clauses(
        asked: Everything,
        service: TheService,
        top: Top = PROBLEMS_SHOWN,
        no_aspect: NoAspect = False,
        sample: Sample = PROBLEMS_SAMPLE,
    ) -> list[ProblemWithClauses]:
        """Give the same list, with the clause that says it in each review."""
        with _lock_for(side, sample, asked.filter), asked.selection() as selection:
            rows = problems_with_clauses(
                selection, service.encoding, side, top=top, sample=sample, no_aspect=no_aspect
            )
            return list(rows)

    listing.__name__, listing.__doc__ = path, summary
    with_clauses.__name__ = f"{path}_with_clauses"
    routes.read(f"/{path}")(listing)
    routes.read(f"/{path}/clauses")(with_clauses)


def _lock_for(*question: object) -> Lock:
    """Return a lock for one question, so that a second caller reuses the first's slow grouping."""
    return _being_answered.setdefault(repr(question), Lock())


_add_listing("problems", "negative", "List specific complaints, the most harmful first.")
_add_listing(
    "strengths", "positive", "List what exactly is praised, common and specific praise first."
)


@routes.read("/search")
def search(
    asked: Everything,
    service: TheService,
    text: Annotated[str, Query(max_length=LONGEST)],
    top: Annotated[int, Query(ge=1, le=MOST_HITS)] = HITS_SHOWN,
) -> list[Hit]:
    """Find the reviews that say this in any words, the best first."""
    with asked.selection() as selection:
        return search_queries.search(selection, service.encoding, text, top=top)
