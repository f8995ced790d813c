"""Declare routes that return msgspec types, which FastAPI can neither encode nor describe."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import Depends, FastAPI, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.convertors import Convertor, register_url_convertor
from starlette.types import ASGIApp, Receive, Scope, Send

from ...models.errors import UserError
from ...processors.decoding.limits import MAX_NAME_LENGTH, abbreviated
from .access import any_token, full_token
from .errors import json_reply

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
_PLAIN: dict[str, Any] = {"max_length": MAX_NAME_LENGTH, "pattern": r"^[^\x00-\x1f]+$"}
Id = Annotated[str, Path(description="Percent-encoded, slashes too.", **_PLAIN)]
Name = Annotated[str | None, Query(**_PLAIN)]
Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=100)]


@dataclass(frozen=True, slots=True)
class Route:
    """One method and path, with its endpoint, its token check and the types of its bodies."""

    method: str
    path: str
    endpoint: Callable[..., Any]
    tag: str
    guard: Callable[..., Any] | None
    body: Any = None
    """This is the type of the request's JSON, or a media type."""
    batch: bool = False
    """If this is true, the body may also be an array or JSON Lines."""
    reply: Any = None
    """An endpoint that makes its own `Response` gives its content's type or media types here."""

    @property
    def name(self) -> str:
        """Return the route's operation id in the OpenAPI document."""
        return f"{self.tag}_{self.endpoint.__name__.rstrip('_')}"

    @property
    def replies(self) -> Any:
        """Return the type, or the media types, of a successful reply."""
        return self.reply or inspect.signature(self.endpoint).return_annotation

    def add_to(self, app: FastAPI) -> None:
        """Register the route with a FastAPI app."""
        app.add_api_route(
            self.path.replace("}", ":id}"),
            _encoding(self.endpoint),
            methods=[self.method],
            response_model=None,
            dependencies=[Depends(self.guard), Depends(self._check_query)] if self.guard else [],
            tags=[self.tag],
            operation_id=self.name,
        )

    async def _check_query(self, request: Request) -> None:
        """Refuse unknown or repeated parameters, as ignoring one would give a wrong answer."""
        described = request.app.openapi()["paths"][self.path][self.method.lower()]
        known = {p["name"]: p for p in described.get("parameters", ()) if p["in"] == "query"}
        for name in request.query_params:
            if name not in known:
                choices = f"This route takes {', '.join(known) or 'none'}."
                raise UserError(f"There is no parameter {abbreviated(name)}. {choices}")
            if request.query_params.getlist(name)[1:] and "array" not in str(known[name]["schema"]):
                raise UserError(f"{name} is given more than once. Give it once.")


@dataclass(frozen=True, slots=True)
class Routes:
    """A group of routes under one OpenAPI tag. Each decorator is named for the token it needs."""

    tag: str
    prefix: str
    listed: list[Route] = field(default_factory=list)

    def open(self, path: str, **about: Any) -> Callable[[Endpoint], Endpoint]:
        """Declare a GET route that needs no token."""
        return self._route("GET", path, None, about)

    def read(self, path: str, method: str = "GET", **about: Any) -> Callable[[Endpoint], Endpoint]:
        """Declare a route that either token may use."""
        return self._route(method, path, any_token, about)

    def full(self, path: str, method: str = "GET", **about: Any) -> Callable[[Endpoint], Endpoint]:
        """Declare a route that needs the full token."""
        return self._route(method, path, full_token, about)

    def _route(
        self, method: str, path: str, guard: Callable[..., Any] | None, about: dict[str, Any]
    ) -> Callable[[Endpoint], Endpoint]:
        def register(endpoint: Endpoint) -> Endpoint:
            self.listed.append(
                Route(method, self.prefix + path, endpoint, self.tag, guard, **about)
            )
            return endpoint

        return register


def _encoding(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    is_async = inspect.iscoroutinefunction(endpoint)
    call = endpoint if is_async else functools.partial(run_in_threadpool, endpoint)

    async def encoded(**values: Any) -> Response:
        result = await call(**values)
        return result if isinstance(result, Response) else json_reply(result)

    encoded.__name__, encoded.__doc__ = endpoint.__name__.rstrip("_"), endpoint.__doc__
    encoded.__signature__ = inspect.signature(endpoint)  # type: ignore[attr-defined]
    return encoded


class UndecodedPaths:
    """Middleware that routes by the path as it was sent, so that a %2F does not split an id."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app({**scope, "path": scope["raw_path"].decode("latin-1")}, receive, send)


class _Id(Convertor[str]):
    """A converter that decodes an id in a path, and strips the spaces that no id has at its ends.

    So `%20..` names the id `..`, which clients would otherwise resolve as a parent folder.
    """

    regex = "[^/]+"

    def convert(self, value: str) -> str:
        return unquote(value).strip()


register_url_convertor("id", _Id())
