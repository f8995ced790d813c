"""A user's profile and recommendations, and their erasure. All need the full token."""

from typing import Literal

from ....processors.people.erasure import Erased
from ....processors.queries import profiles
from ....processors.queries.recommendations import Recommendations
from ....processors.queries.shelves import NotFoundError
from ..routing import Id, Limit, Routes
from ..service import TheService, TheStore
from ..writer import Writer

routes = Routes("users", "/v1/users/{user_id}")


@routes.full("/profile")
def profile(user_id: Id, store: TheStore) -> profiles.Profile:
    """The aspects that they care about most."""
    if found := profiles.profile(store, user_id):
        return found
    raise NotFoundError(f"There are no reviews by {user_id!r}. Check the id.")


@routes.full("/recommendations")
def recommendations(
    user_id: Id,
    service: TheService,
    top: Limit = 10,
    method: Literal["blend", "rcm", "popular"] = "blend",
) -> Recommendations:
    """Products that they have not reviewed, each with the reason. A stranger gets popular ones."""
    return service.recommender.recommend(user_id, top=top, method=method)


@routes.full("", "DELETE")
async def erase(user_id: Id, service: TheService) -> Erased:
    """Remove their reviews and all that was learnt from them, and store none of theirs again."""
    return await service.writer.call(Writer.erase, user_id)
