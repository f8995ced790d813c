"""Reduce a clause to the point that it makes, and tell whether it makes one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..languages.by_script import is_content_word
from ..lexicon.forms import normal_words, plain_text
from ..quoting import tidy

LONGEST = 200
"""No more than this many characters of a clause are read."""
_FAULT = "problem|issue|complaint|downside|down side|drawback|draw back|negative|con|thing|gripe"
_LEAD_IN = re.compile(
    rf"(?:[\W_]+|\d\)|(?:my )?(?:{_FAULT})s?:|(?:"
    r"but|and|so|also|however|although|though|yet|while|except|plus|or|because|since|then|that said"
    r"|unfortunately|sadly|honestly|overall|first|second|finally|otherwise|other than that"
    r"|well|yes|yeah?|anyway|basically|again"
    rf"|(?:the |my |our )?(?:one |only |biggest |main |other |first )+(?:\w+ )?(?:{_FAULT})s?"
    r" (?:(?:\w+'?\w* ){1,6}?)?(?:is|was|are|were)(?: that)?"
    r"|(?:i|we) (?:do |did |just |also )?(?:think|thought|found|find|feel|felt|agree|noticed)"
    r"(?: that| like)|i (?:do )?think|(?:please )?(?:note|be aware|beware|keep in mind)(?: that)?"
    r"|as (?:others?|another) (?:\w+ ){0,2}(?:said|mentioned|noted|stated)"
    r")\b(?!-)|但是|但|不过|而且|就是|可是|还有|然后|另外|结果|근데|그런데|하지만|다만|그리고)+",
    re.IGNORECASE,
)
_TRAILING = re.compile(
    r"(?:[\s.,;:!?…~～。，、；：！？(（-]|\b(?:though|however|unfortunately|as well|at all|lol"
    r"|(?:for|on) (?:me|us)|for my (?:taste|liking)|in my opinion)\b)+$",
    re.IGNORECASE,
)
_DEGREE = re.compile(
    r"\b(?:a (?:little|tad|wee|tiny) bit|a (?:little|bit|tad|touch)|kind of|sort of|kinda|slightly"
    r"|somewhat|very|really|extremely|incredibly|super|quite|rather|just|also|definitely|totally"
    r"|completely|absolutely|actually|simply|wa+y+(?= too?\b)|much(?= too\b)|pretty(?= \w)"
    r"|sometimes|occasionally|at times|unfortunately) "
    r"|非常|特别|实在|真心|简直|真的|真是|有点|너무 |조금 |좀 "
)
_REWORDINGS = [
    (re.compile(pattern), wording)
    for pattern, wording in (
        (r"\b(?:she|her|he|they)\b", "it"),
        (r"\b(is|was|are|were)n'?t\b", "is not"),
        (r"\b(?:was|are|were)\b|(?<=\bit)'s\b", " is"),
        (r"\bun(?!der|i)(?=\w{3,}(?:able|ing|ful|friendly|ive|al)\b|friendly|clean)", "not "),
        (r"\b(?:runs?|ran|running|fits?) (?:too )?(?=(?:small|large|big|huge|tight)\b)", "is too "),
        (r"\b(?:is (?:too |so )?|too )(?:big|huge|enormous|gigantic|large)\b", "is too large"),
        (r"^(?:so )?(?:big|huge|enormous|gigantic|large)$", "it is too large"),
        (r"\bnot clean\b|\bfilthy\b", "dirty"),
        (r"\bdis+ap+oint", "disappoint"),
        (r"[\d一二两俩三四五六十个多半]+(?:小时|分钟)", "两个小时"),
        (r"难吃", "不好吃"),
        (r" +", " "),
    )
]
_BARE_SUBJECT = re.compile(
    r"^(?:is|was) (?!it |this |not )|^(?:it|this|these|they|she)"
    r"(?:(?: is| was| are| were|['’]s|['’]re) (?:just )?| (?=runs? |doesn))",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"\d+(?:'\d*|lb|ft|p)")
_HEDGE = re.compile(
    r"^(?:(?:a (?:little bit|little|bit|tad)|very|super|really|kind of|kinda|also|still"
    r"|extremely|pretty(?= \w+$)|quite|slightly|somewhat|rather) )+",
    re.IGNORECASE,
)
_STORY = re.compile(
    r"(?:i|we|my|our|he|they|if|when|there (?:is|was|are|were) (?!no))\b|我", re.IGNORECASE
)
_LONGEST_NAME = 70
_ANY_PRODUCT = ("product", "item", "device", "unit", "purchase")
_VAGUE_ENGLISH = """
    able absolutely acceptable amazing annoying anymore arrive arrived average avoid awesome awful
    back bad badly beautiful believe best better bit bought bummed bummer buy buying came care
    complaint completely con crap cute day deal disappoint disappointed disappointing disappointment
    dislike downside drawback enjoy enjoyed enjoying excellent excited expect expectation expected
    expecting experience extremely fan fantastic far favorite feel felt find fine first flaw found
    frustrated frustrating fun garbage gave give glad good gorgeous great guess happy hate hated
    highly hope hoped hoping horrible idea impressed impressive improvement issue item junk keep
    keeping kept kind know lb like liked limitation limited little lot love loved lovely loving made
    major make medium meh mistake need negative nice ok okay order ordered overall perfect petite
    pleased poor pretty problem product purchase purchased put reason receive received recommend
    recommended regret regular return returned returning review reviewer right rubbish sad sadly
    satisfied say seem seemed send sending sent shame size slightly somewhat sorry sort star stay
    stayed staying suck suggest super sure terrible thank think thought time took total totally
    tried try trying ugh unfortunately unhappy use used useful useless using want wanted wear wish
    odd strange weird wonderful work worked working worse worst would wow wrong xl xs xxs
"""
_VAGUE_WORDS = frozenset(normal_words(_VAGUE_ENGLISH))
_VAGUE_SYLLABLES = re.compile(
    "非常|特别|实在|真心|简直|真的|真是|比较|有点|一点|再也|以后|下次|不会|一般|失望|差评|好评|垃圾|无语|"
    "退货|后悔|推荐|满意|喜欢|不错|东西|感觉|觉得|总体|购物|体验|一次|可以|什么|怎么|真|差|好|棒|烂|坑|买|最|"
    "超级|超|极|再|般|点|来|行|样|"
    "(?:별로|실망|최악|최고|아쉬|아쉽|반품|환불|비추|추천|만족|좋|감사|후회|단점|교환|재구매"
    "|솔직|일단|귀찮|생각보다|입습|입어요|받고)[가-힣]*"
    "|[\u1100-\u11ff\u3131-\u318e]"  # Lone Korean letters are emoticons, such as tears.
)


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
        return gist.strip() or point


def is_specific(gist: str) -> bool:
    """Return whether a gist has any word besides those of bare approval or disappointment.

    >>> is_specific("so disappointed that i returned it"), is_specific("it leaks")
    (False, True)
    """
    return bool(specific_words(gist))


def specific_words(gist: str) -> set[str]:
    """Return the words, or Chinese characters, that say what a gist is about or what is wrong."""
    tokens = (gist if gist.isascii() else _VAGUE_SYLLABLES.sub(" ", gist)).split()
    return set().union(*map(_telling_in, tokens))


@lru_cache(maxsize=1 << 15)
def _telling_in(token: str) -> frozenset[str]:
    words = normal_words(token)
    parts = (part for word in words for part in (word if "\u3400" <= word < "\ua000" else [word]))
    content = (part for part in parts if is_content_word(part) and not _MEASURE.fullmatch(part))
    return frozenset(content) - _VAGUE_WORDS
