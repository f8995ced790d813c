"""Write a product's findings as a "customers say" paragraph, in the language of its reviews."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from msgspec import Struct

from ..quoting import tidy
from .claims import Detail, Finding, Sentiment

_MANY = 0.2
"""The share of a product's reviews from which "many" complain, and not "some"."""
_PLURAL = re.compile(r"(?<![sui])s$")
_ENGLISH_SUBJECTS = {
    "ease of use": ("how easy it is to use", "its ease of use", "how hard it is to use"),
    "performance": ("how well it works", "how well it works", "how it performs"),
    "noise": ("how quiet it is", "the noise level", "noise"),
    "description": ("how well it matches its description",) * 2 + ("how it is described",),
    "check in": ("the check-in",) * 3,
    "returns": ("how returns are handled",) * 3,
    "safety": ("how safe it is", "its safety", "its safety"),
    "washing": ("how it washes",) * 3,
    "comfort": ("how comfortable it is", "comfort", "discomfort"),
}
"""Aspects for which "the" and the name reads badly, as praised, disputed and complained of."""


class Claim(Struct):
    """One statement in the paragraph, with the reviews that it rests on."""

    text: str
    """The very words of the paragraph, which include the count."""
    review_ids: list[str]
    """Where opinion is divided, those that praise come first."""
    reviews: int
    aspect: str
    sentiment: Sentiment


class _Phrasebook(NamedTuple):
    """One language's sentences. In each, {} stands for one claim or for a list of them."""

    overall: dict[Sentiment, str]
    openings: dict[Sentiment, tuple[str, ...]]
    """A sentiment's sentences take these in turn."""
    many_complain: str
    details: dict[Sentiment, str]
    """What follows a claim to bring in the reviewers' own words."""
    counted: str
    split: str
    detail: str
    comma: str
    and_: str
    or_: str
    stop: str


_PHRASEBOOKS = {
    "en": _Phrasebook(
        {
            "positive": "Customers speak well of it overall ({reviews:,} reviews)",
            "divided": "Overall opinion is divided {split}",
            "negative": "Customers are unhappy with it overall ({reviews:,} reviews)",
        },
        {
            "positive": ("Customers praise {}", "They also like {}", "They speak well of {}"),
            "divided": (
                "Opinion is divided on {}",
                "It is also divided on {}",
                "Views on {} are mixed too",
            ),
            "negative": ("Some complain about {}", "Others criticise {}", "Some fault {}"),
        },
        "Many complain about {}",
        {
            "positive": ", describing {term} as {}",
            "divided": ", with critics calling {term} {}",
            "negative": ", calling {term} {}",
        },
        "{subject} ({reviews:,} reviews)",
        "({reviews:,} reviews: {positive:,} positive, {negative:,} negative)",
        "{descriptor} ({reviews:,})",
        ", ",
        " and ",
        " or ",
        ". ",
    ),
    "zh": _Phrasebook(
        {
            "positive": "顾客总体上表示满意（{reviews:,}条评价）",
            "divided": "总体评价褒贬不一{split}",
            "negative": "顾客总体上不太满意（{reviews:,}条评价）",
        },
        {
            "positive": ("顾客称赞{}", "{}也获得好评", "{}同样受到认可"),
            "divided": ("顾客对{}褒贬不一", "对{}的看法也有分歧"),
            "negative": ("有顾客对{}不满意", "也有人批评{}", "还有人不满意{}"),
        },
        "不少顾客对{}不满意",
        {"positive": "，常提到{}", "divided": "，差评中提到{}", "negative": "，提到{}"},
        "{subject}（{reviews:,}条评价）",
        "（{reviews:,}条评价中{positive:,}条满意、{negative:,}条不满意）",
        "“{descriptor}”（{reviews:,}条）",
        "、",
        "和",
        "或",
        "。",
    ),
    # Every particle here has one form, whatever sound the word before it ends in.
    "ko": _Phrasebook(
        {
            "positive": "전반적으로 만족한다는 평가입니다(리뷰 {reviews:,}건)",
            "divided": "전반적인 평가는 엇갈립니다{split}",
            "negative": "전반적으로 아쉽다는 평가입니다(리뷰 {reviews:,}건)",
        },
        {
            "positive": ("{}에 대한 호평이 있습니다", "{}도 좋은 평가를 받습니다"),
            "divided": ("{}에 대해서는 의견이 엇갈립니다", "{}에 대한 평가도 나뉩니다"),
            "negative": ("{}에 대한 불만이 있습니다", "{}에 대한 지적도 있습니다"),
        },
        "{}에 대한 불만이 많습니다",
        {},
        "{subject}(리뷰 {reviews:,}건)",
        "(리뷰 {reviews:,}건 중 긍정 {positive:,}건, 부정 {negative:,}건)",
        "",
        ", ",
        ", ",
        ", ",
        ". ",
    ),
}


