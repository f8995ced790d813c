"""Find the records inside a JSON value that only wraps them, such as an API's answer."""

from collections.abc import Iterator
from typing import Any

from ..name_words import is_reply
from ..names import field_of, is_last_resort, is_text
from .table import Recogniser

_DEPTH = 6
_INHERITED = ("product_id", "product_name", "category")
_AS_A_PRODUCT = {"id": "product_id", "name": "product_name", "title": "product_name"}


def records_in(value: Any, is_known: Recogniser, depth: int = 0) -> Iterator[Any]:
    """Yield the records that a value wraps, or else the value itself.

    Reviews that are listed under a product inherit its id, name and category.

    >>> answer = {"sku": "k1", "data": {"reviews": [{"body": "Good"}]}}
    >>> list(records_in(answer, lambda name: name == "body"))
    [{'body': 'Good', 'sku': 'k1'}]
    """
    inner = _wrapped(value, is_known) if isinstance(value, dict) and depth < _DEPTH else None
    if inner is None:
        yield value
        return
    about = about_product(value, listed=depth > 0)
    for item in inner:
        for record in records_in(item, is_known, depth + 1):
            if about and isinstance(record, dict):
                has = set(map(field_of, record))
                record |= {name: each for name, each in about.items() if field_of(name) not in has}
            yield record


def is_wrapper(fields: dict[str, Any], is_known: Recogniser) -> bool:
    """Tell whether an object only wraps records, instead of being one."""
    return _wrapped(fields, is_known) is not None


def _wrapped(fields: dict[str, Any], is_known: Recogniser) -> list[Any] | None:
    if any(isinstance(value, str) and is_text(name) for name, value in fields.items()):
        return None
    if isinstance(graph := fields.get("@graph"), list):  # JSON-LD describes a whole page.
        things = (each for each in graph if isinstance(each, dict))
        return [each for each in things if each.keys() & {"review", "reviews", "reviewBody"}]
    if columns := _columns(fields):
        return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]
    if (keyed := _keyed(fields)) is not None:
        return keyed

    def likelihood(found: tuple[str, list[Any]]) -> tuple[bool, int]:
        name, items = found
        first = items[0] if items else {}
        holds_reviews = any(_is_reviews(inner) for inner, _ in _lists_in(first))
        return _is_reviews(name) or holds_reviews, _known_in(first, is_known)

    if best := max(_lists_in(fields), key=likelihood, default=None):
        named_so, known = likelihood(best)
        plain = [name for name, value in fields.items() if not isinstance(value, dict | list)]
        is_review = "rating" in fields or any(map(_is_review_id, fields))
        if named_so or (not is_review and known > sum(map(is_known, plain))):
            return best[1]
    return None


def _columns(fields: dict[str, Any]) -> list[list[Any]] | None:
    """Return the columns of a table that is written column by column, as pandas does, or None."""
    columns = [
        list(each.values()) if isinstance(each, dict) and all(map(str.isdigit, each)) else each
        for each in fields.values()
    ]
    if not all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
        return None
    texts = [each for name, each in zip(fields, columns, strict=True) if is_text(name)]
    return columns if texts and not any(isinstance(cell, dict) for cell in texts[0]) else None


def _keyed(fields: dict[str, Any]) -> list[Any] | None:
    """Return the records of an object that maps ids to records or to lists of them, or None."""
    if not all(isinstance(value, dict | list) for value in fields.values()):
        return None
    if any(field_of(name) in ("text", "rating") and name.isalpha() for name in fields):
        return None
    if len(fields) < 2 and not any(map(str.isdigit, "".join(fields))):
        return None
    groups = [each if isinstance(each, list) else [each] for each in fields.values() if each]
    if not groups or not all(isinstance(item, dict) for group in groups for item in group):
        return None
    if 2 * sum(_holds_text(group[0]) for group in groups) <= len(groups):
        return None
    row_numbers = list(fields) == list(map(str, range(len(fields))))
    records: list[Any] = []
    for key, value in fields.items():
        if isinstance(value, list):
            records += ({"key": key} | item for item in value)
        elif row_numbers or "review_id" in map(field_of, value):
            records.append(value)
        elif value:
            records.append({"id": key} | value)
    return records


def _holds_text(record: dict[str, Any]) -> bool:
    """Tell whether an object is a review, or a product that lists its reviews."""
    return any(
        is_text(name) if isinstance(value, str) else isinstance(value, list) and _is_reviews(name)
        for name, value in record.items()
    )


def _lists_in(fields: dict[str, Any], depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    for name, value in fields.items():
        if isinstance(value, list):
            if (
                (isinstance(value[0], dict) and not _are_replies(name))
                if value
                else _is_reviews(name)
            ):
                yield name, value
        elif isinstance(value, dict) and depth < _DEPTH:
            if keyed := _keyed(value):
                yield name, keyed
            else:
                yield from _lists_in(value, depth + 1)


def _are_replies(name: str) -> bool:
    """Tell whether a list's name means replies. "Responses" may well be the reviews."""
    return is_reply(name) and not name.lower().startswith("response")


def _known_in(record: dict[str, Any], is_known: Recogniser) -> int:
    inside = (name for value in record.values() if isinstance(value, dict) for name in value)
    return sum(map(is_known, {*record, *inside}))


def about_product(fields: dict[str, Any], *, listed: bool) -> dict[str, Any]:
    """Return the fields of an object that describe a product, for its reviews to inherit.

    An "id" or a "name" is a product's only if the object is one of several, or has a SKU.
    """
    plain = {name: value for name, value in fields.items() if isinstance(value, str | int)}
    about = {name: value for name, value in plain.items() if field_of(name) in _INHERITED}
    if listed or about or fields.get("@type") == "Product":
        has = set(map(field_of, about))
        vague = _AS_A_PRODUCT.items()
        about |= {field: plain[name] for name, field in vague if name in plain and field not in has}
    return about


def _is_review_id(name: str) -> bool:
    return field_of(name) == "review_id" and not is_last_resort(name, "review_id")


def _is_reviews(name: str) -> bool:
    return name.lower().endswith("reviews") or name == "review"
