"""Processes that tag for their parent. Reviews go there and back as JSON Lines."""

import multiprocessing
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Literal

import msgspec

from ...processors import reviews
from ...processors.events import Review
from ...processors.store.interface import StoreError
from ...processors.tagging import Tagging
from ..process import become_child

_reviews_in = msgspec.json.Decoder(Review).decode_lines


class Helpers:
    """Each has its own pipe: on a shared one, a helper killed in mid-reply would block all."""

    def __init__(
        self, count: int, start: Literal["fork", "spawn"], tagging: Callable[[], Tagging]
    ) -> None:
        self.count = count
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._processes: list[multiprocessing.Process] = []
        context: Any = multiprocessing.get_context(start)
        for _ in range(count):
            ours, theirs = context.Pipe()
            with theirs:
                helper = context.Process(target=_help, args=(theirs, tagging), daemon=True)
                helper.start()
            self._processes.append(helper)
            self._idle.put(ours)

    @property
    def are_alive(self) -> bool:
        return all(helper.is_alive() for helper in self._processes)

    def tag(self, batch: Sequence[Review]) -> bytes:
        """Call it from `count` threads."""
        pipe = self._idle.get()
        try:
            pipe.send(reviews.encode_lines(batch))
            reply: bytes | Exception = pipe.recv()
        except (EOFError, OSError):
            raise StoreError(
                "A process that was tagging has been killed, perhaps for lack of memory. Try again."
            ) from None
        finally:
            self._idle.put(pipe)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        for helper in self._processes:
            helper.kill()
            helper.join()


def _help(pipe: Connection, make_tagging: Callable[[], Tagging]) -> None:
    become_child()
    tagging = make_tagging()
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            pipe.send(_reply(tagging, pipe.recv()))


def _reply(tagging: Tagging, lines: bytes) -> bytes | Exception:
    try:
        return reviews.encode_lines(tagging.process(_reviews_in(lines)))
    except Exception as error:
        error.add_note(traceback.format_exc())  # It crosses without its traceback.
        return error
