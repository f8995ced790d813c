"""Choose the sentence that stands for the praise of a subject, or for the complaints about it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import log
from typing import NamedTuple

from ...models.quoting import LONGEST_QUOTE, quotability, tidy
from ...models.tagger.reading import Polarity
from ..alerts.detectors import term_form
from ..events import Mention, TaggedReview

_CANDIDATES = 150
"""For each subject and side."""
_IMPLICIT_WORTH = 0.1

SubjectAndSide = tuple[str, Polarity]
SubjectOf = Callable[[Mention], str | None]
_MentionInReview = tuple[TaggedReview, Mention]


class Quote(NamedTuple):
    """A sentence that is ready to show, with the review that it is from."""

    sentence: str
    review_id: str


def best_quotes(
    reviews: Iterable[TaggedReview],
    names: Mapping[str, str],
    subject_of: SubjectOf = lambda mention: mention.aspect_id,
) -> dict[SubjectAndSide, Quote]:
    """Choose a quote for the praise of each subject in `names`, and one for its complaints.

    Only the first mentions of each are considered, so pass the newest reviews first.
    """
    said: dict[SubjectAndSide, list[_MentionInReview]] = defaultdict(list)
    for review in reviews:
        for mention in review.mentions:
            subject = subject_of(mention)
            if subject and subject in names and mention.polarity != "neutral":
                candidates = said[subject, mention.polarity]
                if len(candidates) < _CANDIDATES:
                    candidates.append((review, mention))
    return {side: _best(own, names[side[0]], subject_of) for side, own in said.items()}


def _best(candidates: list[_MentionInReview], name: str, subject_of: SubjectOf) -> Quote:
    """Choose a short, confidently tagged sentence that says what others do, and little else."""
    words = [(term_form(each.term), (each.opinion or "").lower()) for _, each in candidates]
    terms = Counter(term for term, _ in words)
    opinions = Counter(opinion for _, opinion in words if opinion)
    ranked = []
    for (review, mention), (term, opinion) in zip(candidates, words, strict=True):
        sentence = review.sentence_of(mention)[:LONGEST_QUOTE]
        asides = sum(
            other.polarity != mention.polarity or subject_of(other) != subject_of(mention)
            for other in review.mentions
            if other.sentence == mention.sentence
        )
        typical = log(2 + terms[term]) * log(1.5 + opinions[opinion])
        typical *= 1.5 if term == term_form(name) else 1
        # A mention that was filed by its clause alone is the likeliest to be about something else.
        typical *= _IMPLICIT_WORTH if mention.implicit and name not in sentence.lower() else 1
        worth = mention.confidence**4 * quotability(sentence) * typical / (1 + asides)
        ranked.append((worth, sentence, review.review_id))
    _, sentence, review_id = max(ranked)
    return Quote(tidy(sentence), review_id)
