"""Whether an adjective praises or blames, spread from a few seeds through WordNet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from ...errors import UserError

_PRAISE = """
    good great excellent fantastic nice cool amazing perfect beautiful easy comfortable friendly
    clean fast reliable
"""
_BLAME = """
    bad poor terrible awful dull horrible disappointing useless ugly difficult uncomfortable rude
    dirty slow expensive
"""
SEEDS = dict.fromkeys(_PRAISE.split(), 1) | dict.fromkeys(_BLAME.split(), -1)

_LINKS = {"&": 1, "^": 1, "!": -1}  # similar to, see also, antonym
_SENSES = 2
"""Only a word's commonest senses count. Through its rare ones, everything leads to everything."""


class WordNet:
    """The adjectives of a WordNet `dict` folder, each with its synonyms (1) and antonyms (-1)."""

    def __init__(self, relatives: Mapping[str, Mapping[str, int]]) -> None:
        self._relatives = relatives

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            synsets = {fields[0]: _synset(fields) for fields in _records(folder / "data.adj")}
            relatives: dict[str, dict[str, int]] = defaultdict(dict)
            for word, _, count, *rest in _records(folder / "index.adj"):
                for sense in rest[-int(count) :][:_SENSES]:
                    for other, sign in [(sense, 1), *synsets[sense][1]]:
                        for relative in synsets[other][0]:
                            relatives[word].setdefault(relative, sign)
            for inflected, *bases in _records(folder / "adj.exc"):
                relatives[inflected] |= dict.fromkeys(bases, 1)
        except (OSError, ValueError, LookupError) as error:
            raise UserError(
                f"Could not read WordNet from {folder} ({type(error).__name__}). Name the folder "
                "that holds data.adj; Debian's wordnet-base puts it in /usr/share/wordnet."
            ) from error
        for word in list(relatives):
            for degree in (word.removesuffix("e") + ending for ending in ("er", "est")):
                relatives.setdefault(degree, {word: 1})
        return cls(dict(relatives))

    def orientations(
        self, words: Iterable[str], seeds: Mapping[str, int] = SEEDS
    ) -> dict[str, int]:
        """1 or -1 for the words that can be reached from a seed, 0 for WordNet's other adjectives.

        A word takes the orientation of its synonyms and the opposite of its antonyms, and then
        counts as a seed, until a round finds no more. Words that WordNet lacks are left out.

        >>> net = WordNet({"fine": {"good": 1}, "coarse": {"fine": -1}, "red": {}})
        >>> net.orientations(["coarse", "fine", "red", "grrreat"])
        {'coarse': -1, 'fine': 1, 'red': 0}
        """
        words = [word for word in words if word in self._relatives or word in seeds]
        known = dict(seeds)
        while True:
            votes = {
                word: sum(
                    sign * known.get(other, 0) for other, sign in self._relatives[word].items()
                )
                for word in words
                if word not in known
            }
            if not any(votes.values()):
                return {word: known.get(word, 0) for word in words}
            known |= {word: 1 if vote > 0 else -1 for word, vote in votes.items() if vote}


def _records(path: Path) -> list[list[str]]:
    """The fields of each line, without its gloss. The lines of the licence start with spaces."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]


def _synset(fields: list[str]) -> tuple[list[str], list[tuple[str, int]]]:
    """A synset's words, and its links to other synsets of adjectives."""
    end = 4 + 2 * int(fields[3], 16)
    words = [re.sub(r"\(.*", "", word).lower() for word in fields[4:end:2]]
    pointers = zip(fields[end + 1 :: 4], fields[end + 2 :: 4], fields[end + 3 :: 4], strict=True)
    return words, [
        (to, _LINKS[kind]) for kind, to, part in pointers if kind in _LINKS and part in "as"
    ]
