"""An aspect that a shop has defined by meaning, and the word weights that recognise it."""

from collections.abc import Container

from msgspec import Struct

from .east_asian import is_east_asian, split_words
from .forms import normal_words

_MOST_CHARACTERS = 400


class Definition(Struct, kw_only=True):
    """A logistic model over the words of a clause, with the texts that it was taught from."""

    sub_aspect: str | None = None
    examples: list[str] = []
    rejected: list[str] = []
    bias: float = 0.0
    weights: dict[str, float] = {}
    """By word, in normal form."""

    def covers(self, clause: str) -> bool:
        """
        >>> Definition(bias=-2, weights={"leak": 3}).covers("It leaks!")
        True
        """
        weights = self.weights
        return self.bias + sum(weights.get(word, 0) for word in words_in(clause, weights)) > 0


def words_in(clause: str, known: Container[str]) -> list[str]:
    """Each word once, in normal form. Chinese and Korean are split at the `known` words."""
    words = normal_words(clause[:_MOST_CHARACTERS])
    if is_east_asian(clause):
        words = [word for run in words for word in split_words(run, known)]
    return list(dict.fromkeys(words))
