"""Keep other web pages away. A browser on this machine can reach loopback for any of them."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import problem
from .options import is_loopback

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


class Guard:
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
    """
    >>> _name_in("[::1]:8000"), _name_in("localhost")
    ('::1', 'localhost')
    """
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _from_another_origin(headers: Headers, host: str) -> bool:
    """Browsers say so outright over HTTPS and on loopback. That holds behind a proxy too."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != host.lower()
