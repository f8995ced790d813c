"""Score the tags on sentences that a shop has labelled itself."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from ...models.errors import UserError
from ...models.tagger.gold import Gold
from ...models.tagger.scorecard import (
    ExtractionScores,
    PolarityScores,
    score_extraction,
    score_polarity,
)
from ..events import GivenSpan, Review, TaggedReview


class Scorecard(Struct, frozen=True):
    """How well the tags agree with a shop's own labels."""

    texts: int
    polarity: PolarityScores
    """The scores when the tagger is given the labelled spans."""
    end_to_end: ExtractionScores
    """The scores when it is given only the texts."""


def score(
    tag: Callable[[list[Review]], list[TaggedReview]], labelled: Sequence[Gold], category: str
) -> Scorecard:
    """Tag labelled texts with and without their spans, and score both results."""
    reviews = [Review(review_id="", category=category, text=each.text) for each in labelled]
    found = [tagged.mentions for tagged in tag(reviews)]
    for review, each in zip(reviews, labelled, strict=True):
        review.spans = [GivenSpan(term.start, term.end) for term in each.terms]
    scored = tag(reviews)
    for tagged, each in zip(scored, labelled, strict=True):
        if len(tagged.mentions) != len(each.terms):
            raise UserError(f"No tagger reads {each.text[:40]!r}. Leave out texts in its language.")
    gold = [each.terms for each in labelled]
    polarity = score_polarity(gold, [tagged.mentions for tagged in scored])
    return Scorecard(len(labelled), polarity, score_extraction(gold, found))
