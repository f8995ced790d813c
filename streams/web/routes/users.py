"""Find a user, read about them, and erase them. All of these need the full token."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from ....processors.filters import Filter
from ....processors.queries import customers, profiles
from ....processors.queries.counts import product_names
from ....processors.queries.reviews import ReviewPage
from ....processors.users.erasure import Erased
from ....processors.users.recommendations import Recommendation
from ..filtering import Everything, TheFilter
from ..routing import Cursor, Id, Limit, Name, Routes
from ..service import TheService
from ..writer import Writer

routes = Routes("users", "/v1/users")


class NamedProduct(Recommendation, frozen=True):
    """A recommended product, with its name."""

    product_name: str | None


class NamedRecommendations(Struct):
    """The products that are recommended to one user."""

    user_id: str
    products: list[NamedProduct]


@routes.full("")
def list_(asked: Everything, text: Name = None, limit: Limit = 20) -> list[customers.Customer]:
    """List the latest reviewers or, with `text`, those whose ids contain or resemble it."""
    with asked.selection() as selection:
        if text is None:
            return customers.latest_customers(selection, limit)
        return customers.similar_customers(selection, text, limit)


@routes.full("/{user_id}/reviews")
def reviews(user_id: Id, asked: Everything, cursor: Cursor = None, limit: Limit = 20) -> ReviewPage:
    """List a user's reviews, newest first."""
    with asked.selection() as selection:
        return customers.reviews_by(selection, user_id, cursor=cursor, limit=limit)


@routes.full("/{user_id}/profile")
def profile(user_id: Id, asked: Everything, service: TheService) -> profiles.Profile:
    """Get the aspects that a user cares about most."""
    redis = service.pipeline.relays.redis
    if redis and asked.filter == Filter() and (found := redis.profile(user_id)):
        return found
    with asked.selection() as selection:
        return profiles.profile(selection, user_id)


@routes.full("/{user_id}/recommendations")
def recommendations(
    user_id: Id,
    service: TheService,
    wanted: TheFilter,
    top: Limit = 10,
    method: Literal["blend", "rcm", "popular"] = "blend",
) -> NamedRecommendations:
    """Recommend products that a user has not reviewed. An unknown user gets popular ones."""
    [found] = service.recommender.recommend([user_id], top, method, wanted)
    with service.pipeline.database.read() as db:
        names = product_names(db, [each.product_id for each in found.products])
    named = [
        NamedProduct(**asdict(each), product_name=names.get(each.product_id))
        for each in found.products
    ]
    return NamedRecommendations(found.user_id, named)


@routes.full("/{user_id}", "DELETE")
async def erase(user_id: Id, service: TheService) -> Erased:
    """Erase a user's reviews and all that was learnt from them, and store none of theirs again."""
    return await service.writer.ask(Writer.erase, user_id)
