"""Move or dismiss mentions after the lexicon has filed them, by rules learnt from corrections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...models.lexicon.forms import normal_form
from ...models.lexicon.lexicon import Lexicon
from ...models.lexicon.matcher import Matcher, Placement
from ...models.sentiment.overrides import AspectRef, Cue, Move, Rule, Wording, term_of
from ...models.sentiment.rating import overall_polarity, refined_rating
from ..events import Mention, TaggedReview

_term_of = lru_cache(1 << 15)(term_of)


class Overrider:
    """Applies the rules learnt from corrections, which move mentions or dismiss them."""

    def __init__(
        self,
        lexicon: Lexicon | None = None,
        matcher: Matcher | None = None,
        rules: Sequence[Rule] = (),
    ) -> None:
        self._aspects = {aspect.id: aspect for aspect in lexicon.aspects} if lexicon else {}
        self._matcher = matcher
        self._rules: dict[Cue, list[Rule]] = defaultdict(list)
        self._aspects_of_any_term = set()
        for rule in sorted(rules, key=lambda rule: -rule.votes):
            if isinstance(move := rule.ruling, Move):
                if any(each and not self.placement(each) for each in (move.source, move.target)):
                    continue
                if not rule.cue.term:
                    self._aspects_of_any_term.add(self.id_of(move.source))
            self._rules[rule.cue].append(rule)
        self._terms = {cue.term for cue in self._rules}

    def reference(self, aspect_id: str | None) -> AspectRef | None:
        """Make a reference to an aspect that can still be resolved after a merge."""
        aspect = self._aspects.get(aspect_id or "")
        return AspectRef(aspect.id, normal_form(aspect.name_as_term)) if aspect else None

    def placement(self, aspect: AspectRef | None) -> Placement | None:
        """Find an aspect in this lexicon: by its id or, after a merge, by its former name."""
        if aspect and aspect.id in self._aspects:
            return Placement(aspect.id, self._aspects[aspect.id].name, None)
        return self._matcher.place_term(aspect.term) if aspect and self._matcher else None

    def id_of(self, aspect: AspectRef | None) -> str | None:
        """Return the id that a referenced aspect has in this lexicon, if it is still there."""
        return place.aspect_id if (place := self.placement(aspect)) else None

    def matching(self, review: TaggedReview, mention: Mention) -> Iterator[Rule]:
        """Yield the rules that fit a mention as the lexicon filed it, the most specific first."""
        if _term_of(mention.term) in self._terms or mention.aspect_id in self._aspects_of_any_term:
            for cue in wording_of(review, mention).cues():
                for rule in self._rules.get(cue, ()):
                    move = rule.ruling
                    if not isinstance(move, Move) or self.id_of(move.source) == mention.aspect_id:
                        yield rule

    def override(self, review: TaggedReview) -> None:
        """Move or drop a review's mentions in place, as the rules say."""
        if self._rules:
            kept = [each for each in review.mentions if self.override_one(review, each)]
            if len(kept) < len(review.mentions):
                review.mentions = kept
                recompute_polarity(review)
            review.mentions = without_repeats(review.mentions)

    def override_one(self, review: TaggedReview, mention: Mention) -> bool:
        """Move a mention if a rule says so, and return False if a rule dismisses it."""
        rulings = [rule.ruling for rule in self.matching(review, mention)]
        moves = [each for each in rulings if isinstance(each, Move)]
        if moves:
            self.move(mention, moves[0].target)
        return len(moves) == len(rulings)

    def move(self, mention: Mention, target: AspectRef | None) -> None:
        """Put a mention under the target aspect, or under none if there is no such aspect."""
        place = self.placement(target)
        if not place:
            mention.aspect_id = mention.aspect = mention.sub_aspect = None
        elif place.aspect_id != mention.aspect_id:
            mention.aspect_id, mention.aspect = place.aspect_id, place.aspect
            mention.sub_aspect = place.sub_aspect


def wording_of(review: TaggedReview, mention: Mention) -> Wording:
    """Return the words of a mention and its context, which is what rules match on."""
    text, span = review.text_of(mention.field), (mention.start, mention.end)
    return Wording.of(text, span, mention.opinion, mention.sentence, mention.clause)


def without_repeats(mentions: list[Mention]) -> list[Mention]:
    """Leave out each implicit mention that a move has made the same as another."""
    said = [(m.field, m.start, m.end, m.aspect_id, m.polarity) for m in mentions]
    seen = {key for key, mention in zip(said, mentions, strict=True) if not mention.implicit}
    kept = []
    for key, mention in zip(said, mentions, strict=True):
        if not (mention.implicit and key in seen):
            kept.append(mention)
            seen.add(key)
    return kept


def recompute_polarity(review: TaggedReview) -> None:
    """Recompute a corrected review's polarity and refined rating, in place.

    The tagger's overall tone has just been found wrong, so the mentions alone decide.
    """
    scores = [mention.score for mention in review.mentions]
    tone = sum(scores) / len(scores) if scores else None
    opinions = [mention.polarity for mention in review.mentions]
    review.polarity = overall_polarity(opinions, review.rating, tone)
    review.refined_rating = refined_rating(review.rating, tone)
