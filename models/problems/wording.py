"""Reduce a clause to the point that it makes, and tell whether it makes one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..languages.by_script import WORDINGS, any_of, is_content_word
from ..lexicon.forms import normal_words, plain_text
from ..quoting import tidy

LONGEST = 200
"""No more than this many characters of a clause are read."""
_LEAD_IN = re.compile(rf"(?:[\W_]+|\d\)|{any_of(w.lead_ins for w in WORDINGS)})+", re.IGNORECASE)
_TRAILING = re.compile(
    rf"(?:[\s.,;:!?…~～。，、；：！？(（-]|{any_of(w.trailing for w in WORDINGS)})+$", re.IGNORECASE
)
_DEGREE = re.compile(any_of(w.degrees for w in WORDINGS))
_REWORDINGS = [(re.compile(old), new) for w in WORDINGS for old, new in w.rewordings]
_BARE_SUBJECT = re.compile(f"^{any_of(w.bare_subjects for w in WORDINGS)}", re.IGNORECASE)
_HEDGE = re.compile(f"^{any_of(w.hedges for w in WORDINGS)}+", re.IGNORECASE)
_STORY = re.compile(any_of(w.story_openings for w in WORDINGS), re.IGNORECASE)
_ANY_PRODUCT = [word for w in WORDINGS for word in w.any_product.split()]
_VAGUE_WORDS = frozenset(word for w in WORDINGS for word in normal_words(w.vague_words))
_VAGUE_PARTS = re.compile(any_of(w.vague_parts for w in WORDINGS))
_MEASURE = re.compile(r"\d+(?:'\d*|lb|ft|p)")
_LONGEST_NAME = 70


def point_of(clause: str) -> tuple[int, int]:
    """Return the span of a clause without the words that only lead in or trail off.

    >>> clause = "but my only complaint is that the lid leaks, though!"
    >>> clause[slice(*point_of(clause))]
    'the lid leaks'
    """
    clause = clause[:LONGEST]
    lead_in, trailing = _LEAD_IN.match(clause), _TRAILING.search(clause)
    start, end = lead_in.end() if lead_in else 0, trailing.start() if trailing else len(clause)
    return (start, end) if start < end else (0, len(clause))


def name_of(clause: str) -> str:
    """Shorten a clause into the name of a problem, using only its own words.

    >>> name_of("But it is too short on me."), name_of("The lid leaks, though")
    ('too short', 'the lid leaks')
    >>> name_of("My complaints: 1) Ads are annoying"), name_of("Was too loud")
    ('ads are annoying', 'too loud')
    """
    name = tidy(clause[slice(*point_of(clause))])
    name = _HEDGE.sub("", _BARE_SUBJECT.sub("", name)) or name
    name = name.lower() if name.isupper() or name.istitle() else name
    if not name[1:2].isupper() and not name.startswith(("I ", "I'")):
        name = name[:1].lower() + name[1:]
    if len(name) > _LONGEST_NAME:
        return name[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
    return name


def is_story(name: str) -> bool:
    """Return whether a name tells what the customer did or saw, and not what the fault is.

    >>> is_story("I called the desk"), is_story("the desk never answers")
    (True, False)
    """
    return bool(_STORY.match(name))


class Gist:
    """Rewords a clause for the encoder, which would otherwise group by the product that is named.

    >>> Gist(["dress"])("Sadly, this dress runs a bit large!")
    'it is too large'
    """

    def __init__(self, product_names: Iterable[str] = ()) -> None:
        names = sorted({*product_names, *_ANY_PRODUCT}, key=lambda name: (-len(name), name))
        listed = "|".join(re.escape(name) for name in names if name.isascii())
        self._product = re.compile(
            rf"\b(?:(?:the|this|these|that|my|our) )?(?:(?:{listed})(?:e?s)?\b ?)+(?<! )"
        )

    def __call__(self, clause: str) -> str:
        point = " ".join(plain_text(clause[slice(*point_of(clause))]).split())
        gist = self._product.sub("it", _DEGREE.sub("", point))
        for pattern, wording in _REWORDINGS:
            gist = pattern.sub(wording, gist)
        return " ".join(gist.split()) or point


def is_specific(gist: str) -> bool:
    """Return whether a gist has any word besides those of bare approval or disappointment.

    >>> is_specific("so disappointed that i returned it"), is_specific("it leaks")
    (False, True)
    """
    return bool(specific_words(gist))


def specific_words(gist: str) -> set[str]:
    """Return the words, or Chinese characters, that say what a gist is about or what is wrong."""
    tokens = (gist if gist.isascii() else _VAGUE_PARTS.sub(" ", gist)).split()
    return set().union(*map(_telling_in, tokens))


@lru_cache(maxsize=1 << 15)
def _telling_in(token: str) -> frozenset[str]:
    words = normal_words(token)
    parts = (part for word in words for part in (word if "\u3400" <= word < "\ua000" else [word]))
    content = (part for part in parts if is_content_word(part) and not _MEASURE.fullmatch(part))
    return frozenset(content) - _VAGUE_WORDS
