"""Read XML feeds, such as Google Merchant's and Bazaarvoice's, a review at a time.

A document that declares an entity is refused, and nothing outside the file is ever fetched.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NoReturn
from xml.parsers import expat

from ....models.errors import UserError
from ....processors.decoding.limits import MAX_NESTING, MAX_RECORD_BYTES, TOO_DEEP, TOO_LONG
from ..name_words import is_reply, side_of
from ..names import field_of, is_text
from ..source import Source
from .json_wrappers import about_product
from .table import Recogniser, Row, Table

_CHUNK = 64 * 1024
_EVENTS_SAMPLED = 300_000
_MOST_INHERITED = 200
_LONGEST_NAME = 100
_Path = tuple[str, ...]
_Event = tuple[str, dict[str, str]] | str | None
"""An event is a start tag with its attributes, a run of text, or None for an end tag."""


@dataclass(slots=True)
class _Element:
    name: str
    attributes: dict[str, str]
    parts: "list[_Element | str]" = field(default_factory=list)

    def text(self) -> str:
        """Return all the text inside, with a line break for each tag that would show as one."""
        inner = "".join(part if isinstance(part, str) else part.text() for part in self.parts)
        return f"{inner}\n" if self.name in ("br", "p", "li") else inner

    def children(self) -> "list[_Element]":
        """Return the child elements, or none if they only mark up this element's own text."""
        if any(isinstance(part, str) and part.strip() for part in self.parts):
            return []
        children = [part for part in self.parts if isinstance(part, _Element)]
        return [] if all(child.name in ("br", "p") for child in children) else children


class XmlFeed(Table):
    """A table of an XML feed's review elements, numbered by record."""

    has_columns = False

    def __init__(self, source: Source, is_known: Recogniser) -> None:
        super().__init__(source)
        self._record = self._record_name(is_known)

    def original(self, row: Row) -> bytes:
        return json.dumps(row.fields, ensure_ascii=False).encode()

    def rows(self) -> Iterator[Row]:
        around: list[_Element] = []
        events, position = self._events(), 0
        for event in events:
            if isinstance(event, tuple) and event[0] == self._record:
                position += 1
                if record := _read_element(_Element(*event), events):
                    yield Row(position, _with_product(_columns(record), around))
                else:
                    yield Row(position, {}, None, TOO_LONG)
            elif isinstance(event, tuple):
                around.append(_Element(*event))
            elif isinstance(event, str):
                if around and len(around[-1].parts) < _MOST_INHERITED and event.strip():
                    around[-1].parts.append(event)
            elif (closed := around.pop()) and around and closed.parts:
                # Only what a review could inherit is kept: a product's name, say.
                is_plain = all(isinstance(part, str) for part in closed.parts)
                if is_plain and len(around[-1].parts) < _MOST_INHERITED:
                    around[-1].parts.append(closed)

    def _record_name(self, is_known: Recogniser) -> str | None:
        """Name the element that holds a review: "review", or else the one whose parts fit best."""
        inside: dict[_Path, set[str]] = defaultdict(set)
        counts: Counter[_Path] = Counter()
        path: _Path = ()
        events = self._events()
        for event in islice(events, _EVENTS_SAMPLED):
            if isinstance(event, tuple):
                inside[path].add(event[0])
                path = (*path, event[0])
                inside[path].update(event[1])
                counts[path] += 1
            elif event is None:
                path = path[:-1]

        def is_a_reply(path: _Path) -> bool:
            return is_reply(path[-1]) and any(map(is_text, inside[path[:-1]] | inside[path[:-2]]))

        def likelihood(path: _Path) -> tuple[bool, bool, int, int]:
            names = inside[path]
            leaves = [
                name for name in names if not any(map(is_known, inside.get((*path, name), ())))
            ]
            has_text = any(map(is_text, leaves))
            is_named = path[-1].lower() == "review" and has_text
            return is_named, has_text, sum(map(is_known, leaves)), counts[path]

        paths = [path for path in counts if inside[path] and not is_a_reply(path)]
        best = max(paths, key=likelihood, default=None)
        if not (best and likelihood(best)[1]):
            # A feed may list thousands of products before its first review.
            starts = (event[0] for event in events if isinstance(event, tuple))
            if name := next((name for name in starts if name.lower() == "review"), None):
                return name
        return best[-1] if best and (likelihood(best)[2] or counts[best] > 1) else None

    def _events(self) -> Iterator[_Event]:
        found: list[_Event] = []
        depth = 0

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > MAX_NESTING:
                raise UserError(f"{self.source.name}: {TOO_DEEP}.")
            own = {_local(key): text for key, text in attributes.items() if key[:5] != "xmlns"}
            if name in ("field", "column"):  # As in <field name="rating">5</field>.
                name = own.pop("name", name)
            found.append((_local(name), own))

        def end(name: str) -> None:
            nonlocal depth
            depth -= 1
            found.append(None)

        def refuse_entity(name: str, *_: object) -> NoReturn:
            raise UserError(
                f"{self.source.name} has an entity of its own, {name[:40]!r}, and those are never "
                "expanded. Export it without a DOCTYPE."
            )

        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = found.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
        with self.source.open() as file:
            chunk, read = file.read(_CHUNK).lstrip(), 0
            while True:
                try:
                    parser.Parse(chunk, not chunk)
                except expat.ExpatError as error:
                    raise UserError(f"{self.source.name} is not valid XML: {error}.") from None
                # Expat holds an unfinished tag or comment, and scans it again with each chunk.
                if (read := read + len(chunk)) - parser.CurrentByteIndex > MAX_RECORD_BYTES:
                    raise UserError(
                        f"{self.source.name} has a tag of over {MAX_RECORD_BYTES:,} bytes."
                    )
                yield from found
                found.clear()
                if not chunk:
                    return
                chunk = file.read(_CHUNK)


