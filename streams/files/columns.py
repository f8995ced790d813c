"""Choosing the column for each field: by its name and, where names leave doubt, by its values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.dates import moment, numbers_in
from ...processors.decoding.extra import is_personal, words_in
from ...processors.decoding.ratings import written_rating
from ...processors.decoding.review import OUTPUT_FIELDS, READERS
from ...processors.decoding.values import is_blank
from .names import is_last_resort, meanings

Columns = dict[str, list[str]]
"""For each field, its column. A text may join several, and a field that is turned off has none."""
Sample = dict[str, list[Any]]
"""The values that are not blank in each column's first rows."""

_PROSE = 12
"""The `_wordiness` from which a column is taken for reviews whatever its name."""
_RIVAL = 0.6
"""A column with this share of the words in the fullest one is as likely to be the text."""
_NOT_THE_REVIEW = re.compile(r"repl(?:y|ies)|response|translat|url|link|product|item|address")
_DEPTH = 3


def flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects as columns of their own.

    >>> flattened({"author": {"id": 7}, "stars": 5})
    {'author.id': 7, 'stars': 5}
    """
    flat = {}
    for name, value in fields.items():
        opens = isinstance(value, dict) and name != "extra" and name not in OUTPUT_FIELDS
        if opens and prefix.count(".") < _DEPTH:
            flat.update(flattened(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat


def sample_of(rows: Sequence[Mapping[str, Any]]) -> Sample:
    sample: Sample = {}
    for fields in rows:
        for name, value in flattened(fields).items():
            values = sample.setdefault(name, [])
            if not is_blank(value):
                values.append(value)
    return sample


def wishes_in(flags: Sequence[str] | None) -> Columns:
    """What the --column flags ask for."""
    wishes: Columns = {}
    for flag in flags or ():
        field, equals, name = (part.strip() for part in flag.partition("="))
        if not equals or field not in READERS:
            raise UserError(
                f"--column {flag} should be FIELD=NAME, with one of: {_listed(READERS)}."
            )
        names = wishes.setdefault(field, [])
        names += [name] if name else []
        if len(names) > 1 and field != "text":
            raise UserError(f"--column names two columns for {field}. Only text can join several.")
    return wishes


def find_wished(wishes: Columns, sample: Sample) -> Columns:
    """The same columns as the file spells them."""

    def spelt(wish: str) -> str:
        alike = [name for name in sample if _squashed(name) == _squashed(wish)]
        if wish in sample or not sample:
            return wish
        if len(alike) != 1:
            raise UserError(f'there is no column "{wish}". The columns are: {_listed(sample)}.')
        return alike[0]

    return {field: list(map(spelt, names)) for field, names in wishes.items()}


def choose_columns(sample: Sample, wished: Columns, *, needs_text: bool) -> Columns:
    chosen = dict(wished)

    def free() -> Sample:
        taken = {name for names in chosen.values() for name in names}
        return {name: values for name, values in sample.items() if name not in taken}

    for field in READERS:
        if field != "text" and field not in chosen and (name := _best(field, free())):
            chosen[field] = [name]
    if "text" not in chosen:
        if name := _text(free(), chosen):
            chosen["text"] = [name]
            if "title" not in wished:
                _swap_if_mixed_up(chosen, sample)
        elif needs_text and not chosen.keys() & {"title", "deleted"}:
            raise UserError(
                f"no column looks like the reviews' text. The columns are: {_listed(sample)}. "
                "Name it with --column text=NAME."
            )
    # A table of products that repeats each one for its reviews, as in "name, reviews.text".
    nested = any(name.startswith("reviews.") for name in chosen.get("text", []))
    if nested and "product_name" not in chosen and "name" in free():
        chosen["product_name"] = ["name"]
    if "product_id" not in chosen and chosen.get("product_name"):
        chosen["product_id"] = chosen["product_name"]
    return chosen


def _best(field: str, sample: Sample) -> str | None:
    named = sorted(
        (name for name in sample if field in meanings(name)),
        key=lambda name: (meanings(name)[field], name != field),
    )
    fitting = [name for name in named if _fits(field, name, sample[name])]
    unseen = [name for name in named if not sample[name] and not is_last_resort(name, field)]
    return next(iter(fitting + unseen), None)


def _fits(field: str, name: str, values: list[Any]) -> bool:
    """Our own name is believed, so that its bad values are reported and not passed over."""
    if name == field and field != "user_id":
        return bool(values)
    some = values if field == "user_id" else values[:: len(values) // 50 + 1]
    read, bad = [], 0
    for value in some:
        try:
            read.append(_reading(field, value))
        except BadRecord:
            bad += 1
    read = [each for each in read if each is not None]
    if field == "rating" and is_last_resort(name, field) and max(read, default=0) <= 1:
        return False
    return bool(read) and len(read) >= bad


def _reading(field: str, value: Any) -> Any:
    """The value as that field, before the file's scale and order of dates are known."""
    if field == "rating":
        number, _ = written_rating(value) or (0, None)
        if not 0 <= number <= 100:
            raise BadRecord("is not a rating")
        return number
    if field.endswith("_at"):
        return (isinstance(value, str) and numbers_in(value)) or moment(value)
    return READERS[field](value)


