"""Decide what can fairly be claimed of a product, and which of its reviews bear each claim out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from math import sqrt
from typing import NamedTuple

from ..languages import language_for
from ..languages.wording import Sentiment
from ..lexicon.forms import normal_words
from ..problems.wording import is_specific

_FEWEST_PEOPLE = 3
"""A claim needs this many different authors."""
_FEWEST_WHEN_DIVIDED = 5
"""With this many on both sides, a clearly divided opinion needs one fewer on the smaller."""
_DIVIDED_FROM, _CLEARLY_DIVIDED_FROM = 1 / 4, 1 / 3
"""The share of an aspect's verdicts that the smaller side needs for opinion to be divided."""
_LEAST_DETAIL_SHARE = 0.04
"""Of the reviews that take that side on the aspect."""
_MOST_CLAIMS: dict[Sentiment, int] = {"positive": 4, "divided": 2, "negative": 3}
_MOST_DESCRIBED = 2
"""How many findings of each sentiment quote the reviewers' own words."""
_MOST_DESCRIPTORS = 2
"""How many such words one finding quotes."""
_LONGEST_DESCRIPTOR = 24
"""The most characters that one of them may have."""
_SYNONYMS = {"large": "big", "huge": "big", "tiny": "small", "comfy": "comfortable"}
_EXCESSES = {"big", "small", "long", "short", "tight", "loose", "wide", "narrow", "heavy", "thin"}
"""In a complaint, each of these means the same with "too" before it as without."""
_HAN_ADJECTIVES = "大小快慢多少新旧脏贵薄厚吵甜咸淡辣凉硬软紧短长香臭卡重轻"
"""Any other lone character is likelier to be a piece of a word."""
_NO_ADJECTIVES = {"well", "worth", "not worth", "broke"}
_DEGREE = (
    r"(?:very|really|so|super|extremely|incredibly|quite|pretty|fairly|rather|just|way|much|also"
    r"|always|all|slightly|somewhat|kind of|a (?:little bit|little|bit|tad))"
)
_CHINESE_DEGREE = "也|都|还|真的|真是|真心|真|非常|特别|超级|超|比较|相当|十分|有点|很|挺|蛮|太"
_WITHOUT_DEGREE = re.compile(rf"\b{_DEGREE} |^(?:{_CHINESE_DEGREE})+|[了的啊呀哦啦]+$")
_CONJUNCTION = re.compile(r"\s*(?:[,&/，、]|\band\b|\bbut\b)\s*")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+){0,2}")


class Remark(NamedTuple):
    """One mention that agrees with its review's verdict on an aspect."""

    review_id: str
    author: str
    """Whatever tells one person from another."""
    term: str
    """Empty if the mention has none."""
    opinion: str
    sentence: str


class Evidence(NamedTuple):
    """All that a product's reviews say for and against one aspect."""

    aspect: str
    is_whole_product: bool
    positive: list[Remark]
    negative: list[Remark]


class Detail(NamedTuple):
    """A word that several reviews use of one thing, as in "friendly" of the staff."""

    term: str
    """Empty if they say it of the product or the aspect itself."""
    descriptor: str
    review_ids: list[str]


class Finding(NamedTuple):
    """What customers think of one aspect, with the reviews on each side."""

    aspect: str
    is_whole_product: bool
    sentiment: Sentiment
    positive: list[str]
    negative: list[str]
    details: list[Detail]
    """The details are all of one term. Where opinion is divided, they come from the complaints."""

    @property
    def review_ids(self) -> list[str]:
        """The reviews that support it, which are those on both sides if opinion is divided."""
        if self.sentiment == "divided":
            return self.positive + self.negative
        return self.positive if self.sentiment == "positive" else self.negative

    @property
    def dissent(self) -> float:
        """The share of the verdicts that the smaller side has."""
        sides = len(self.positive), len(self.negative)
        return min(sides) / max(sum(sides), 1)


