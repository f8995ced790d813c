"""Test a column's values for signs of which field it holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ...processors.decoding import BadRecord
from ...processors.decoding.dates import numbers_in, parse_date
from ...processors.decoding.ratings import STARS, parse_rating
from ...processors.decoding.review import READERS
from .names import is_vague, meanings

_IDS = ("review_id", "product_id", "user_id")
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+(\d\d)")
_ZEROED = re.compile(r"[1-9]\d{5}0{6,}(?:\.0)?")
"""This matches what a rounded id becomes when the spreadsheet is saved as a workbook."""
_SAYS_STARS = re.compile(r"[★⭐]|\bstars?\b|out of", re.IGNORECASE)
_COUNTED_TIME = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?|4\d{4}\.\d{3,}")
"""This matches seconds or milliseconds since 1970, or a spreadsheet's day with its time."""
_YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "t", "f"}
_REPLY = re.compile(
    r"^\W*(?:dear|hi|hello|hallo|hola|bonjour|liebe|sehr geehrte)\b|^(?:亲|尊敬的|안녕하세요)"
    r"|thanks?(?: you)?(?: \w+){0,3} for (?:your|taking|shopping|choosing|sharing|telling|letting)"
    r"|\bwe(?:['’]re| are)(?: \w+){0,2} (?:sorry|glad|delighted)|\bwe apologi|sorry to hear"
    r"|please (?:contact|e-?mail|reach)|\bour (?:\w+ ){0,2}team\b",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"\b(?:stars?|good|great|nice|best|love[ds]?|excellent|perfect|awesome|amazing|wonderful|super"
    r"|ok|okay|fine|fair|bad|poor|worst|awful|terrible|disappoint\w*|recommend\w*|worth|buy|product"
    r"|purchase|review|title|untitled|gut|bien|bueno|bom|[óo]timo|excelente|recomendo)\b"
    r"|好|差|满意|만족|추천|좋",
    re.IGNORECASE,
)


def fits(field: str, name: str, values: list[Any]) -> bool:
    """Tell whether a column's values can be read as a field.

    A column with the field's own name is believed, so that its bad values are reported.
    """
    if field in _IDS and are_rounded(values):
        return False
    if name == field and field != "user_id":
        return bool(values)
    some = values if field == "user_id" else _some(values)
    read, bad = [], 0
    for value in some:
        try:
            read.append(_reading(field, value))
        except BadRecord:
            bad += 1
    read = [each for each in read if each is not None]
    # A "score" of up to 1 is a model's, and one below 0 a balance of votes.
    if field == "rating" and is_vague(name, field) and read:
        is_a_score = max(read) <= 1 or min(read) < 0
        if is_a_score and not (len(values) == 1 == read[0] or _names_a_rating(name)):
            return False
    return bool(read) and len(read) >= bad * (1 if field in meanings(name) else 4)


def has_words(text: str) -> bool:
    """Tell whether a text starts with words, rather than a number, an address or JSON."""
    letters = sum(map(str.isalpha, text[:40]))
    spaced = " " in text or not text.isascii()
    return spaced and 2 * letters > len(text[:40]) and not text.startswith(("http", "[", "{"))


def are_words(values: list[Any]) -> bool:
    """Tell whether the values are phrases or lists of phrases, and not counts or flags."""

    def is_phrase(value: Any) -> bool:
        if isinstance(value, list):
            return all(isinstance(item, str) for item in value)
        if not isinstance(value, str) or value.strip().lower() in _YES_OR_NO:
            return False
        return any(map(str.isalpha, value[:40])) and not value[:-1].replace(".", "").isdigit()

    return _mostly(is_phrase, [v for v in values if str(v).lower() != "no"] or values, 0.5)


def are_ratings(values: list[Any], *, bare: bool) -> bool:
    """Tell whether the values say they are stars or, with `bare`, are numbers from 1 to 5."""
    numbers = []
    for value in (some := _some(values)):
        with suppress(BadRecord):
            numbers.append((parse_rating(value) or (0, None))[0])
    if 3 * len(numbers) < 2 * len(some):
        return False
    if all(isinstance(value, str) and _SAYS_STARS.search(value) for value in some):
        return True
    counts_rows = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    in_range = all(1 <= number <= STARS and number % 0.5 == 0 for number in numbers)
    return bare and in_range and max(numbers) >= 4 and not counts_rows


