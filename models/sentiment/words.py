"""The words of a text that can carry feeling."""

import re

from ..discovery.stop_words import is_content_word
from ..lexicon.forms import plain_text, singular

_UNSPACED = "\u3400-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+(?:'[a-z]+)?)|[.,;:!?，。！？]")
_NEGATIONS = frozenset(["not", "no", "never", "hardly", "without", "cannot", "dont", "isnt"])
_INTENSIFIERS = frozenset(
    ["absolutely", "bit", "completely", "extremely", "incredibly", "super", "totally", "utterly"]
)


def telling_words(text: str) -> list[str]:
    """Each once, in order. A negation joins the next one. Han and Hangul give overlapping pairs.

    >>> telling_words("Absolutely filthy riffs, and it isn't very loud. 很满意")
    ['filthy', 'riff', 'not loud', '很满', '满意']
    """
    words: list[str] = []
    negation = ""
    for run, word in _TOKEN.findall(plain_text(text)):
        if run:
            words += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif not word or word == "but":
            negation = ""
        elif word in _NEGATIONS or word.endswith("n't"):
            negation = "not "
        elif word not in _INTENSIFIERS and is_content_word(word := singular(word)):
            words.append(negation + word)
            negation = ""
    return list(dict.fromkeys(words))
