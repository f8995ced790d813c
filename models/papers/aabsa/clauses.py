"""Short, informative clauses (AABSA's step 1)."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...discovery.stop_words import is_content_word
from ..parser import Word

_BREAKS = frozenset(["but", "although", "though", "however", "whereas", "while", "because", "yet"])
_MOST_WORDS = 24


def informative_clauses(sentence: Sequence[Word]) -> Iterator[list[Word]]:
    """The parts between commas and contrasts that have a noun and say something more of it.

    >>> parts = {"strap": "NOUN", "buy": "NOUN"}
    >>> words = [Word(w, parts.get(w, "X"), 0) for w in "very good but the strap slips".split()]
    >>> [[word.form for word in clause] for clause in informative_clauses(words)]
    [['the', 'strap', 'slips']]
    """
    for is_break, group in groupby(sentence, lambda word: not word.form or word.form in _BREAKS):
        clause = [] if is_break else list(group)[:_MOST_WORDS]
        if nouns(clause) and sum(is_content_word(word.form) for word in clause) >= 2:
            yield clause


def nouns(words: Sequence[Word]) -> list[str]:
    """Common nouns only, which leaves out brand names."""
    return [word.form for word in words if word.part == "NOUN" and is_content_word(word.form)]
