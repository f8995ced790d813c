"""Find the words of a text that can carry sentiment, which are the learner's features."""

import re

from ..languages import by_script
from ..languages.language import Language
from ..lexicon.forms import plain_text

_UNSPACED = "\u3400-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+(?:'[a-z]+)?)|[.,;:!?，。！？]")


def sentiment_words(text: str, language: Language = by_script.LANGUAGE) -> list[str]:
    """List a text's content words, each once and in order, with a negation joined to the next.

    Chinese and Korean give overlapping pairs of characters instead.

    >>> sentiment_words("Absolutely filthy riffs, and it isn't very loud. 很满意")
    ['filthy', 'riff', 'not loud', '很满', '满意']
    """
    words: list[str] = []
    negation = ""
    for run, word in _TOKEN.findall(plain_text(text)):
        if run:
            words += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif not word or word == "but":
            negation = ""
        elif language.negation and language.negation.fullmatch(word):
            negation = "not "
        elif word not in language.intensifiers and language.is_content_word(
            word := language.singular(word)
        ):
            words.append(negation + word)
            negation = ""
    return list(dict.fromkeys(words))
