"""Decide who may use the server: what each token allows, and which web pages may call it."""

from hmac import compare_digest
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from msgspec.structs import replace
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...processors.events import TaggedReview
from ..settings import is_loopback
from .errors import problem
from .options import Serving

Role = Literal["full", "read"]
_bearer = HTTPBearer(scheme_name="token", description="If the server has one.", auto_error=False)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


async def any_token(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Role:
    """Return the caller's role, or refuse a request that lacks a valid token."""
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
    """Refuse a request unless it has the full token."""
    require_full(role)


def require_full(role: Role) -> None:
    """Raise a 403 error unless the role is the full one."""
    if role != "full":
        raise HTTPException(403, "The read-only token can neither change anything nor see users.")


def shown_to(role: Role, reviews: list[TaggedReview]) -> list[TaggedReview]:
    """Return the reviews as a role may see them.

    The read-only token is handed around, so it learns nothing of authors or their orders.
    """
    if role == "full":
        return reviews
    return [replace(review, user_id=None, region=None, extra=None) for review in reviews]


class OriginGuard:
    """Middleware that adds security headers, and refuses requests from other web pages.

    A browser on this machine can reach loopback on behalf of any page that it has open.
    """

    def __init__(self, app: ASGIApp, *, has_token: bool) -> None:
        self._app = app
        self._has_token = has_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caching = b"no-store" if scope["path"].startswith("/v1/") else b"no-cache"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        refusal = self._refusal(scope)
        app = problem(403, refusal) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A page's own name can be pointed at loopback, but that page cannot know a token.
        if not self._has_token and not is_loopback(_name_in(host)):
            return "With no token set, this server answers only to localhost or 127.0.0.1."
        following_a_link = scope["method"] == "GET" and scope["path"] == "/"
        if not following_a_link and _from_another_origin(headers, host):
            return "A web page on another origin may not use this server. Call it from a server."
        return None


def _name_in(host: str) -> str:
    """Return the name in a Host header, without its port.

    >>> _name_in("[::1]:8000"), _name_in("localhost")
    ('::1', 'localhost')
    """
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _from_another_origin(headers: Headers, host: str) -> bool:
    """Tell whether a request comes from a page on another origin.

    Browsers say so outright over HTTPS and on loopback, and that holds behind a proxy too.
    """
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != host.lower()
