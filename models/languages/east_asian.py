"""Finding known words in Chinese and Korean, which join them without spaces or with particles."""

import re
from collections.abc import Container, Iterator

from ..lexicon.forms import normal_words

_SCRIPT = re.compile(r"[\u3400-\u9fff\uac00-\ud7a3]")
_HANGUL = re.compile(r"[\uac00-\ud7a3]")
_PARTICLE = re.compile(
    "(?<=.)(?:에서|으로|까지|부터|보다|처럼|이랑|이나|[이가은는을를도에의와과로만랑]|[了的啊呀哦吧啦]+)$"
)
_LONGEST_WORD = 7


def is_east_asian(text: str) -> bool:
    return not text.isascii() and bool(_SCRIPT.search(text))


def split_characters(word: str) -> list[str]:
    """Each Chinese or Korean character alone, and the runs of other characters between them.

    >>> split_characters("蓝牙usb线")
    ['蓝', '牙', 'usb', '线']
    """
    return _SCRIPT.sub(r" \g<0> ", word).split()


def without_particle(word: str) -> str:
    """The word less what may be a particle. Only a dictionary can say if it really is one.

    >>> without_particle("사이즈가"), without_particle("太大了")
    ('사이즈', '太大')
    """
    return _PARTICLE.sub("", word)


def pieces(phrase: str) -> Iterator[str]:
    """What may be a word within a phrase, best first: from its head, which comes last, and longest.

    One character alone is too ambiguous, unless it ends a Chinese word or is a whole Korean one.

    >>> list(pieces("有点小了"))
    ['有点小了', '点小了', '小了', '有点小', '点小', '有点', '小']
    """
    words = phrase.split()[::-1]
    for word in words:
        for end in range(len(word), 1, -1):
            for start in range(max(0, end - _LONGEST_WORD), end - 1):
                yield word[start:end]
    for word in map(without_particle, words):
        yield word if _HANGUL.search(word) else word[-1]


def known_words_in(text: str, known: Container[str]) -> list[str]:
    """Return a text's words in normal form. Chinese and Korean are split at the `known` words.

    >>> known_words_in("Loose straps", {"物流"}), known_words_in("物流快，好", {"物流"})
    (['loose', 'strap'], ['物流', '快', '好'])
    """
    words = normal_words(text)
    if is_east_asian(text):
        return [word for run in words for word in split_words(run, known)]
    return words


def split_words(run: str, known: Container[str]) -> Iterator[str]:
    """Split a run of characters at the longest known words.

    The rest of a Korean run is an ending, and is dropped; the rest of a Chinese one is characters.

    >>> list(split_words("物流很快", {"物流"})), list(split_words("배송이", {"배송"}))
    (['物流', '很', '快'], ['배송'])
    """

    def longest(start: int) -> str | None:
        prefixes = (run[start : start + size] for size in range(_LONGEST_WORD, 1, -1))
        return next(filter(known.__contains__, prefixes), None)

    if _HANGUL.search(run):
        yield longest(0) or without_particle(run)
        return
    start = 0
    while start < len(run):
        word = longest(start) or run[start]
        yield word
        start += len(word)
