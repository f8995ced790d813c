"""Write a product's findings as a "customers say" paragraph, in the language of its reviews."""

import re
from collections.abc import Sequence
from itertools import cycle

from msgspec import Struct

from ..languages import language_for
from ..languages.english.summary import SUMMARY as ENGLISH
from ..languages.wording import Sentiment, SummaryWording
from ..quoting import tidy
from .claims import Detail, Finding

_MANY = 0.2
"""The share of a product's reviews from which "many" complain, and not "some"."""
_PLURAL = re.compile(r"(?<![sui])s$")


class Claim(Struct):
    """One statement in the paragraph, with the reviews that it rests on."""

    text: str
    """The very words of the paragraph, which include the count."""
    review_ids: list[str]
    """Where opinion is divided, those that praise come first."""
    reviews: int
    aspect: str
    sentiment: Sentiment


def paragraph(findings: Sequence[Finding], reviews: int, language: str) -> tuple[str, list[Claim]]:
    """Write the paragraph and list its claims. A language with no wording for it gets English.

    >>> soft = Detail("", "soft", ["a", "b", "c"])
    >>> fabric = Finding("fabric", False, "positive", ["a", "b", "c", "d"], [], [soft])
    >>> paragraph([fabric], 10, "en")[0]
    'Customers praise the fabric (4 reviews), describing it as soft (3).'
    """
    wording = language_for(language).summary or ENGLISH
    sentences: list[str] = []
    claims: list[Claim] = []
    for whole in (each for each in findings if each.is_whole_product):
        split = wording.split.format(**_counts(whole))
        sentences.append(wording.overall[whole.sentiment].format(**_counts(whole), split=split))
        claims.append(_claim(sentences[-1], whole))
    parts = [each for each in findings if not each.is_whole_product]
    # The paragraph leads with whichever of praise and complaint is the commoner.
    order: list[Sentiment] = ["positive", "divided", "negative"]
    if sum(len(each.negative) - len(each.positive) for each in parts) > 0:
        order.reverse()
    for sentiment in order:
        groups = _in_sentences([each for each in parts if each.sentiment == sentiment])
        openings = list(wording.openings[sentiment])
        if sentiment == "negative" and groups and len(groups[0][-1].negative) >= _MANY * reviews:
            openings[0] = wording.many_complain
        elif sentiment != "negative" and [each.sentiment for each in claims] == [sentiment]:
            del openings[0]  # It would repeat the sentence on the product as a whole.
        for group, opening in zip(groups, cycle(openings)):
            sentence, made = _sentence(opening, group, wording)
            sentences.append(sentence)
            claims += made
    return "".join(sentence + wording.stop for sentence in sentences).strip(), claims


def _sentence(
    opening: str, findings: list[Finding], wording: SummaryWording
) -> tuple[str, list[Claim]]:
    first = findings[0]
    claims = [_claim(_subject_with_count(each, wording), each) for each in findings]
    sentence = opening.format(_listed(claims, wording, wording.and_))
    if details := [_detail_claim(detail, first, wording) for detail in first.details]:
        words = _listed(
            details, wording, wording.and_ if first.sentiment == "positive" else wording.or_
        )
        sentence += wording.details[first.sentiment].format(
            words, term=_term(first.details[0], first)
        )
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


def _subject_with_count(finding: Finding, wording: SummaryWording) -> str:
    subject = wording.subject.format(name := tidy(finding.aspect))
    if special := wording.special_subjects.get(name.lower()):
        subject = special[("positive", "divided", "negative").index(finding.sentiment)]
    if finding.sentiment == "divided":
        return subject + wording.split.format(**_counts(finding))
    return wording.counted.format(subject=subject, reviews=len(finding.review_ids))


def _term(detail: Detail, finding: Finding) -> str:
    if detail.term:
        return f"the {tidy(detail.term)}"
    return "them" if _PLURAL.search(finding.aspect) else "it"


def _claim(text: str, finding: Finding) -> Claim:
    ids = finding.review_ids
    return Claim(text, ids, len(ids), finding.aspect, finding.sentiment)


def _detail_claim(detail: Detail, finding: Finding, wording: SummaryWording) -> Claim:
    ids = detail.review_ids
    text = wording.detail.format(descriptor=detail.descriptor, reviews=len(ids))
    side: Sentiment = "positive" if finding.sentiment == "positive" else "negative"
    return Claim(text, ids, len(ids), finding.aspect, side)


def _listed(claims: list[Claim], wording: SummaryWording, conjunction: str) -> str:
    *others, last = (claim.text for claim in claims)
    return wording.comma.join(others) + conjunction + last if others else last
