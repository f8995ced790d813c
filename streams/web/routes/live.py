"""Stream live events, and report the server's activity, metrics and health."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from msgspec import Struct
from msgspec.json import encode
from prometheus_client import CONTENT_TYPE_LATEST

from ....models.errors import UnavailableError, UserError
from ....processors.queries import AlertStatus
from ....processors.queries.alerts import changes
from ..access import Caller, Role, shown_to
from ..feed import MOST_KEPT
from ..routing import Routes
from ..service import Service, TheService
from ..writer import Activity, Writer

routes = Routes("live", "/v1")
operations = Routes("operations", "")
_TICK_SECONDS = 0.25
_KEEP_ALIVE_SECONDS = 15


class Access(Struct):
    """What the caller's token allows, and whether this server is the demo."""

    role: Role
    demo: bool
    """This is true if the reviews are invented."""


@routes.read("/events", reply="text/event-stream")
async def events(
    service: TheService,
    role: Caller,
    most: Annotated[
        int, Query(ge=1, le=MOST_KEPT, description="The most reviews to send each quarter second.")
    ] = MOST_KEPT,
) -> Response:
    """Follow changes from now on.

    There is a `review` event for each review that is tagged or deleted, `skipped` with a count of
    those left out, and `alert` with the `id` and `status` of an alert that is new or has changed.
    """
    service.followers.require()
    start = await service.writer.ask(Writer.news, None, 0)
    alerts = await service.writer.ask(Writer.alert_statuses)
    return StreamingResponse(
        _events(service, role, start.total, most, alerts),
        headers={"X-Accel-Buffering": "no"},
        media_type="text/event-stream",
    )


async def _events(
    service: Service, role: Role, total: int, most: int, alerts: dict[str, AlertStatus]
) -> AsyncIterator[bytes]:
    """Yield server-sent events until the server stops. After an error, the client reconnects."""
    with suppress(UserError), service.followers.reserved():
        written = -float("inf")
        while not service.stopping.is_set():
            total, skipped, reviews = await service.writer.ask(Writer.news, total, most)
            messages = [_event(b"skipped", {"reviews": skipped})] if skipped else []
            messages += [_event(b"review", review) for review in shown_to(role, reviews)]
            before, alerts = alerts, await service.writer.ask(Writer.alert_statuses)
            messages += [_event(b"alert", change) for change in changes(before, alerts)]
            if messages or time.monotonic() - written > _KEEP_ALIVE_SECONDS:
                yield b"".join(messages) or b": listening\n\n"
                written = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)


def _event(name: bytes, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name, encode(data))


@routes.read("/activity")
async def activity(service: TheService) -> Activity:
    """Get the number of reviews tagged in each recent second, and Kafka's backlog."""
    return await service.writer.ask(Writer.activity)


@routes.read("/access")
async def access(service: TheService, role: Caller) -> Access:
    """Show what the caller's token allows."""
    return Access(role, service.demo)


@operations.read("/metrics", reply="text/plain")
async def metrics(service: TheService) -> Response:
    """Get the metrics in Prometheus's text format."""
    return Response(await service.writer.ask(Writer.metrics), media_type=CONTENT_TYPE_LATEST)


@operations.open("/healthz", reply="text/plain")
async def healthz() -> Response:
    """Check that the server is running."""
    return PlainTextResponse("ok\n")


@operations.open("/readyz", reply="text/plain")
async def readyz(service: TheService) -> Response:
    """Check that the server can write to its database."""
    try:
        await service.writer.ask(Writer.check)
    except UserError:
        # The cause names paths and hosts, and this route needs no token.
        raise UnavailableError(
            "The database cannot be written to. Posting a review says why."
        ) from None
    return PlainTextResponse("ok\n")
