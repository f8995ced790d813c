"""An aspect that a shop has defined by meaning, and the word weights that recognise it."""

from collections.abc import Container

from msgspec import Struct

from ..languages.east_asian import known_words_in

_MOST_CHARACTERS = 400


class Definition(Struct, kw_only=True):
    """A logistic model over the words of a clause, with the examples that it was fitted to."""

    sub_aspect: str | None = None
    examples: list[str] = []
    rejected: list[str] = []
    bias: float = 0.0
    weights: dict[str, float] = {}
    """The weight of each word, in normal form."""

    def covers(self, clause: str) -> bool:
        """Return whether a clause speaks of the defined aspect.

        >>> Definition(bias=-2, weights={"leak": 3}).covers("It leaks!")
        True
        """
        weights = self.weights
        return self.bias + sum(weights.get(word, 0) for word in words_in(clause, weights)) > 0


def words_in(clause: str, known: Container[str]) -> list[str]:
    """List a clause's distinct normal words. Chinese and Korean are split at `known` words."""
    return list(dict.fromkeys(known_words_in(clause[:_MOST_CHARACTERS], known)))
