"""Read by meaning: problems, strengths and search."""

from typing import Annotated

from fastapi import Query

from ....models.problems.wording import LONGEST
from ....processors.queries import HITS_SHOWN, MOST_HITS, PROBLEMS_SAMPLE, PROBLEMS_SHOWN
from ....processors.queries import problems as problem_queries
from ....processors.queries import search as search_queries
from ....processors.queries.problems import ProblemRow, Side
from ....processors.queries.search import Hit
from ..filtering import Everything
from ..routing import Routes
from ..service import TheService

routes = Routes("meaning", "/v1")


def _add_listing(path: str, side: Side, summary: str) -> None:
    def listing(
        asked: Everything,
        service: TheService,
        top: Annotated[int, Query(ge=1, le=1000, description="A category.")] = PROBLEMS_SHOWN,
        no_aspect: Annotated[bool, Query(description="Only those with no aspect yet.")] = False,
        sample: Annotated[
            int, Query(ge=1, le=PROBLEMS_SAMPLE, description="How many of the latest to read.")
        ] = PROBLEMS_SAMPLE,
    ) -> list[ProblemRow]:
        with asked.selection() as selection:
            rows = problem_queries.problems(
                selection, service.encoding, side, top=top, sample=sample, no_aspect=no_aspect
            )
            return list(rows)

    listing.__name__, listing.__doc__ = path, summary
    routes.read(f"/{path}")(listing)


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
