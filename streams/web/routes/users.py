"""A user's profile and recommendations, and their erasure. All need the full token."""

from typing import Literal

from ....processors.filters import Filter
from ....processors.queries import profiles
from ....processors.users.erasure import Erased
from ....processors.users.recommendations import Recommendations
from ..filtering import Everything, TheFilter
from ..routing import Id, Limit, Routes
from ..service import TheService
from ..writer import Writer

routes = Routes("users", "/v1/users/{user_id}")


@routes.full("/profile")
def profile(user_id: Id, asked: Everything, service: TheService) -> profiles.Profile:
    """The aspects that they care about most."""
    redis = service.pipeline.relays.redis
    if redis and asked.filter == Filter() and (found := redis.profile(user_id)):
        return found
    with asked.selection() as selection:
        return profiles.profile(selection, user_id)


@routes.full("/recommendations")
def recommendations(
    user_id: Id,
    service: TheService,
    wanted: TheFilter,
    top: Limit = 10,
    method: Literal["blend", "rcm", "popular"] = "blend",
) -> Recommendations:
    """Products that they have not reviewed, each with the reason. A stranger gets popular ones."""
    [found] = service.recommender.recommend([user_id], top, method, wanted)
    return found


@routes.full("", "DELETE")
async def erase(user_id: Id, service: TheService) -> Erased:
    """Remove their reviews and all that was learnt from them, and store none of theirs again."""
    return await service.writer.ask(Writer.erase, user_id)
