"""Preview and import a file, and read what became of it. All of these need the full token."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Depends, Query, Request, Response
from fastapi.responses import FileResponse
from msgspec import Struct
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from ....models.errors import NotFoundError, UserError
from ...files.options import ReadOptions
from ...files.preview import Preview
from ...files.rejects import RejectedRow, read_rejects
from ...runtime import import_reports
from ...runtime.erasing import drop_erased_rejects
from ...runtime.import_reports import Imported
from ..bodies import MAX_UPLOAD_BYTES, chunks
from ..errors import json_reply
from ..routing import Id, Name, Routes
from ..service import Service, TheDatabase, TheService
from ..writer import Writer

routes = Routes("imports", "/v1/imports")
_FILE = "application/octet-stream"
FileName = Annotated[str, Query(description="The file's name.")]


class RejectedPage(Struct):
    """A page of an import's rejected rows."""

    rows: list[RejectedRow]
    next: int | None
    """This is the `offset` of the next page, if there is one."""


async def _reading(
    category: Name = None,
    column: Annotated[
        list[str] | None, Query(description="FIELD=NAME, as in text=Comment.")
    ] = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    rating_scale: Annotated[int | None, Query(ge=1, le=1000)] = None,
    lowest_rating: Annotated[int | None, Query(ge=-1000, le=1000)] = None,
    encoding: Name = None,
    source: Name = None,
) -> ReadOptions:
    return ReadOptions(
        column,
        category,
        date_order=date_order,
        rating_scale=rating_scale,
        lowest_rating=lowest_rating,
        encoding=encoding,
        source=source,
    )


Reading = Annotated[ReadOptions, Depends(_reading)]


def _prefix(service: Service) -> str:
    with service.pipeline.database.read() as db:
        return import_reports.upload_prefix(db)


@asynccontextmanager
async def _received(request: Request, service: Service, name: str) -> AsyncIterator[Path]:
    """Save the request's body in a temporary file, which is deleted on leaving."""
    with TemporaryDirectory(prefix=await run_in_threadpool(_prefix, service)) as folder:
        # Sixty characters may take four bytes each, and a file's name has room for 255.
        path = Path(folder, re.sub(r"[^\w.-]+", "-", name)[-60:].lstrip(".") or "upload")
        with path.open("wb") as file:
            async for chunk in chunks(request, MAX_UPLOAD_BYTES):
                await run_in_threadpool(file.write, chunk)
        yield path


@routes.full("/preview", "POST", body=_FILE)
async def preview(
    request: Request, service: TheService, reading: Reading, name: FileName = "upload"
) -> Preview:
    """Show how the file in the body would be read, or the question it raises. Nothing is kept."""
    with service.previews.reserved():
        async with _received(request, service, name) as path:
            return await service.writer.ask(Writer.preview, path, reading)


@routes.full("", "POST", body=_FILE, reply=Imported)
async def upload(
    request: Request,
    service: TheService,
    reading: Reading,
    name: FileName = "upload",
    wait: Annotated[
        bool, Query(description="If false, reply at once with the import's id.")
    ] = True,
) -> Response:
    """Import the file in the body as `run` does. The reply comes when it is all stored."""
    async with AsyncExitStack() as held:
        held.enter_context(service.uploads.reserved())
        path = await held.enter_async_context(_received(request, service, name))
        report = Imported(name=path.name)
        await run_in_threadpool(_save, service, report)
        if wait:
            return json_reply(await service.writer.ask(Writer.upload, path, reading, report))
        reply = json_reply(report)
        reply.background = BackgroundTask(_finish, held.pop_all(), service, path, reading, report)
        return reply


def _save(service: Service, report: Imported) -> None:
    with service.pipeline.database.write() as db:
        import_reports.save(db, report)


async def _finish(
    held: AsyncExitStack, service: Service, path: Path, reading: ReadOptions, report: Imported
) -> None:
    async with held:
        with suppress(UserError):  # Nobody is waiting, and the report says what went wrong.
            await service.writer.ask(Writer.upload, path, reading, report)


@routes.full("")
def list_(database: TheDatabase) -> list[Imported]:
    """List the reports of the latest uploads, newest first."""
    with database.read() as db:
        return import_reports.latest(db)


@routes.full("/{import_id}")
def one(import_id: Id, database: TheDatabase) -> Imported:
    """Get an upload's progress, or its report once it has ended."""
    with database.read() as db:
        return import_reports.find(db, import_id)


@routes.full("/{import_id}/rejects")
def rejects(
    import_id: Id,
    service: TheService,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> RejectedPage:
    """List an upload's rows that could not be used, each with the reason."""
    end = offset + limit
    rows = list(islice(read_rejects(_rejects_file(service, import_id)), offset, end + 1))
    return RejectedPage(rows[:limit], end if rows[limit:] else None)


@routes.full("/{import_id}/rejects/file", reply=_FILE)
def download(import_id: Id, service: TheService) -> Response:
    """Download an upload's rejected rows as CSV or JSON Lines, to mend and import again."""
    path = _rejects_file(service, import_id)
    return FileResponse(path, media_type=_FILE, filename=f"rejected-{path.name}")


def _rejects_file(service: Service, import_id: str) -> Path:
    pipeline = service.pipeline
    name = one(import_id, pipeline.database).rejects
    if not (name and (path := pipeline.settings.rejects_folder / name).is_file()):
        raise NotFoundError(
            "This server holds no rejected rows of that import. They may have expired, or be on "
            "the server that took the file. Import the file again to see them."
        )
    # An erasure that was made on another machine could not reach this one's files.
    drop_erased_rejects(pipeline.database, path)
    return path
