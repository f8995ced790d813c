"""Detect what only a whole column shows: a rating scale, a date order, or whether it holds ids."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from math import floor, inf

from ...processors.decoding import BadRecord
from ...processors.decoding.dates import DateOrder, day_from, numbers_in
from ...processors.decoding.limits import abbreviated
from ...processors.decoding.pseudonyms import EMAIL, is_handle
from ...processors.decoding.ratings import STARS, parse_rating
from ...processors.decoding.values import user
from .identity import Occurrences, digest
from .names import is_of_accounts
from .questions import AmbiguousFileError, Answer, do_without

_LONGEST_SCALE = 100
_SCALE_IN_NAME = re.compile(
    r"(?:out.?of|[01].?(?:-|–|to)|/).?(5|10|20|50|100)(?!\d)", re.IGNORECASE
)
_ERROR_SHARE = 0.05
"""This share of a column may break its pattern and still be taken for mistakes."""


class Ratings:
    """A tally of a column's ratings, from which their scale is inferred."""

    def __init__(self, column: str, stated_top: int | None = None) -> None:
        named = _SCALE_IN_NAME.search(column)
        self._stated = int(named[1]) if named else stated_top
        self._counts: Counter[float] = Counter()

    def observe(self, value: object) -> None:
        """Count one cell, unless it is no rating or states its own scale."""
        with suppress(BadRecord):
            number, top = parse_rating(value) or (inf, None)
            if not top and abs(number) <= _LONGEST_SCALE:
                self._counts[round(number, 1)] += 1

    @property
    def zeros(self) -> int:
        """Return how many of the ratings are 0."""
        return self._counts[0]

    def lowest(self) -> int | None:
        """Return the bottom of a scale such as -1 to 1. Among five stars, -1 only marks a gap."""
        low, high = min(self._counts, default=0), max(self._counts, default=0)
        return floor(low) if -10 <= low < 0 and high <= -floor(low) else None

    def scale(self) -> int:
        """Return the top of the scale. A few ratings above five are taken for mistakes."""
        if lowest := self.lowest():
            return -lowest
        if self._stated:
            return self._stated
        if len(self._counts) > 1 and min(self._counts) >= 0 and max(self._counts) <= 1:
            return 1
        if self._are_many(50, _LONGEST_SCALE):
            return _LONGEST_SCALE
        if self._are_many(10, 50):
            return self._scale_up_to_50()
        if self._are_many(10, _LONGEST_SCALE):
            return _LONGEST_SCALE
        return 10 if self._are_many(STARS, 10) else STARS

    def _are_many(self, above: int, up_to: int) -> bool:
        rated = self._counts.total() - self.zeros
        among = sum(count for number, count in self._counts.items() if above < number <= up_to)
        return among >= max(2, rated / 3) or among >= max(10, _ERROR_SHARE * rated)

    def _scale_up_to_50(self) -> int:
        high = max(self._counts)
        if high > 50:
            return _LONGEST_SCALE
        if high <= 20 and any(number % 10 for number in self._counts):
            return 20
        in_half_stars = not any(number % 5 for number in self._counts)
        if in_half_stars and any(number % 20 for number in self._counts):
            return 50
        raise AmbiguousFileError(
            f"the ratings go up to {high:g}, which does not show their scale.",
            *(Answer(f"read them as out of {top}", "rating_scale", [top]) for top in ("50", "100")),
            do_without("do without ratings", "rating"),
        )