def _text(sample: Sample, chosen: Columns) -> str | None:
    if sample.get("text") and any(isinstance(value, str) for value in sample["text"]):
        return "text"
    wordiness = {name: _wordiness(values) for name, values in sample.items()}
    ranks = {name: meanings(name)["text"] for name in sample if "text" in meanings(name)}
    likely = [name for name, rank in ranks.items() if rank <= 1]
    possible = [
        name
        for name in sample
        if name in ranks or not (meanings(name) or _is_something_else(name))
        if wordiness[name] >= _PROSE
    ]
    best_named = max((wordiness[name] for name in likely), default=0)
    if likely and (best_named >= _PROSE / 2 or not possible):
        candidates = likely
    else:
        candidates = possible or [name for name in ranks if wordiness[name]]
    if not candidates:
        return None
    # Beside "review_title", "review_content" is the review and "comment_content" the reply.
    if any(map(_says_review, chosen.get("title", []))):
        candidates = list(filter(_says_review, candidates)) or candidates
    bulk = {name: wordiness[name] * len(sample[name]) for name in candidates}
    best = max(candidates, key=bulk.__getitem__)
    for rival in candidates:
        if sample[rival] != sample[best] and bulk[rival] > _RIVAL * bulk[best]:
            raise UserError(
                f'"{best}" and "{rival}" could each be the reviews\' text. The columns are: '
                f"{_listed(sample)}. Choose with --column text=NAME, or give it twice to join them."
            )
    return best


def _says_review(name: str) -> bool:
    return name.lower().startswith("review")


def _swap_if_mixed_up(chosen: Columns, sample: Sample) -> None:
    """Some files have a two-word "Review" and, under "Summary", all that the customer wrote."""
    if [name.lower() for name in chosen.get("title", [])] == ["summary"] and chosen["text"] != [
        "text"
    ]:
        title, text = (_wordiness(sample[chosen[field][0]]) for field in ("title", "text"))
        if title >= max(_PROSE, 2 * text):
            chosen["title"], chosen["text"] = chosen["text"], chosen["title"]


def _wordiness(values: list[Any]) -> float:
    """Review text is long and varied: this is the mean length, counting each value once."""
    distinct = {value for value in values if isinstance(value, str)}
    length = sum(len(text) if _has_words(text) else min(len(text), 3) for text in distinct)
    return length / max(1, len(values))


def _has_words(text: str) -> bool:
    letters = sum(map(str.isalpha, text[:40]))
    spaced = " " in text or not text.isascii()
    return spaced and 2 * letters > len(text[:40]) and not text.startswith(("http", "[", "{"))


def _is_something_else(name: str) -> bool:
    """A long name is a survey's question, whatever words it holds."""
    if name in OUTPUT_FIELDS:
        return True
    return len(words_in(name)) <= 3 and bool(
        _NOT_THE_REVIEW.search(name.lower()) or is_personal(name)
    )


def _squashed(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _listed(names: Mapping[str, object]) -> str:
    shown = ", ".join(repr(name[:40])[1:-1] for name in list(names)[:60])
    return shown + (", …" if len(names) > 60 else "")
