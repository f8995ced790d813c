"""Assign clauses to the aspects that a shop has defined by a name and examples."""

from collections import defaultdict

from msgspec.structs import replace

from ...models.lexicon.lexicon import Lexicon
from ...models.tagger.reading import Span
from ..events import Field, Mention, TaggedReview


class DefinitionMatcher:
    """Counts each clause that one of a lexicon's definitions covers under the defined aspect.

    A clause keeps the aspect that its term gave it, and counts for the defined one as well.
    """

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        aspects = lexicon.aspects if lexicon else []
        self._defined = [(aspect, each) for aspect in aspects for each in aspect.definitions]
        self._vague = {None, *(aspect.id for aspect in aspects if aspect.whole_product)}

    def apply(self, review: TaggedReview) -> None:
        """Change or add mentions in place, so that each covered clause counts for its aspect."""
        if not self._defined:
            return
        clauses: dict[tuple[Field, Span], list[Mention]] = defaultdict(list)
        for mention in review.mentions:
            clauses[mention.field, mention.clause or mention.sentence].append(mention)
        for (field, span), within in clauses.items():
            clause = review.text_of(field)[slice(*span)]
            taken: list[Mention] = []
            for aspect, definition in self._defined:
                carrier = definition.covers(clause) and self._carrier(
                    review, within, aspect.id, taken
                )
                if carrier:
                    if carrier.aspect_id != aspect.id or definition.sub_aspect:
                        carrier.sub_aspect = definition.sub_aspect
                    carrier.aspect_id, carrier.aspect = aspect.id, aspect.name
                    taken.append(carrier)

    def _carrier(
        self, review: TaggedReview, within: list[Mention], aspect_id: str, taken: list[Mention]
    ) -> Mention | None:
        """Choose the clause's mention that will take the aspect, or add one if none is free."""
        strongest = min(within, key=lambda each: (each.polarity == "neutral", each.score))
        free = [each for each in within if not any(each is other for other in taken)]
        alike = [each for each in free if each.polarity == strongest.polarity]
        for spare in ({aspect_id}, self._vague):
            if found := next((each for each in alike if each.aspect_id in spare), None):
                return found
        # A span that was given must yield exactly one mention, and no two may have one span.
        span = strongest.clause
        if span is None or any((each.start, each.end) == span for each in within):
            return alike[0] if alike else None
        text = review.text_of(strongest.field)[slice(*span)]
        added = replace(strongest, start=span[0], end=span[1], term=text, opinion=None)
        added.implicit, added.aspect_id = True, None
        review.mentions.insert(review.mentions.index(within[0]), added)
        within.insert(0, added)
        return added
