"""A JSON document with a list of records somewhere in it, read a record at a time."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import ijson

from ....models.errors import UserError
from ....processors.decoding.limits import MAX_NESTING
from ..source import Source
from .table import Row, Table

_EVENTS_TO_SEARCH = 50_000
Event = tuple[str, str, Any]


class JsonDocument(Table):
    has_columns = False

    def __init__(self, source: Source, is_known: Callable[[str], bool]) -> None:
        super().__init__(source)
        names: dict[str, set[str]] = defaultdict(set)
        with self._events() as events:
            for path, event, value in islice(events, _EVENTS_TO_SEARCH):
                if event == "map_key":
                    record, item, inner = f".{path}".rpartition(".item")
                    if not item or inner[:1] not in ("", "."):
                        record, item, inner = "", "", path
                    names[f"{record}{item}"[1:]].add(f"{inner}.{value}".lstrip("."))

        def promise(path: str) -> tuple[bool, int, bool]:
            named_so = path.lower().endswith(("reviews.item", "review.item"))
            return named_so, sum(map(is_known, names[path])), bool(path)

        self._path = max(names, key=promise, default="item")
        if self._path not in ("", "item"):
            self.notes.append(f'Reading the list "{self._path.removesuffix(".item")}".')

    def rows(self) -> Iterator[Row]:
        with self._events() as events:
            for position, item in enumerate(ijson.items(events, self._path), 1):
                if isinstance(item, dict):
                    yield Row(position, item)
                else:
                    yield Row(position, {"value": item}, None, "the record is not a JSON object")

    @contextmanager
    def _events(self) -> Iterator[Iterator[Event]]:
        with self.source.open() as file:
            if file.read(3) != BOM_UTF8:
                file.seek(0)
            parsed = ijson.parse(file, buf_size=4096, use_float=True, multiple_values=True)
            try:
                yield self._shallow(parsed)
            except (ijson.JSONError, UnicodeError) as error:
                raise self.source.damaged(error) from None

    def _shallow(self, events: Iterator[Event]) -> Iterator[Event]:
        """The parser spells out each value's path, which costs the square of its depth."""
        for event in events:
            if event[0].count(".") > 2 * MAX_NESTING:
                raise UserError(
                    f"{self.source.name} is nested more than {MAX_NESTING} levels deep."
                )
            yield event
