"""Expand the phrasebook: model-written sentences for constructions that real reviews use rarely."""

import random
import re
from collections.abc import Sequence

import numpy as np

from ..languages import language_for
from ..tagger.network import COLUMNS, CONTINUES, OPINION, POLARITY, SENTENCE, TARGET, TERM
from .labels import Labelled, word_starts

_PIECE = re.compile(r"\[([-=+])(.+?)\]|\{([-=+])(.+?)\}|([^\[{]+)")
_CHOICE = re.compile(r"<(.*?)>")
_CHANCES = {"-": (0.96, 0.03, 0.01), "=": (0.15, 0.7, 0.15), "+": (0.01, 0.03, 0.96)}
_COPIES_WITH_ANY_TERM, _COPIES_AS_WRITTEN, _COPIES_PER_CHOICE = 60, 15, 14


def expand_phrasebook(language: str, terms: Sequence[str]) -> Labelled | None:
    """Fill each `*` with `terms`, commonest first. None if the language has no phrasebook."""
    path = language_for(language).file("phrasebook.txt")
    if not path or not terms:
        return None
    rng = random.Random(0)
    lines = path.read_text("utf-8").splitlines()
    labelled = [
        _label(_vary(line, rng), language, terms, rng)
        for line in lines
        if line and not line.startswith("#")
        for _ in range(_copies(line))
    ]
    return Labelled(
        texts=[text for text, _, _ in labelled],
        sources=["phrasebook"] * len(labelled),
        starts=[starts for _, starts, _ in labelled],
        chances=np.concatenate([chances for _, _, chances in labelled]),
    )


def _copies(line: str) -> int:
    copies = _COPIES_WITH_ANY_TERM if "*" in line else _COPIES_AS_WRITTEN
    return copies + _COPIES_PER_CHOICE * line.count("|")


def _vary(line: str, rng: random.Random) -> str:
    line = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), line)
    return line if rng.random() < 0.7 else line.rstrip(".。")


def _label(
    line: str, language: str, terms: Sequence[str], rng: random.Random
) -> tuple[str, list[int], np.ndarray]:
    pieces = _PIECE.findall(line)
    overall = np.mean([_CHANCES[p[0] or p[2]] for p in pieces if not p[4]] or [_CHANCES["="]], 0)
    text, starts, rows = "", [], []
    for term_sign, term, opinion_sign, opinion, plain in pieces:
        # Squaring favours the common terms, which come first.
        words = terms[int(rng.random() ** 2 * len(terms))] if term == "*" else term
        words = words or opinion or plain
        for index, start in enumerate(word_starts(words, language)):
            row = np.full(COLUMNS, np.nan, np.float32)
            row[TERM], row[TARGET] = bool(term), term_sign in ("+", "-")
            row[CONTINUES], row[OPINION] = index > 0, bool(opinion)
            row[POLARITY] = _CHANCES.get(term_sign or opinion_sign, overall)
            row[SENTENCE] = overall[[0, 2]]
            starts.append(len(text) + start)
            rows.append(row)
        text += words
    return text[0].upper() + text[1:], starts, np.array(rows)
