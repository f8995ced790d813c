"""`recommend` and `erase`."""

import logging
from typing import Annotated

from ...models.errors import UserError
from ..flags import Argument, Option
from ..settings import Settings
from .exporting import Output

log = logging.getLogger(__name__)


def recommend(
    settings: Settings,
    users: Annotated[list[str] | None, Argument(help="Their ids. They may be new.")] = None,
    all_: Annotated[bool, Option(help="Everyone who has a review.")] = False,
    top: Annotated[int, Option(min=1, help="How many products for each.")] = 10,
    method: Annotated[
        str, Option(variable="ASPECTSTREAM_RECOMMEND_METHOD", help="blend, rcm or popular.")
    ] = "blend",
    output: Output = None,
) -> None:
    """Print a line for each user: products that they have not reviewed, and why."""
    from ...processors.people.fitting import refit
    from ...processors.queries.profiles import user_ids
    from ...processors.queries.recommendations import Recommendations, Recommender
    from ..files.writing import write_rows
    from ..state.backend import connect

    if bool(users) == all_:
        raise UserError("Name some users, or give --all, but not both.")
    with connect(settings) as backend:
        refit(backend.store, at_once=True)
        ids = [user.encode(errors="replace").decode() for user in users or ()]
        lists = Recommender(backend.store).recommend_to(ids or user_ids(backend.store), top, method)
        write_rows(lists, Recommendations, output)


def erase(
    users: Annotated[list[str], Argument(help="Their ids.")],
    settings: Settings,
) -> None:
    """Remove all trace of users, for good. Any later review by them is dropped."""
    from ..state.backend import connect
    from ..state.erasing import erase_everywhere

    with connect(settings) as backend:
        for user in users:
            erased = erase_everywhere(backend, settings, user)
            log.info(
                "Erased: %d reviews, %d rejected records.", erased.reviews, erased.dead_letters
            )


COMMANDS = (recommend, erase)