class Dates:
    """A tally of a column's dates, from which the order of day and month is inferred."""

    def __init__(self) -> None:
        self._dated = 0
        self._votes: Counter[DateOrder | None] = Counter()
        """This counts the dates that fit only one order and, under None, those that fit both."""
        self._examples: dict[DateOrder | None, str] = {}
        self._only_dots = True
        self._firsts: set[int] = set()
        self._lasts: set[int] = set()

    def observe(self, position: int, value: object) -> None:
        """Note which orders one cell fits."""
        self._dated += bool(value)
        if not isinstance(value, str) or value[:4].isdigit() or not (numbers := numbers_in(value)):
            return
        self._firsts.add(int(numbers[0]))
        self._lasts.add(int(numbers[2]))
        day_first, month_first = day_from(numbers, "dmy"), day_from(numbers, "mdy")
        if day_first != month_first:
            order: DateOrder | None = "mdy" if not day_first else None if month_first else "dmy"
            self._votes[order] += 1
            self._only_dots &= value.count(".") >= 2
            if order not in self._examples:
                self._examples[order] = f"{abbreviated(value)} on line {position}"

    @property
    def need_an_order(self) -> bool:
        """Tell whether any date's meaning depends on the order of day and month."""
        return bool(self._votes)

    def order(self) -> DateOrder | None:
        """Return the order of day, month and year, or ask the user if the dates do not show it.

        It is None if no date depends on it, or so few that they can be left to fail one by one.
        """
        if not self._votes:
            return None
        # In 25.03.04, the end that takes fewer values is the year.
        if (
            min(self._firsts) >= 10
            and len(self._firsts) < len(self._lasts) <= max(self._lasts) <= 31
        ):
            return "ymd"
        day_first, month_first = self._votes["dmy"], self._votes["mdy"]
        if min(day_first, month_first) > _ERROR_SHARE * (day_first + month_first):
            doubt = (
                f"the dates disagree: {self._examples['dmy']} is day first, "
                f"and {self._examples['mdy']} is month first"
            )
        elif day_first or month_first:
            return "dmy" if day_first > month_first else "mdy"
        elif self._only_dots:  # Every country that writes dots puts the day first.
            return "dmy"
        else:
            doubt = f"no date shows whether {self._examples[None]} is day first or month first"
        if 2 * self._votes.total() < self._dated:
            return None
        raise AmbiguousFileError(
            f"{doubt}.",
            Answer("read the day first", "date_order", ["dmy"]),
            Answer("read the month first", "date_order", ["mdy"]),
        )


class Authors:
    """A column of names, handles or e-mail addresses, only some of which identify a user.

    Among people's names, what looks like a handle is only another name that anyone could choose.
    """

    def __init__(self, column: str, values: Iterable[object]) -> None:
        self.column = column
        self._accounts = is_of_accounts(column)
        people = set()
        for value in values:
            with suppress(BadRecord):
                people.add(user(value))
        others = [person for person in people if person and not EMAIL.search(person)]
        handles = sum(is_handle(person, among_accounts=self._accounts) for person in others)
        self.has_names = handles < len(others)
        self._of_handles = handles >= (0.5 if self._accounts else 0.9) * len(others)

    def identifies(self, person: str) -> bool:
        """Tell whether a value of the column identifies one user, as a shared name does not."""
        if EMAIL.search(person):
            return True
        return self._of_handles and is_handle(person, among_accounts=self._accounts)


class Ids:
    """A tally that tells ids repeated by edits from ids that different reviews share."""

    def __init__(self, seen: Occurrences, *, vague: bool) -> None:
        self._seen = seen
        self._vague = vague
        self._rows = self._other_words = self._other_owner = 0

    def observe(self, review_id: object, owner: object, words: object) -> None:
        """Count one row. `owner` is the review's product and user."""
        self._rows += 1
        again, same_owner, same_words = (
            self._seen.count(digest(ascii(parts))) > 1
            for parts in ([review_id], [review_id, owner], [review_id, owner, words])
        )
        self._other_owner += again and not same_owner
        self._other_words += again and not same_words

    def are_shared(self) -> bool:
        """Tell whether different reviews share these ids, so that they cannot be used."""
        if self._vague:
            return self._other_words > 0
        mostly_repeats = self._other_words >= max(3, self._rows / 2)
        return mostly_repeats or self._other_owner > _ERROR_SHARE * self._rows
