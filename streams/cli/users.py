"""The commands about individual users: `recommend` and `erase`."""

import logging
from typing import Annotated

from ...models.errors import UserError
from ...processors.filters import Filter
from ..flags import Argument, Option
from ..settings import Settings
from .exporting import Output

log = logging.getLogger(__name__)


def recommend(
    settings: Settings,
    wanted: Filter,
    users: Annotated[
        list[str] | None, Argument(help="The users' ids. An unknown user gets popular products.")
    ] = None,
    all_: Annotated[bool, Option(help="Recommend for every user who has a review.")] = False,
    top: Annotated[int, Option(min=1, help="How many products to recommend to each user.")] = 10,
    method: Annotated[
        str,
        Option(
            variable="ASPECTSTREAM_RECOMMEND_METHOD", help="How to rank: blend, rcm or popular."
        ),
    ] = "blend",
    output: Output = None,
) -> None:
    """Recommend to each user some products that they have not reviewed, and say why."""
    from ...processors.decoding.values import replace_unstorable
    from ...processors.users.fitting import refit
    from ...processors.users.recommendations import Recommendations, Recommender
    from ..files.writing import write_rows
    from ..runtime.state import connect

    if bool(users) == all_:
        raise UserError("Name some users, or give --all, but not both.")
    with connect(settings) as database:
        refit(database, at_once=True)
        asked = list(map(replace_unstorable, users)) if users else None
        lists = Recommender(database).recommend(asked, top, method, wanted)
        write_rows(lists, Recommendations, output)


def erase(
    users: Annotated[list[str], Argument(help="The users' ids or e-mail addresses.")],
    settings: Settings,
) -> None:
    """Remove all trace of users, for good. Any later review by them is dropped."""
    from ..runtime.erasing import erase_everywhere
    from ..runtime.pipeline import open_pipeline

    with open_pipeline(settings) as pipeline:
        for user in users:
            erased = erase_everywhere(pipeline, user)
            log.info(
                "Erased: %d reviews, %d rejected records.", erased.reviews, erased.dead_letters
            )
            if not erased.reviews:
                log.warning("A user is known by an id, a handle or an e-mail address, not a name.")
        pipeline.reassign()


COMMANDS = (recommend, erase)