def findings_from(evidence: Sequence[Evidence], reviews: int, language: str) -> list[Finding]:
    """Choose the few best supported findings of each sentiment, the most widely held first.

    Liking the product as a whole is a finding only if there is little else to say. Disliking it is
    always one, since praise of its parts would otherwise mislead.
    """
    found = [finding for each in evidence if (finding := _finding(each, reviews))]
    found = [each for each in found if language != "zh" or _is_chinese_noun(each.aspect)]
    found.sort(key=lambda each: (-len(each.review_ids), each.aspect))
    parts = [each for each in found if not each.is_whole_product]
    chosen = [each for each in found if each.is_whole_product and _is_news(each, len(parts))][:1]
    by_aspect = {each.aspect: each for each in evidence}
    product_terms = _product_terms(evidence)
    said: set[str] = set()
    wording = language_for(language).summary
    for sentiment, most in _MOST_CLAIMS.items():
        described = 0
        for each in islice((each for each in parts if each.sentiment == sentiment), most):
            own, is_praise = by_aspect[each.aspect], sentiment == "positive"
            if described < _MOST_DESCRIBED and wording and wording.details:
                using = _uses(own, is_praise, product_terms, language)
                each.details.extend(_details(each, using, said, language))
                said.update(detail.descriptor for detail in each.details)
                described += bool(each.details)
            chosen.append(each)
    return chosen


def _finding(evidence: Evidence, reviews: int) -> Finding | None:
    """Summarise the evidence on one aspect, or return None if too few people agree."""
    positive, negative = _review_ids(evidence.positive), _review_ids(evidence.negative)
    sentiment: Sentiment = "positive" if len(positive) > len(negative) else "negative"
    found = Finding(evidence.aspect, evidence.is_whole_product, sentiment, positive, negative, [])
    fewer, more = sorted([_people(evidence.positive), _people(evidence.negative)])
    if found.dissent >= _DIVIDED_FROM:
        found = found._replace(sentiment="divided")
        is_clear = found.dissent >= _CLEARLY_DIVIDED_FROM and fewer + more >= _FEWEST_WHEN_DIVIDED
        if fewer < _FEWEST_PEOPLE - is_clear:
            return None
    # The more reviews there are, the larger a claim the tagger's mistakes alone could make up.
    fewest_reviews = max((0.1 if found.is_whole_product else 0.02) * reviews, 0.6 * sqrt(reviews))
    return found if more >= _FEWEST_PEOPLE and len(found.review_ids) >= fewest_reviews else None


def _is_chinese_noun(name: str) -> bool:
    """Tell a name that can be the subject of a claim from a lone verb or a parting phrase.

    >>> [_is_chinese_noun(name) for name in ("配送", "送", "下次还来")]
    [True, False, False]
    """
    return name.isascii() or (len(name) > 1 and is_specific(name.replace("还", "")))


def _is_news(overall: Finding, other_findings: int) -> bool:
    """Return whether opinion of the product as a whole is worth a sentence of its own."""
    if overall.sentiment == "divided":
        return overall.dissent >= _CLEARLY_DIVIDED_FROM
    return overall.sentiment == "negative" or other_findings < 2


def _product_terms(evidence: Sequence[Evidence]) -> set[str]:
    """Find what reviewers call the product itself, such as "shoes"."""
    whole = [each for each in evidence if each.is_whole_product]
    return {_stem(remark.term) for each in whole for remark in each.positive + each.negative}


def _uses(
    evidence: Evidence, is_praise: bool, product_terms: set[str], language: str
) -> dict[tuple[str, str], list[Remark]]:
    """Gather one side's remarks by the thing that they speak of and the word that they use."""
    using: dict[tuple[str, str], list[Remark]] = defaultdict(list)
    for remark in evidence.positive if is_praise else evidence.negative:
        term = _stem(remark.term)
        is_itself = term in product_terms or term == _stem(evidence.aspect) or language != "en"
        for written in _descriptors(remark.opinion):
            bare = written.removeprefix("too ")
            word = _SYNONYMS.get(bare, bare)
            word = (
                f"too {word}" if bare != written or (word in _EXCESSES and not is_praise) else word
            )
            using["" if is_itself or term in written else term, word].append(remark)
    return using


