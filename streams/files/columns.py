"""Choose the column for each field of a review, by its name or, when in doubt, by its values."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from ...models.errors import UserError
from ...processors.decoding.extra import is_personal, words_in
from ...processors.decoding.review import OUTPUT_FIELDS, READERS
from ...processors.decoding.values import is_blank
from . import evidence
from .name_words import is_reply, is_the_shops, may_be_its_date, plain_words, says_nothing, side_of
from .names import GUESS, is_vague, meanings, ranks
from .questions import AmbiguousFileError, take_column

Columns = dict[str, list[str]]
"""This maps each field to its column. A text may join several, and a disabled field has none."""
Sample = dict[str, list[Any]]
"""This maps each column to the values in its first rows that are not blank."""

_PROSE_WORDINESS = 12
"""A column with at least this `_wordiness` may be the text, whatever its name."""
_RIVAL_SHARE = 0.6
"""A column with this share of the words in the fullest one is as likely to be the text."""
_NOT_THE_REVIEW = re.compile(r"translat|url|link|product|item|address")
_ABOUT_THE_WRITER = {"order", "user", "customer", "reviewer", "author", "buyer", "client", "member"}
_NOT_FOR_SALE = {"category", "seller", "store", "shop", "brand", "source", "status", "type", "city"}
_NOT_FOR_SALE |= {"review", "comment", "country", "language", "channel", "region", "state", "group"}
_DEPTH = 5


def flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested objects into columns whose names are joined by dots.

    >>> flattened({"author": {"id": 7}, "stars": 5})
    {'author.id': 7, 'stars': 5}
    """
    flat = {}
    for name, value in fields.items():
        if type(value) is list and is_tagged_union(value):
            value = {tag: inner for each in value for tag, inner in each.items()}
        opens = isinstance(value, dict) and name != "extra" and name not in OUTPUT_FIELDS
        if opens and prefix.count(".") < _DEPTH:
            flat.update(flattened(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat


def is_tagged_union(items: list[Any]) -> bool:
    """Tell whether a list holds one object's parts, as in [{"comment": {…}}, {"reply": {…}}]."""
    tags: set[str] = set()
    for item in items:
        if not isinstance(item, dict) or list(map(type, item.values())) != [dict]:
            return False
        tags.update(item)
    return len(tags) == len(items) > 0


def sample_of(rows: Sequence[Mapping[str, Any]]) -> Sample:
    """Collect each column's values from some rows, leaving out the blank ones."""
    sample: Sample = {}
    for fields in rows:
        for name, value in flattened(fields).items():
            values = sample.setdefault(name, [])
            if not is_blank(value):
                values.append(value)
    return sample


def requested_columns(flags: Sequence[str] | None) -> Columns:
    """Parse the --column flags into the columns that they name for each field."""
    requests: Columns = {}
    for flag in flags or ():
        field, equals, name = (part.strip() for part in flag.partition("="))
        if not equals or field not in READERS:
            raise UserError(
                f"--column {flag} should be FIELD=NAME, with one of: {listed(READERS)}."
            )
        names = requests.setdefault(field, [])
        names += [name] if name else []
        if len(names) > 1 and field != "text":
            raise UserError(f"--column names two columns for {field}. Only text can join several.")
    return requests


def find_requested(requests: Columns, sample: Sample) -> Columns:
    """Return the requested columns as the file spells them. A missing one is an error."""

    def spelt(requested: str) -> str:
        alike = [name for name in sample if normalised_name(name) == normalised_name(requested)]
        if requested in sample or not sample:
            return requested
        if len(alike) != 1:
            raise UserError(f'there is no column "{requested}". The columns are: {listed(sample)}.')
        return alike[0]

    return {field: list(map(spelt, names)) for field, names in requests.items()}


def choose_columns(sample: Sample, requested: Columns, *, needs_text: bool) -> Columns:
    """Choose a column for each field that the user has not named one for."""
    chosen = dict(requested)

    def free() -> Sample:
        taken = {name for names in chosen.values() for name in names}
        return {name: values for name, values in sample.items() if name not in taken}

    # A known name has the first claim on its column, whatever its words suggest for other fields.
    for guessing in (False, True):
        for field in READERS:
            if field != "text" and field not in chosen and (name := _best(field, free(), guessing)):
                chosen[field] = [name]
    if "text" not in chosen:
        sides = [name for name, values in free().items() if is_side(name, values)]
        sides.sort(key=lambda name: side_of(name) == "Cons")
        rest = {name: values for name, values in free().items() if name not in sides}
        name = _text(rest, chosen, named_only=bool(sides))
        if name or sides:
            chosen["text"] = [name, *sides] if name else sides
            if name and "title" not in requested:
                _swap_if_mixed_up(chosen, sample)
        elif needs_text and not chosen.keys() & {"title", "deleted"}:
            raise AmbiguousFileError(
                "no column looks like the reviews' text.",
                take_column("name the text's column", "text"),
                detail=f"The columns are: {listed(sample)}.",
            )
    if not chosen.keys() & {"product_id", "product_name"}:
        chosen |= _id_and_name(free())
    # Beside "review_summary", a "title" that repeats is the product's.
    for name, values in free().items():
        if name.lower() == "title" and chosen.get("title") and evidence.are_repeated(values):
            chosen.setdefault("product_name", [name])
    for field, shows in _SHOWN_BY_VALUES.items():
        if field not in chosen and not (field == "product_name" and "product_id" in chosen):
            found = [name for name, values in free().items() if values and shows(name, values)]
            chosen |= {field: found} if len(found) == 1 else {}
    complete(chosen, free())
    return chosen


def complete(chosen: Columns, free: Collection[str]) -> None:
    """Fill the fields whose columns follow from the others that were chosen."""
    texts = chosen.get("text", [])
    # schema.org calls a review's title its name.
    if "title" not in chosen and "reviewBody" in texts and "name" in free:
        chosen["title"] = ["name"]
    # A table of products that repeats each one for its reviews, as in "name, reviews.text".
    nested = any(name.startswith("reviews.") for name in texts)
    if nested and "product_name" not in chosen and "name" in free:
        chosen["product_name"] = ["name"]
    if "product_id" not in chosen and chosen.get("product_name"):
        chosen["product_id"] = chosen["product_name"]
    # Under our own name, a time of update orders the versions and must not move a review's date.
    if "created_at" not in chosen and chosen.get("updated_at") not in (None, [], ["updated_at"]):
        chosen["created_at"] = chosen["updated_at"]


def candidates(field: str, names: Iterable[str]) -> list[str]:
    """Return the columns whose names could mean a field, the likeliest first."""
    named = (name for name in names if field in ranks(name))
    return sorted(named, key=lambda name: (ranks(name)[field], name != field))


def is_side(name: str, values: list[Any]) -> bool:
    """Tell whether a column holds pros or cons, and not, say, a count of likes."""
    if not side_of(name):
        return False
    return evidence.are_words(values) if values else "like" not in name.lower()


def _best(field: str, sample: Sample, guessing: bool) -> str | None:
    named = [n for n in candidates(field, sample) if (ranks(n)[field] >= GUESS) == guessing]
    fitting = [name for name in named if evidence.fits(field, name, sample[name])]
    if field == "rating":  # Beside "review_rating", "rating" may be the product's average.
        fitting.sort(key=lambda name: evidence.are_averages(sample[name]))
    if guessing:
        return next(iter(without_rivals(field, fitting)), None)
    unseen = [name for name in named if not sample[name] and not is_vague(name, field)]
    return next(iter(fitting + unseen), None)


def without_rivals(field: str, names: list[str]) -> list[str]:
    """Drop weak candidates that compete, such as "room_rating" and "breakfast_rating"."""
    unexplained = {name for name in names if ranks(name)[field] > GUESS + 5}
    if field in ("rating", "created_at") and len(unexplained) > 1:
        return [name for name in names if name not in unexplained]
    return names


def _id_and_name(sample: Sample) -> Columns:
    """Find the product's columns in a pair such as "Plant ID" and "Plant", if the ids repeat."""
    by_words = {tuple(plain_words(name)): name for name in sample}
    for words, name in by_words.items():
        thing = words[:-1]
        if words[-1:] == ("id",) and thing and not {*thing} & (_ABOUT_THE_WRITER | _NOT_FOR_SALE):
            others = (by_words.get((*thing, *end)) for end in (["name"], ["title"], []))
            label, values = next(filter(None, others), None), sample[name]
            if (
                label
                and evidence.are_repeated(values)
                and evidence.fits("product_id", name, values)
            ):
                return {"product_id": [name], "product_name": [label]}
    return {}


_SHOWN_BY_VALUES: dict[str, Callable[[str, list[Any]], bool]] = {
    "rating": lambda name, values: evidence.are_ratings(values, bare=says_nothing(name)),
    "created_at": lambda name, values: (
        may_be_its_date(name) and evidence.are_dates(values, bare=says_nothing(name))
    ),
    "product_name": lambda name, values: (
        name.startswith("column ") and evidence.are_product_names(values)
    ),
}
"""These tests find a field by values alone. A column is taken only if no other passes."""


def _text(sample: Sample, chosen: Columns, *, named_only: bool) -> str | None:
    """Choose the column of the reviews' text, or ask the user if two are about as likely."""
    if sample.get("text") and any(isinstance(value, str) for value in sample["text"]):
        return "text"
    wordiness = {name: _wordiness(values) for name, values in sample.items()}
    named = {name: ranks(name)["text"] for name in sample if "text" in ranks(name)}
    likely = [name for name, rank in named.items() if rank <= 1]
    likely = likely or [name for name, rank in named.items() if GUESS <= rank <= GUESS + 5]
    likely = [name for name in likely if name in _unnested(likely) and wordiness[name]] or [
        name for name, rank in named.items() if rank <= 1
    ]
    possible = [
        name
        for name in sample
        if "text" in meanings(name) or name in likely or may_be_text(name)
        if wordiness[name] >= _PROSE_WORDINESS and (name in named or not named_only)
    ]
    possible = [name for name in possible if not is_the_shops(name)] or possible
    best_named = max((wordiness[name] for name in likely), default=0)
    if likely and (best_named >= _PROSE_WORDINESS / 2 or all(map(is_the_shops, possible))):
        candidates = likely
    else:
        least = _PROSE_WORDINESS / 2 if named_only else 0
        candidates = possible or [name for name in named if wordiness[name] > least]
    if not candidates:
        return None
    # Beside "review_title", "review_content" is the review and "comment_content" the reply.
    if any(map(_says_review, chosen.get("title", []))):
        candidates = list(filter(_says_review, candidates)) or candidates
    bulk = {name: wordiness[name] * len(sample[name]) for name in candidates}
    best = max(candidates, key=bulk.__getitem__)
    for rival in candidates:
        if sample[rival] != sample[best] and bulk[rival] > _RIVAL_SHARE * bulk[best]:
            both = [name for name in sample if name in (best, rival)]
            raise AmbiguousFileError(
                f'"{best}" and "{rival}" could each be the reviews\' text.',
                *(take_column(f'take only "{name}"', "text", name) for name in both),
                take_column("join them", "text", *both),
                take_column("take another column", "text"),
                detail=f"The columns are: {listed(sample)}.",
            )
    # A shop's replies are often longer than the reviews that they answer.
    customers = [
        name for name in candidates if bulk[name] and not evidence.are_replies(sample[name])
    ]
    return max(customers, key=bulk.__getitem__, default=best)


def _unnested(names: list[str]) -> list[str]:
    """Prefer names whose last part is known, such as "comment.text" to "comment.originalText"."""
    return [name for name in names if ranks(name)["text"] < GUESS + 5] or names


def _says_review(name: str) -> bool:
    return name.lower().startswith("review")


def _swap_if_mixed_up(chosen: Columns, sample: Sample) -> None:
    """Swap the title and the text if "Summary" holds far more words than the text's column."""
    titles, texts = chosen.get("title", []), chosen["text"]
    if [name.lower() for name in titles] == ["summary"] and texts != ["text"] and not texts[1:]:
        title, text = (_wordiness(sample[chosen[field][0]]) for field in ("title", "text"))
        if title >= max(_PROSE_WORDINESS, 2 * text):
            chosen["title"], chosen["text"] = chosen["text"], chosen["title"]


def _wordiness(values: list[Any]) -> float:
    """Score how much a column is like review text: its mean length, counting repeats once."""
    distinct = {value for value in values if isinstance(value, str)}
    length = sum(len(text) if evidence.has_words(text) else min(len(text), 3) for text in distinct)
    return length / max(1, len(values))


def may_be_text(name: str) -> bool:
    """Tell whether an unknown name could be the text's. A long one is a survey's question."""
    if meanings(name) or name in OUTPUT_FIELDS or is_reply(name):
        return False
    is_question = len(words_in(name)) > 3 and " " in name
    return is_question or not (_NOT_THE_REVIEW.search(name.lower()) or is_personal(name))


def normalised_name(name: str) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    return "".join(filter(str.isalnum, name.lower()))


def listed(names: Collection[str]) -> str:
    """Join columns' names for a message, shortening long names and a long list."""
    shown = ", ".join(repr(name[:40])[1:-1] for name in list(names)[:60])
    return shown + (", …" if len(names) > 60 else "")