def are_averages(values: list[Any]) -> bool:
    """Tell whether the values are mostly finer than half a star, as 4.3 is."""
    return _mostly(lambda value: re.fullmatch(r"\d[.,](?![05]0*$)\d+", str(value)), values, 0.5)


def are_dates(values: list[Any], *, bare: bool = False) -> bool:
    """Tell whether the values are written as dates or, with `bare`, are numeric timestamps."""

    def is_date(value: Any) -> bool:
        text = str(value)
        if text.replace(".", "", 1).isdigit() and not (bare and _COUNTED_TIME.fullmatch(text)):
            return False
        try:
            return bool(_reading("created_at", value))
        except BadRecord:
            return False

    return _mostly(is_date, values, 0.7)


def are_replies(values: list[Any]) -> bool:
    """Tell whether the values sound like a shop that thanks its customers, or apologises."""
    return _mostly(lambda value: isinstance(value, str) and _REPLY.search(value[:300]), values, 0.5)


def are_repeated(values: Sequence[Any]) -> bool:
    """Tell whether each value occurs at least twice, on average."""
    return 0 < 2 * len(set(map(str, values))) <= len(values)


def are_product_names(values: list[Any]) -> bool:
    """Tell whether the values could be products' names or codes, unlike "positive" or "US"."""

    def is_a_name(value: Any) -> bool:
        text = str(value)
        is_plain = len(text) <= 200 and any(map(str.isalpha, text)) and not _VERDICT.search(text)
        return is_plain and (" " in text or any(map(str.isdigit, text)))

    return are_repeated(values) and _mostly(is_a_name, values, 0.5) and not are_dates(values)


def titles_name_products(reviews: Sequence[tuple[str, ...]]) -> bool:
    """Tell whether a column of titles really holds the products' names.

    Each of `reviews` is a different review's title, text, product and rating, with "" for a blank.
    A site's stock headlines repeat too, but they are verdicts, or follow the rating.
    """
    titles = Counter(title for title, *_ in reviews)
    if len(reviews) < 4 or 2 * len(titles) > len(reviews):
        return False
    of_product, ratings = defaultdict(set), defaultdict(set)
    for title, _, product, rating in reviews:
        of_product[product].add(title)
        ratings[title].add(rating)
    of_product.pop("", None)
    if sum(map(len, of_product.values())) > 1.1 * len(of_product):
        return False
    if len(of_product) > 1:
        return 2 * len(titles) > len(of_product)
    rated = set().union(*ratings.values())
    if len(rated) > 1 and all(len(each) == 1 for each in ratings.values()):
        return False
    return len(titles) == 1 or not _mostly(_VERDICT.search, list(titles.elements()), 0.5)


def is_rounded(value: str) -> bool:
    """Tell whether an id is a number that has lost its last digits.

    >>> is_rounded("8.12346E+12"), is_rounded("8.123456789012e+12"), is_rounded("8e12")
    (True, False, False)
    """
    found = _SCIENTIFIC.fullmatch(value)
    return found is not None and len(found[1] or "") < int(found[2])


def may_be_rounded(value: object) -> bool:
    """Tell whether an id is in scientific notation or ends in a suspicious run of zeros."""
    return is_rounded(text := str(value).strip()) or bool(_ZEROED.fullmatch(text))


def are_rounded(values: list[Any]) -> bool:
    """Tell whether a column has more rounded ids than can be left to fail one by one."""
    scientific = _mostly(lambda value: is_rounded(str(value).strip()), values, 0.05)
    return scientific or _mostly(may_be_rounded, values, 0.9)


def _names_a_rating(name: str) -> bool:
    return "rating" in name.lower() or "star" in name.lower()


def _reading(field: str, value: Any) -> Any:
    """Parse a value as a field, before the file's scale and order of dates are known."""
    if field == "rating":
        number, _ = parse_rating(value) or (0, None)
        if not -10 <= number <= 100:
            raise BadRecord("is not a rating")
        return number
    if field.endswith("_at"):
        return (isinstance(value, str) and numbers_in(value)) or parse_date(value)
    return READERS[field](value)


def _some(values: list[Any]) -> list[Any]:
    return values[:: len(values) // 50 + 1]


def _mostly(test: Callable[[Any], object], values: Iterable[Any], share: float) -> bool:
    some = _some(list(values))
    return sum(bool(test(value)) for value in some) > share * len(some)
