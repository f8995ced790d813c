"""Post, read, delete, tag and correct reviews."""

from typing import Annotated

from fastapi import Query, Request, Response
from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import asdict, replace
from starlette.concurrency import run_in_threadpool

from ....processors.decoding import BadRecord
from ....processors.decoding.limits import MAX_RECORD_BYTES
from ....processors.events import TaggedReview
from ....processors.feedback.correcting import Feedback
from ....processors.queries import groups, timeline
from ....processors.queries.corrections import (
    CorrectedPage,
    CorrectedReview,
    corrected_reviews,
    with_corrections,
)
from ....processors.queries.mentions import MentionPage, mention_page
from ....processors.queries.reviews import newest, one_review, stored_review, with_ids
from ..access import Caller, shown_to
from ..bodies import (
    MAX_BATCH_BYTES,
    Refused,
    declared_size,
    is_one_object,
    read_body,
    records_in,
)
from ..errors import json_reply
from ..filtering import Everything
from ..intake import Receipt, decode_all
from ..openapi import NewReview
from ..routing import Cursor, Id, Limit, Routes
from ..service import Service, TheDatabase, TheService
from ..writer import Corrected, Writer

routes = Routes("reviews", "/v1")
_LEAST_CHARGE = 64 * 1024
"""Every request uses this much of a quota, so the number of waiting requests is bounded too."""


class TaggedBatch(Struct):
    """The tagged reviews of a batch, and the records that could not be tagged."""

    reviews: list[TaggedReview]
    rejected: list[Refused]


def _charge(request: Request, limit: int) -> int:
    return max(declared_size(request, limit), _LEAST_CHARGE)


def _outcome(outcome: Receipt | Corrected) -> Response:
    if outcome.accepted:
        return json_reply(outcome)
    detail = f"Nothing was accepted: {outcome.rejected[0].reason.rstrip('.')}."
    return json_reply({"detail": detail, **asdict(outcome)}, 422)


@routes.full("/reviews", "POST", body=NewReview, batch=True, reply=Receipt)
async def post(request: Request, service: TheService) -> Response:
    """Store reviews. Each bad record is named, and the others are durable before the reply."""
    with service.posted_bytes.reserved(_charge(request, MAX_BATCH_BYTES)):
        body = await read_body(request, MAX_BATCH_BYTES)
        return _outcome(await service.writer.ask(Writer.accept, body))


@routes.read("/reviews")
def latest(
    asked: Everything,
    role: Caller,
    limit: Limit = 20,
    review_id: Annotated[
        list[Annotated[str, Query(pattern=r"^[^\x00]+$")]] | None,
        Query(max_length=100, description="List the reviews with these ids, in this order."),
    ] = None,
) -> list[TaggedReview]:
    """List the newest reviews, or those with certain ids."""
    with asked.selection() as selection:
        found = with_ids(selection, review_id) if review_id else newest(selection, limit)
        return shown_to(role, found)


@routes.read("/months")
def months(asked: Everything) -> list[timeline.Month]:
    """Count the reviews written in each month, oldest first."""
    with asked.selection() as selection:
        return timeline.months(selection)


@routes.full("/segments")
def segments(asked: Everything) -> list[groups.Segment]:
    """List the fields and values that the filter's `where` can take, from the latest reviews."""
    with asked.selection() as selection:
        return groups.segments(selection)


@routes.read("/mentions")
def mentions(
    asked: Everything, role: Caller, cursor: Cursor = None, limit: Limit = 20
) -> MentionPage:
    """List the mentions of the newest reviews as flat rows. `limit` counts reviews."""
    with asked.selection() as selection:
        page = mention_page(selection, cursor=cursor, limit=limit)
    if role != "full":
        page.mentions = [replace(row, region=None) for row in page.mentions]
    return page


@routes.read("/reviews/{review_id}")
def one(review_id: Id, database: TheDatabase, role: Caller) -> TaggedReview:
    """Get a review with its mentions."""
    with database.read() as db:
        return shown_to(role, [one_review(db, review_id)])[0]


@routes.full("/reviews/{review_id}", "DELETE", reply=Receipt)
async def delete(review_id: Id, service: TheService) -> Response:
    """Remove a review from every total. No file puts it back, though a later post does."""
    deletion = encode({"review_id": review_id, "deleted": True})
    with service.posted_bytes.reserved(_LEAST_CHARGE):
        return _outcome(await service.writer.ask(Writer.accept, deletion))


@routes.read("/tag", "POST", body=NewReview, batch=True)
async def tag(request: Request, service: TheService) -> TaggedReview | TaggedBatch:
    """Tag with the category's live lexicon, and store nothing. One object gets one object back."""
    with service.tagged_bytes.reserved(_charge(request, MAX_RECORD_BYTES)):
        body = await read_body(request)
        as_lines = "ndjson" in request.headers.get("content-type", "")
        return await run_in_threadpool(_tagged, service, body, as_lines)


def _tagged(service: Service, body: bytes, as_lines: bool) -> TaggedReview | TaggedBatch:
    reviews, rejected = decode_all(service.reader, records_in(body))
    if not reviews:
        raise BadRecord(f"Nothing could be tagged: {rejected[0].reason}.")
    tagged = service.pipeline.tag(list(reviews.values()))
    return TaggedBatch(tagged, rejected) if as_lines or not is_one_object(body) else tagged[0]


@routes.full("/feedback", "POST", body=Feedback, batch=True, reply=Corrected)
async def feedback(request: Request, service: TheService) -> Response:
    """Correct mentions. The reviews are fixed at once, and learnt from soon after."""
    with service.posted_bytes.reserved(_charge(request, MAX_RECORD_BYTES)):
        return _outcome(await service.writer.ask(Writer.correct, await read_body(request)))


@routes.full("/feedback")
def corrected(
    asked: Everything, offset: Annotated[int, Query(ge=0, le=10**9)] = 0, limit: Limit = 20
) -> CorrectedPage:
    """List the reviews that have been corrected, each with its corrections."""
    with asked.selection() as selection:
        return corrected_reviews(selection, offset=offset, limit=limit)


@routes.full("/reviews/{review_id}/corrections")
def corrections(review_id: Id, database: TheDatabase) -> CorrectedReview:
    """Get a review with its corrections, including those that took a mention out of it."""
    with database.read() as db:
        return with_corrections(db, stored_review(db, review_id))