def _details(
    finding: Finding, using: dict[tuple[str, str], list[Remark]], said: set[str], language: str
) -> list[Detail]:
    """Choose the one or two words most often used of one thing, apart from those already `said`."""
    side = finding.positive if finding.sentiment == "positive" else finding.negative
    fewest = max(_FEWEST_PEOPLE, _LEAST_DETAIL_SHARE * len(side))
    usable = sorted(
        (-people, term, word)
        for (term, word), own in using.items()
        if (people := _people(own)) >= fewest
        and word not in said
        and not _is_same_word(word, finding.aspect)
        and (_is_adjective(word, own) if language == "en" else word[1:] or word in _HAN_ADJECTIVES)
    )
    if not usable:
        return []
    _, subject, first = usable[0]
    spellings = Counter(remark.term.lower() for remark in using[subject, first])
    shown = subject and spellings.most_common(1)[0][0]
    others = (
        word for _, term, word in usable if term == subject and not _is_same_word(word, first)
    )
    words = [first, *others][:_MOST_DESCRIPTORS]
    return [Detail(shown, word, _review_ids(using[subject, word])) for word in dict.fromkeys(words)]


@lru_cache(1 << 14)
def _descriptors(opinion: str) -> list[str]:
    """Split opinion words into the things that they say, leaving out bare approval.

    >>> _descriptors("Very friendly and helpful"), _descriptors("great"), _descriptors("太慢了")
    (['friendly', 'helpful'], [], ['慢'])
    """
    parts = _CONJUNCTION.split(" ".join(opinion.lower().split()))
    # In "not clean and quiet", the second word does not stand alone.
    if re.search(r"\b(?:not|no|never)\b|n['’]t", parts[0]):
        parts = parts[:1]
    bare = (_WITHOUT_DEGREE.sub("", part) for part in parts)
    return [
        each
        for each in bare
        if len(each) <= _LONGEST_DESCRIPTOR and _PLAIN_WORDS.fullmatch(each) and is_specific(each)
    ]


def _is_adjective(descriptor: str, remarks: list[Remark]) -> bool:
    """Tell whether some review says that a thing "is" this, so that "calling it …" reads well."""
    if descriptor.startswith("too ") or descriptor in _NO_ADJECTIVES:
        return descriptor not in _NO_ADJECTIVES
    lead = r"\b(?<!\bi )(?<!\bwe )(?:is|are|was|were|feels?|it['’]?s|they['’]re)"
    lead += r"|\bvery" * (not descriptor.endswith("ly"))
    words = descriptor.replace(" ", rf" (?:{_DEGREE} )*")
    predicate = re.compile(rf"(?:{lead}) (?:{_DEGREE} )*{words}\b", re.IGNORECASE)
    return any(predicate.search(remark.sentence) for remark in remarks)


def _is_same_word(one: str, other: str) -> bool:
    """Tell whether two phrases share a root, so that to give both would be to say one thing twice.

    >>> _is_same_word("comfy", "comfort"), _is_same_word("too big", "too narrow")
    (True, False)
    """
    return bool(set(_roots(one)) & set(_roots(other)))


def _roots(phrase: str) -> Iterator[str]:
    for word in re.split("[ -]", phrase.lower()):
        if not word.isascii():
            yield from word
        elif word not in ("too", "not", "to", "of"):
            yield word.removeprefix("un").replace("easy", "ease").replace("pricey", "price")[:4]


@lru_cache(1 << 14)
def _stem(term: str) -> str:
    return " ".join(normal_words(term))


def _review_ids(remarks: Iterable[Remark]) -> list[str]:
    return list(dict.fromkeys(remark.review_id for remark in remarks))


def _people(remarks: Iterable[Remark]) -> int:
    return len({remark.author for remark in remarks})
