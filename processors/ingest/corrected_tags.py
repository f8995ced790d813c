"""Find the mentions that a correction is meant for, and apply it on top of a review's tags."""

from collections import defaultdict

from ...models.lexicon.matcher import Matcher
from ...models.sentiment.overrides import Dismissal, Move, changes_something
from ...models.tagger.reading import POLARITIES, Polarity
from ..corrections import Aim, Correction
from ..events import Field, Mention, TaggedReview
from .assign import Assigner
from .overriding import Overrider, recompute_polarity, without_repeats


def aim_at(review: TaggedReview, field: Field, start: int, end: int) -> Aim:
    """Decide whether a corrected span is meant for a whole clause's mention or for a term's.

    It means a whole clause if it is that clause's own span, or covers it and means no term.
    """
    touched = _touched(review, field, start, end)
    clauses = [each for each in touched if _is_whole_clause(each)]
    meant = targets(review, field, start, end, Aim(exclusive=True))
    meant = meant or [each for each in clauses if start <= each.start and each.end <= end]
    if meant and all(map(_is_whole_clause, meant)):
        return Aim(whole_clause=True, exclusive=len(touched) > len(clauses))
    return Aim(exclusive=bool(clauses))


def targets(review: TaggedReview, field: Field, start: int, end: int, aim: Aim) -> list[Mention]:
    """Find the mentions that a span overlaps or, failing that, whose opinion words it overlaps.

    One tagger may mark a term where another marked only its clause, so either may inherit.
    """
    touched, text = _touched(review, field, start, end), review.text_of(field)
    exact = [each for each in touched if (each.start, each.end) == (start, end)]
    if aim.aspect_id is not None:
        return [each for each in exact if (each.aspect_id or "") == aim.aspect_id]
    clauses = [each for each in touched if _is_whole_clause(each)]
    terms = [each for each in touched if not _is_whole_clause(each)] or [
        each
        for each in review.mentions
        if each.field == field and _touches_opinion(each, text, start, end)
    ]
    own, heirs = (clauses, terms) if aim.whole_clause else (terms, clauses)
    return exact or own or ([] if aim.exclusive else heirs)


def meant_by(review: TaggedReview, correction: Correction) -> list[Mention]:
    """Find the mentions that a stored correction applies to.

    These are its span's `targets` and, if a later tagger marks the opinion words as a mention of
    their own, that mention too.
    """
    field, filing, aim = correction.field, correction.filing, correction.aim
    found = targets(review, field, correction.start, correction.end, aim)
    if any(each.implicit for each in found) or not (filing and filing.opinion):
        return found
    start = review.text_of(field).find(filing.opinion, *correction.sentence)
    heirs = targets(review, field, start, start + len(filing.opinion), aim) if start >= 0 else []
    return found + [m for m in heirs if m.implicit and not (found and _is_whole_clause(m))]


def apply(review: TaggedReview, made: list[Correction], assigner: Assigner) -> None:
    """Apply corrections and learnt rules, in place, to a review that was assigned without rules."""
    made = [correction for correction in made if correction.fits(review)]
    # A correction of one of a span's several mentions lapses with that mention.
    made = [each for each in made if each.aim.aspect_id is None or meant_by(review, each)]
    review.corrections = sum(_set_polarity(review, each, assigner.matcher) for each in made)
    tone_is_wrong, overrider = review.corrections > 0, assigner.overrider
    for each in made:
        is_moved = isinstance(move := each.ruling, Move) and move.target and changes_something(move)
        if each.filing and is_moved and not meant_by(review, each):
            _give_polarity(_add_mention(review, each, assigner.matcher), each.filing.polarity)
    own = defaultdict(list)
    for each in made:
        for mention in meant_by(review, each):
            own[id(mention)].append(each)
    in_force: set[int] = set()
    kept = [m for m in review.mentions if _file(review, m, own[id(m)], overrider, in_force)]
    review.corrections += len(in_force)
    if tone_is_wrong or len(kept) < len(review.mentions):
        review.mentions = kept
        recompute_polarity(review)
    review.mentions = without_repeats(review.mentions)


def _set_polarity(review: TaggedReview, correction: Correction, matcher: Matcher | None) -> bool:
    """Apply a correction of polarity, and return whether it is in force.

    If the span has no mention, one is added.
    """
    if not (example := correction.example):
        return False
    meant = meant_by(review, correction)
    if correction.is_undo and all(mention.polarity == example.polarity for mention in meant):
        return False
    for mention in meant or [_add_mention(review, correction, matcher)]:
        _give_polarity(mention, example.polarity)
    return True


def _give_polarity(mention: Mention, polarity: Polarity) -> None:
    mention.polarity = polarity
    mention.score, mention.confidence = POLARITIES.index(polarity) - 1.0, 1.0


def _file(
    review: TaggedReview,
    mention: Mention,
    own: list[Correction],
    overrider: Overrider,
    in_force: set[int],
) -> bool:
    """Move a mention as the rules and then its own corrections say. Say whether it stays.

    A correction that only confirms the lexicon or the tagger is in force if it changes something.
    """
    filed = mention.aspect_id, mention.aspect, mention.sub_aspect
    stays = overrider.override_one(review, mention)
    for correction in own:
        before, ruling = (stays, mention.aspect_id), correction.ruling
        stays = not (isinstance(ruling, Dismissal) and ruling.upheld)
        if isinstance(ruling, Move):
            mention.aspect_id, mention.aspect, mention.sub_aspect = filed
            # If the right aspect has left the lexicon, all that is known is which one is wrong.
            is_gone = ruling.target and not overrider.placement(ruling.target)
            if not is_gone or mention.aspect_id == overrider.id_of(ruling.source):
                overrider.move(mention, ruling.target)
        if ruling and (changes_something(ruling) or before != (stays, mention.aspect_id)):
            in_force.add(correction.number)
    return stays


def _touched(review: TaggedReview, field: Field, start: int, end: int) -> list[Mention]:
    return [m for m in review.mentions if m.field == field and m.start < end and start < m.end]


def _is_whole_clause(mention: Mention) -> bool:
    return mention.implicit and not mention.opinion


def _touches_opinion(mention: Mention, text: str, start: int, end: int) -> bool:
    if not mention.opinion:
        return False
    reach = len(mention.opinion) - 1
    first, last = mention.sentence
    return mention.opinion in text[max(first, start - reach) : min(last, end + reach)]


def _add_mention(review: TaggedReview, correction: Correction, matcher: Matcher | None) -> Mention:
    """Add a neutral mention at a correction's span, and return it."""
    term = review.text_of(correction.field)[correction.start : correction.end]
    place = matcher.place_term(term) if matcher else None
    mention = Mention(
        field=correction.field,
        start=correction.start,
        end=correction.end,
        term=term,
        opinion=None,
        implicit=correction.aim.whole_clause,
        aspect_id=place.aspect_id if place else None,
        aspect=place.aspect if place else None,
        sub_aspect=place.sub_aspect if place else None,
        polarity="neutral",
        score=0.0,
        confidence=1.0,
        sentence=correction.sentence,
    )
    review.mentions.append(mention)
    review.mentions.sort(key=lambda each: (each.field == "text", each.start))
    return mention
