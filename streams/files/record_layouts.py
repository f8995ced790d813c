"""Infer the layout of a record that comes alone: on a pipe, from Kafka or over HTTP.

There is no column to look over, so names decide. What a record means then never depends on those
before it, and every worker reads it alike.
"""

import logging
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from ...processors.decoding import BadRecord
from ...processors.decoding.limits import MAX_NAME_LENGTH
from ...processors.decoding.review import READERS
from . import evidence
from .columns import (
    Columns,
    candidates,
    complete,
    flattened,
    may_be_text,
    normalised_name,
    without_rivals,
)
from .inference import describe, given_layout, with_columns
from .layout import Layout
from .name_words import is_the_shops, side_of
from .names import GUESS, is_text, is_vague, ranks
from .not_reviews import check_for
from .options import RecordOptions

log = logging.getLogger(__name__)
_OUR_NAMES = {*READERS, "extra"}
_LAYOUTS_CACHED, MOST_FIELDS, _SHAPES_LOGGED = 128, 1000, 20
_ESSENTIAL = ("review_id", "product_id", "user_id", "rating", "created_at", "text")
"""A bad value in one of these fields is reported. In any other, it shows that the name misled."""
_SENTENCE = 30
"""A field of an unknown name and at least this length is the text, if no other is."""


class RecordLayouts:
    """A cache of the layouts of single records, by their fields' names. Threads may share it."""

    def __init__(self, options: RecordOptions, source: str | None = None) -> None:
        self._given = given_layout(options, source)
        self._plain = with_columns(self._given, {}, {})
        self._cached_layout = lru_cache(_LAYOUTS_CACHED)(self._layout)
        self._logged: set[str] = set()

    def named(self, field: str) -> str | None:
        """Return the column that the user gave for a field, if any."""
        return next(iter(self._given.columns.get(field, [])), None)

    def layout_of(self, fields: dict[str, Any]) -> Layout:
        """Return the layout by which to read a record that has these fields."""
        is_our_deletion = fields.keys() == {"review_id", "deleted"}
        if is_our_deletion or (not self._given.columns and _is_ours(fields)):
            return self._plain
        flat = flattened(fields)
        if _is_too_wide(flat):
            if "text" in fields and not self._given.columns:
                return self._plain
            raise BadRecord(
                f"the record has over {MOST_FIELDS:,} fields, or a name of over "
                f"{MAX_NAME_LENGTH} characters"
            )
        names = tuple(flat)
        columns = self._columns(flat, _ranked(names))
        return self._cached_layout(names, tuple((field, *own) for field, own in columns.items()))

    def _columns(self, flat: dict[str, Any], ranked: Columns) -> Columns:
        # A record without the column that the user named is read as if none had been.
        chosen = {
            field: found
            for field, requests in self._given.columns.items()
            if (found := [name for requested in requests for name in _spelt(requested, flat)])
            or not requests
        }
        free = dict(flat)
        for names in chosen.values():
            for name in names:
                free.pop(name, None)
        for field, names in ranked.items():
            for name in names if field not in chosen else ():
                if name in free and _suits(field, name, free[name]):
                    chosen[field] = [name]
                    del free[name]
                    break
        if not any(name in flat for name in self._given.columns.get("text", ())):
            sides = [name for name in free if side_of(name) and _is_side(free[name])]
            sides.sort(key=lambda name: side_of(name) == "Cons")
            if texts := [*chosen.get("text", ()), *sides] or _unnamed_text(flat, free):
                chosen["text"] = chosen["text"] if chosen.get("text") == [] else texts
        complete(chosen, free)
        return chosen

    def _layout(self, names: tuple[str, ...], chosen: tuple[tuple[str, ...], ...]) -> Layout:
        # Values are left out, so that none is logged, and each user is judged by their own name.
        sample: dict[str, list[Any]] = {name: [] for name in names}
        layout = with_columns(self._given, {field: own for field, *own in chosen}, sample)
        note = " ".join(describe(layout, sample, []).lines())
        is_ours = "text" in names and all(own == [field] for field, own in layout.columns.items())
        if not is_ours and note not in self._logged and len(self._logged) < _SHAPES_LOGGED:
            self._logged.add(note)
            log.info("Records of a new shape. %s", note)
        return layout


def _is_ours(fields: dict[str, Any]) -> bool:
    """Tell whether a record has our own names, and no others that could mean anything."""
    if "product_name" in fields and "product_id" not in fields:
        return False
    others = fields.keys() - _OUR_NAMES
    if others and ("text" not in fields or _is_too_wide(others)):
        return False
    return all(_means_nothing(name) and type(fields[name]) not in (dict, list) for name in others)


def _is_too_wide(names: Collection[str]) -> bool:
    """Tell whether there are too many names, or too long a one, to analyse and cache."""
    return len(names) > MOST_FIELDS or max(map(len, names), default=0) > MAX_NAME_LENGTH


@lru_cache(4096)
def _means_nothing(name: str) -> bool:
    return not (ranks(name) or side_of(name) or check_for(name))


@lru_cache(_LAYOUTS_CACHED)
def _ranked(names: tuple[str, ...]) -> Columns:
    """Return the names that could mean each field, with the surest fields first."""
    ranked = {field: without_rivals(field, candidates(field, names)) for field in READERS}
    # Beside "review_body", a "comment" is likelier to be the shop's.
    ranked["text"].sort(key=lambda name: (name != "text", not is_text(name), "comment" in name))
    ranked["text"] = [name for name in ranked["text"] if ranks(name)["text"] <= GUESS + 6]
    found = [(field, own) for field, own in ranked.items() if own]
    return dict(sorted(found, key=lambda pair: is_vague(pair[1][0], pair[0])))


def _spelt(requested: str, flat: dict[str, Any]) -> list[str]:
    if requested in flat:
        return [requested]
    return [name for name in flat if normalised_name(name) == normalised_name(requested)][:1]


def _suits(field: str, name: str, value: Any) -> bool:
    if name == field or value is None:
        return True
    if field == "text":
        return isinstance(value, str)
    if field in _ESSENTIAL and not is_vague(name, field):
        return not isinstance(value, bool | list)
    try:
        return evidence.fits(field, name, [value]) or not READERS[field](value)
    except BadRecord:
        return False


def _is_side(value: Any) -> bool:
    return bool(value) and evidence.are_words([value])


def _unnamed_text(flat: dict[str, Any], free: dict[str, Any]) -> list[str]:
    if flat.get("deleted"):
        return []
    sentences = [
        name
        for name, value in free.items()
        if isinstance(value, str) and len(value) >= _SENTENCE and evidence.has_words(value)
        if may_be_text(name) and not is_the_shops(name)
    ]
    if sentences[1:]:
        raise BadRecord(
            f'"{sentences[0][:40]}" and "{sentences[1][:40]}" could each be the review\'s text; '
            "choose with --column text=NAME"
        )
    return sentences
