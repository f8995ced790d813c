"""Read by meaning: problems, strengths and search."""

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
Top = Annotated[int, Query(ge=1, le=1000, description="A category.")]
NoAspect = Annotated[bool, Query(description="Only those with no aspect yet.")]
Sample = Annotated[
    int, Query(ge=1, le=PROBLEMS_SAMPLE, description="How many of the latest to read.")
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
        with _in_turn(side, sample, asked.filter), asked.selection() as selection:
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
        """The same list, with the clause that says it in each review."""
        with _in_turn(side, sample, asked.filter), asked.selection() as selection:
            rows = problems_with_clauses(
                selection, service.encoding, side, top=top, sample=sample, no_aspect=no_aspect
            )
            return list(rows)

    listing.__name__, listing.__doc__ = path, summary
    with_clauses.__name__ = f"{path}_with_clauses"
    routes.read(f"/{path}")(listing)
    routes.read(f"/{path}/clauses")(with_clauses)


def _in_turn(*question: object) -> Lock:
    """A lock for one question, so that a second asker reuses the first one's slow grouping."""
    return _being_answered.setdefault(repr(question), Lock())


_add_listing("problems", "negative", "What exactly is complained of, the most harmful first.")
_add_listing("strengths", "positive", "What exactly is praised, the commonest first.")


@routes.read("/search")
def search(
    asked: Everything,
    service: TheService,
    text: Annotated[str, Query(max_length=LONGEST)],
    top: Annotated[int, Query(ge=1, le=MOST_HITS)] = HITS_SHOWN,
) -> list[Hit]:
    """The reviews that say this in any words, the best first."""
    with asked.selection() as selection:
        return search_queries.search(selection, service.encoding, text, top=top)
