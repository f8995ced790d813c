"""Build the OpenAPI document from FastAPI's account of parameters and msgspec's of bodies."""

from collections.abc import Sequence
from types import UnionType
from typing import Any, get_args

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from msgspec import defstruct
from msgspec.json import schema_components
from msgspec.structs import fields

from ...processors.decoding.review import READERS
from ...processors.events import DEFAULT_CATEGORY, Review
from .errors import Problem
from .routing import Route

Json = dict[str, Any]
_JSON = "application/json"
_PROBLEMS = {
    401: "The server has a token, and the request lacks it.",
    403: "The token, the host name or the calling page is not allowed this.",
    404: "There is no such thing.",
    413: "The body is too large.",
    422: "A parameter or the body cannot be used, or every record was rejected.",
    429: "The server is behind. Nothing was stored: retry after `Retry-After` seconds.",
    503: "The database is out of reach, or its disk is full. Retry.",
}


NewReview = defstruct(
    "NewReview",
    [
        (each.name, each.type | None, DEFAULT_CATEGORY if each.name == "category" else None)
        for each in fields(Review)
        if each.name in READERS
    ],
    namespace={
        "__doc__": "A review needs a text, a title or a rating. Other fields go in `extra`."
    },
)


def describe(app: FastAPI, routes: Sequence[Route]) -> Json:
    """Return the OpenAPI document for the app's routes."""
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    schemas: Json = {}

    def content(kind: Any, *, batch: bool = False) -> Json:
        if isinstance(kind, str | tuple):
            media_types = [kind] if isinstance(kind, str) else kind
            return {each: {"schema": {"type": "string"}} for each in media_types}
        choices = get_args(kind) if isinstance(kind, UnionType) else [kind]
        if batch:
            choices = [kind, list[kind]]
        found, named = schema_components(choices, ref_template="#/components/schemas/{name}")
        schemas.update(named)
        described = {_JSON: {"schema": {"anyOf": list(found)} if found[1:] else found[0]}}
        if batch:
            described["application/x-ndjson"] = {"schema": {"type": "string"}}
        return described

    for route in routes:
        operation = document["paths"][route.path][route.method.lower()]
        replies = {"200": {"description": "Done.", "content": content(route.replies)}}
        for status, meaning in _PROBLEMS.items():
            replies[str(status)] = {"description": meaning, "content": content(Problem)}
        operation["responses"] = replies
        if route.body:
            body = content(route.body, batch=route.batch)
            operation["requestBody"] = {"required": True, "content": body}
    document["components"]["schemas"] = dict(sorted(schemas.items()))
    return document
