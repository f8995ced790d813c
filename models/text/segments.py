"""Split a batch of texts into words and sentences, with array operations over all its tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Ints
from .lists import read_lists
from .splitting import Case, Role, SplittingRules, Word
from .tokens import tokenise

LONGEST_SENTENCE = 200
"""In words. A longer run-on is read in pieces, which bounds the network's memory."""
_WRAPPED_LINE = 60
"""In characters. A line this long that breaks before a lower-case word was only wrapped."""


@dataclass(frozen=True, slots=True)
class Segments:
    """The words of a batch of texts, end to end. Each array but `bounds` has one item a word."""

    distinct: list[Word]
    word: Ints
    """Index into `distinct`."""
    role: Ints
    text: Ints
    start: Ints
    end: Ints
    list_polarity: Ints
    """1 in a list of pros, -1 in a list of cons, else 0."""
    sentence: Ints
    bounds: Ints
    """Sentence `i` is words `bounds[i]` up to `bounds[i + 1]`."""

    @property
    def touches(self) -> Bools:
        """Whether each word follows another of its sentence with no space between."""
        touches: Bools = self.start == np.roll(self.end, 1)
        touches[self.bounds[:-1]] = False
        return touches


def segment(texts: Sequence[str], rules: SplittingRules) -> Segments:
    """Find the words and sentences of each text. Markup is passed over, never cut out.

    >>> from ..languages.english.splitting import SPLITTING as ENGLISH
    >>> found = segment(["Good grip<br>Bad smell"], ENGLISH)
    >>> found.start.tolist(), found.sentence.tolist()
    ([0, 5, 13, 17], [0, 0, 1, 1])
    """
    tokens, word, start, end = tokenise(texts, rules)
    distinct = list(map(rules.interpret, tokens))
    role = np.fromiter([each.role for each in distinct], np.int64)[word]
    case = np.fromiter([each.case for each in distinct], np.int64)[word]

    ends_text = role == Role.TEXT_END
    owner = ends_text.cumsum() - ends_text
    role[_wrapped_lines(role, case, start)] = Role.IGNORED
    list_polarity, heading = read_lists(role, case, owner)
    role[heading] = Role.LINE_BREAK
    closes = _closes_sentence(role, case, start, end)
    kept = np.flatnonzero(role < Role.IGNORED)
    opens = _cut_run_ons(np.diff((closes.cumsum() - closes)[kept], prepend=-1) > 0)
    return Segments(
        distinct=distinct,
        word=word[kept],
        role=role[kept],
        text=owner[kept],
        start=start[kept],
        end=end[kept],
        list_polarity=list_polarity[kept],
        sentence=opens.cumsum() - 1,
        bounds=np.append(np.flatnonzero(opens), len(kept)),
    )


def _wrapped_lines(role: Ints, case: Ints, start: Ints) -> Ints:
    breaks = np.flatnonzero(role >= Role.LINE_BREAK)
    line_start = np.roll(start[breaks] * (role[breaks] == Role.LINE_BREAK), 1)
    is_long = start[breaks] - line_start > _WRAPPED_LINE
    breaks = breaks[is_long & (role[breaks] == Role.LINE_BREAK)]
    mid_sentence = (role[breaks - 1] <= Role.COMMA) & (role[breaks + 1] <= Role.PRONOUN)
    wrapped: Ints = breaks[mid_sentence & (case[breaks + 1] == Case.LOWER)]
    return wrapped


def _closes_sentence(role: Ints, case: Ints, start: Ints, end: Ints) -> Bools:
    closes: Bools = role >= Role.LINE_BREAK
    stops = np.flatnonzero((role == Role.STOP) | (role == Role.ELLIPSIS))
    trails_off = (role[stops] == Role.ELLIPSIS) & (case[stops + 1] != Case.CAPITALISED)
    stops = stops[~trails_off & (role[stops - 1] != Role.ABBREVIATION)]
    # A closing quote or a smiley after the full stop belongs to the sentence before it.
    quoted = (role[stops + 1] == Role.CLOSER) & (start[stops + 1] == end[stops])
    closes[stops + (quoted | (role[stops + 1] == Role.EMOTICON))] = True
    # People leave out full stops, but still give the next sentence's "It" or "The" its capital.
    is_small = (role == Role.PRONOUN) | (role == Role.OPENER)
    opens = np.flatnonzero(is_small & (case == Case.CAPITALISED) & (end - start > 1))
    after_word = (role[opens - 1] <= Role.VERDICT) & (role[opens - 1] != Role.ABBREVIATION)
    closes[opens[after_word & (case[opens + 1] == Case.LOWER)] - 1] = True
    return closes


def _cut_run_ons(opens: Bools) -> Bools:
    position = np.arange(len(opens))
    opened_at = np.maximum.accumulate(position * opens)
    cut: Bools = (position - opened_at) % LONGEST_SENTENCE == 0
    return cut