def paragraph(findings: Sequence[Finding], reviews: int, language: str) -> tuple[str, list[Claim]]:
    """Write the paragraph and list its claims. A language with no phrasebook gets English.

    >>> soft = Detail("", "soft", ["a", "b", "c"])
    >>> fabric = Finding("fabric", False, "positive", ["a", "b", "c", "d"], [], [soft])
    >>> paragraph([fabric], 10, "en")[0]
    'Customers praise the fabric (4 reviews), describing it as soft (3).'
    """
    book = _PHRASEBOOKS.get(language, _PHRASEBOOKS["en"])
    sentences: list[str] = []
    claims: list[Claim] = []
    for whole in (each for each in findings if each.is_whole_product):
        split = book.split.format(**_counts(whole))
        sentences.append(book.overall[whole.sentiment].format(**_counts(whole), split=split))
        claims.append(_claim(sentences[-1], whole))
    parts = [each for each in findings if not each.is_whole_product]
    # The paragraph leads with whichever of praise and complaint is the commoner.
    order: list[Sentiment] = ["positive", "divided", "negative"]
    if sum(len(each.negative) - len(each.positive) for each in parts) > 0:
        order.reverse()
    for sentiment in order:
        groups = _in_sentences([each for each in parts if each.sentiment == sentiment])
        openings = list(book.openings[sentiment])
        if sentiment == "negative" and groups and len(groups[0][-1].negative) >= _MANY * reviews:
            openings[0] = book.many_complain
        elif sentiment != "negative" and [each.sentiment for each in claims] == [sentiment]:
            del openings[0]  # It would repeat the sentence on the product as a whole.
        for group, opening in zip(groups, cycle(openings)):
            sentence, made = _sentence(opening, group, book)
            sentences.append(sentence)
            claims += made
    return "".join(sentence + book.stop for sentence in sentences).strip(), claims


def _sentence(opening: str, findings: list[Finding], book: _Phrasebook) -> tuple[str, list[Claim]]:
    first = findings[0]
    claims = [_claim(_subject_with_count(each, book), each) for each in findings]
    sentence = opening.format(_listed(claims, book, book.and_))
    if details := [_detail_claim(detail, first, book) for detail in first.details]:
        words = _listed(details, book, book.and_ if first.sentiment == "positive" else book.or_)
        sentence += book.details[first.sentiment].format(words, term=_term(first.details[0], first))
    return sentence, claims + details


def _in_sentences(findings: list[Finding]) -> list[list[Finding]]:
    """Give a sentence to each finding that has details, and one to all the rest."""
    groups: list[list[Finding]] = []
    plain: list[Finding] = []
    for finding in findings:
        if finding.details:
            groups.append([finding])
        else:
            if not plain:
                groups.append(plain)
            plain.append(finding)
    return groups


def _counts(finding: Finding) -> dict[str, int]:
    sides = {"positive": len(finding.positive), "negative": len(finding.negative)}
    return sides | {"reviews": len(finding.review_ids)}


def _subject_with_count(finding: Finding, book: _Phrasebook) -> str:
    subject, is_english = tidy(finding.aspect), book is _PHRASEBOOKS["en"]
    if is_english:
        place = ("positive", "divided", "negative").index(finding.sentiment)
        subject = _ENGLISH_SUBJECTS.get(subject.lower(), (f"the {subject}",) * 3)[place]
    if finding.sentiment == "divided":
        return subject + " " * is_english + book.split.format(**_counts(finding))
    return book.counted.format(subject=subject, reviews=len(finding.review_ids))


def _term(detail: Detail, finding: Finding) -> str:
    if detail.term:
        return f"the {tidy(detail.term)}"
    return "them" if _PLURAL.search(finding.aspect) else "it"


def _claim(text: str, finding: Finding) -> Claim:
    ids = finding.review_ids
    return Claim(text, ids, len(ids), finding.aspect, finding.sentiment)


def _detail_claim(detail: Detail, finding: Finding, book: _Phrasebook) -> Claim:
    ids = detail.review_ids
    text = book.detail.format(descriptor=detail.descriptor, reviews=len(ids))
    side: Sentiment = "positive" if finding.sentiment == "positive" else "negative"
    return Claim(text, ids, len(ids), finding.aspect, side)


def _listed(claims: list[Claim], book: _Phrasebook, conjunction: str) -> str:
    *others, last = (claim.text for claim in claims)
    return book.comma.join(others) + conjunction + last if others else last