def _local(name: str) -> str:
    return name.rpartition(":")[2][:_LONGEST_NAME]


def _read_element(element: _Element, events: Iterator[_Event]) -> _Element | None:
    """Read an element up to its end tag. Return None if it is too large for a record."""
    inside, size = [element], 0
    for event in events:
        if event is None:
            inside.pop()
            if not inside:
                break
        elif isinstance(event, str):
            if (size := size + len(event)) <= MAX_RECORD_BYTES:
                inside[-1].parts.append(event)
        else:
            child = _Element(*event)
            # A column's name holds those of the elements around it.
            size += _LONGEST_NAME * (1 + len(child.attributes))
            if (size := size + sum(map(len, child.attributes.values()))) <= MAX_RECORD_BYTES:
                inside[-1].parts.append(child)
            inside.append(child)
    return element if size <= MAX_RECORD_BYTES else None


def _columns(element: _Element, prefix: str = "") -> dict[str, Any]:
    """Flatten an element into columns, joining nested names by dots and numbering repeats."""
    columns: dict[str, Any] = {prefix + key: text for key, text in element.attributes.items()}
    seen: Counter[str] = Counter()
    children = element.children()
    if not prefix and not children and (text := element.text().strip()):
        columns.setdefault("text", text)
    for child in children:
        own = child.name
        seen[own] += 1
        name = prefix + (own if seen[own] == 1 else f"{own} ({seen[own]})")
        parts = child.children()
        if side_of(own):
            items = [part.text().strip() for part in parts or [child]]
            columns.setdefault(prefix + own, [])
            if isinstance(columns[prefix + own], list):
                columns[prefix + own] += items
            continue
        if not parts:
            columns[name] = child.text().strip()
        columns |= _columns(child, f"{name}.")
    return columns


def _with_product(columns: dict[str, Any], around: list[_Element]) -> dict[str, Any]:
    """Add to a review's columns the details of the product that it is listed under."""
    for element in reversed(around):
        parts = (part for part in element.parts if isinstance(part, _Element))
        facts = element.attributes | {part.name: part.text().strip() for part in parts}
        is_product = field_of(element.name) == "product_id"
        named = {name.lower(): value for name, value in facts.items()} if is_product else facts
        if "externalid" in named:
            named["id"] = named["externalid"]
        if about := about_product(named, listed=is_product):
            has = set(map(field_of, columns))
            columns |= {name: each for name, each in about.items() if field_of(name) not in has}
    return columns
