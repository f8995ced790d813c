"""What each token allows."""

from hmac import compare_digest
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from msgspec.structs import replace

from ...processors.events import TaggedReview
from .options import Serving

Role = Literal["full", "read"]
_bearer = HTTPBearer(scheme_name="token", description="If the server has one.", auto_error=False)


async def any_token(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Role:
    serving: Serving = request.app.state.service.serving
    if not serving.token:
        return "full"
    offered = given.credentials.encode() if given else b""
    if compare_digest(offered, serving.token.encode()):
        return "full"
    if serving.read_token and compare_digest(offered, serving.read_token.encode()):
        return "read"
    raise HTTPException(401, "Send this server's token as `Authorization: Bearer TOKEN`.")


Caller = Annotated[Role, Depends(any_token)]


async def full_token(role: Caller) -> None:
    require_full(role)


def require_full(role: Role) -> None:
    if role != "full":
        raise HTTPException(403, "The read-only token can neither change anything nor see users.")


def shown_to(role: Role, reviews: list[TaggedReview]) -> list[TaggedReview]:
    """The read-only token is handed around, so it learns nothing of authors or their orders."""
    if role == "full":
        return reviews
    return [replace(review, user_id=None, region=None, extra=None) for review in reviews]
