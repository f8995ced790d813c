"""Turn each kind of error into an HTTP status and a JSON reply."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from msgspec.json import encode
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ...models.errors import NotFoundError, UnavailableError, UserError
from ...processors.decoding.values import replace_unstorable
from ..files.questions import AmbiguousFileError, Question


class BusyError(UserError):
    """Nothing was stored, and the same request will work later."""


class TooLargeError(UserError):
    """Nothing was stored, and the request must be split."""


class Problem(Struct, omit_defaults=True):
    """The body of an error's reply."""

    detail: str
    """This says what went wrong and what to do about it."""
    question: Question | None = None
    """If a file cannot be read as it is, this says what is unclear and the possible answers."""


_STATUSES = {NotFoundError: 404, TooLargeError: 413, BusyError: 429, UnavailableError: 503}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


def json_reply(content: object, status: int = 200) -> Response:
    """Encode content as a JSON response, with any headers that its status calls for."""
    return Response(encode(content), status, _HEADERS.get(status), "application/json")


def problem(status: int, detail: str) -> Response:
    """Make an error's response from its status and its message."""
    return json_reply(Problem(replace_unstorable(detail)), status)


def add_error_handlers(app: FastAPI) -> None:
    """Make the app answer each expected kind of error with a `Problem`."""

    @app.exception_handler(UserError)
    async def mistake(_: Request, error: UserError) -> Response:
        statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return problem(next(statuses, 422), str(error))

    @app.exception_handler(AmbiguousFileError)
    async def ambiguous(_: Request, error: AmbiguousFileError) -> Response:
        return json_reply(Problem(str(error), error.question), 422)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{each['loc'][1]}: {each['msg']}." for each in error.errors())
        return problem(422, " ".join(faults))

    @app.exception_handler(HTTPException)
    async def refusal(_: Request, error: HTTPException) -> Response:
        reply = problem(error.status_code, error.detail)
        reply.headers.update(error.headers or {})
        return reply

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "The body was cut short, so none of it was used.")

    @app.exception_handler(OSError)
    async def disk(_: Request, error: OSError) -> Response:
        return problem(503, f"The server could not use its disk: {error.strerror}.")
