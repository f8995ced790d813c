"""The one spelling under which a word or a term is counted, stored and looked up.

It is a part of the stored format, so it is the same in every language, although the endings that
it removes are English. Both a lexicon's phrases and a review's words go through it.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_MARKUP = re.compile(r"</?[a-z][^<>]{0,200}>")
_APOSTROPHES = str.maketrans("’‘`´ʼ", "'''''")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DETERMINERS = frozenset(
    ["the", "a", "an", "this", "that", "these", "those", "my", "our", "your", "its", "their"]
)

_NOT_PLURAL = """
    always besides canvas christmas does has hers hubs its ios lens news ours perhaps series
    sometimes species theirs towards was whereas yes yours gps vegas texas chaos thanks
"""
_PLAIN_PLURALS = """
    ache aloe bikini birdie bootie brioche brownie cache calorie cami canoe cliche cookie emoji
    foodie freebie ganache goodie headache hoagie hoodie jacuzzi khaki martini menu mini mousse
    movie mustache newbie niche onesie panini quiche rookie selfie shoe ski smoothie tankini
    taxi tutu veggie zombie
"""
_SINGULARS = {
    **{word: word for word in _NOT_PLURAL.split()},
    **{word + "s": word for word in _PLAIN_PLURALS.split()},
    **{stem + "ves": stem + "f" for stem in ("cal", "hal", "lea", "loa", "scar", "shel")},
    **{word + "es": word for word in ("bonus", "bus", "canvas", "lens", "plus", "stylus", "virus")},
    "children": "child",
    "feet": "foot",
    "knives": "knife",
    "men": "man",
    "mice": "mouse",
    "teeth": "tooth",
    "women": "woman",
    "tvs": "tv",
    "cds": "cd",
    "pcs": "pc",
}


def plain_text(text: str) -> str:
    """Put text in lower case, with no markup, entities, accents or curly apostrophes.

    >>> plain_text("Caf&eacute;<br>Joe’s")
    "cafe joe's"
    """
    text = html.unescape(text)
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.translate(_APOSTROPHES))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))
    return _MARKUP.sub(" ", text.lower())


@lru_cache(maxsize=1 << 15)
def singular(word: str) -> str:
    """Remove the plural or possessive ending of a lower-case English word.

    >>> [singular(word) for word in ("batteries", "dresses", "hoodies", "hotel's", "glass")]
    ['battery', 'dress', 'hoodie', 'hotel', 'glass']
    """
    if word.endswith("'s"):
        return singular(word[:-2])
    if word in _SINGULARS:
        return _SINGULARS[word]
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes")) or (word.endswith("oes") and len(word) > 5):
        return singular(word[:-2])
    return singular(word[:-1])


def normal_words(text: str, singular: Callable[[str], str] = singular) -> list[str]:
    """Split text into words, each in its normal form."""
    is_plain = text.isascii() and text.replace(" ", "").isalpha()
    return list(
        map(singular, text.lower().split() if is_plain else _WORD.findall(plain_text(text)))
    )


def normal_form(term: str, singular: Callable[[str], str] = singular) -> str:
    """Put a term in lower case and the singular, without punctuation or a leading determiner.

    >>> normal_form("The kid’s Batteries &amp; chargers")
    'kid battery charger'
    """
    words = normal_words(term, singular)
    start = 0
    while start < len(words) - 1 and words[start] in _DETERMINERS:
        start += 1
    return " ".join(words[start:])
