"""Assemble the web application from the routes and the dashboard's files."""

import mimetypes
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from .access import OriginGuard
from .errors import add_error_handlers
from .openapi import describe
from .routes import alerts, imports, lexicons, live, problems, reports, reviews, scores, users
from .routing import UndecodedPaths
from .service import Service

_STATIC = Path(__file__).with_name("static")
_GROUPS = (
    reviews.routes,
    imports.routes,
    scores.products,
    scores.categories,
    problems.routes,
    reports.routes,
    lexicons.routes,
    users.routes,
    alerts.routes,
    live.routes,
    live.operations,
)
ROUTES = [route for group in _GROUPS for route in group.listed]


def create_app(service: Service) -> OriginGuard:
    """Build the ASGI application that serves this service."""
    app = FastAPI(
        title="aspectstream",
        summary="What a shop's customers praise and complain about, live.",
        version=version("aspectstream"),
        docs_url=None,  # Both of FastAPI's viewers load scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.service = service
    for route in ROUTES:
        route.add_to(app)
    app.openapi = cache(partial(describe, app, ROUTES))  # type: ignore[method-assign]
    app.openapi()  # Each request's parameters are checked against it.
    add_error_handlers(app)

    # Windows may call scripts plain text, which browsers will not run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    return OriginGuard(UndecodedPaths(app), has_token=bool(service.serving.token))
