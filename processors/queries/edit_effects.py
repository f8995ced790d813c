"""Help with curation: list the terms that have no aspect, and preview what an edit would move."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import chain, islice

from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.lexicon.diff import Diff, diff, is_same, places_alike
from ...models.lexicon.forms import normal_form
from ...models.lexicon.lexicon import Lexicon
from ...models.quoting import quotability
from ...models.tagger.reading import Polarity
from .. import corrections, reviews
from ..corpora import Corpus
from ..database.bulk import among
from ..database.schema import review_contents
from ..events import Mention, TaggedReview
from ..ingest.extract import decode_extraction
from ..ingest.published import Assignable, LiveVersions, assign_and_correct
from ..reviews import StoredReview
from .selection import Selection
from .totals import ratings

SAMPLE = 10_000
"""How many of a corpus's latest reviews are read."""
_EXAMPLES, _LONGEST_SENTENCE = 5, 300
_TYPICAL = 0.02
"""The share of the moves that a pair of aspects needs, to be given as an example."""
_content = review_contents.c
_Place = tuple[str | None, str | None]
"""An aspect's id, and one of its sub-aspects or None for the whole of it."""


class UnplacedTerm(Struct):
    """A term that has no aspect, with how many reviews use it and one example."""

    term: str
    reviews: int
    complaints: int
    """So many of those reviews complain of it."""
    sentence: str


class AspectEffect(Struct):
    """The number of reviews that speak of one aspect, before a change and after it."""

    aspect_id: str
    aspect: str
    sub_aspect: str | None
    """Null, unless this counts only a sub-aspect that the shop has defined."""
    before: int = 0
    after: int = 0
    gained: int = 0
    lost: int = 0


class MovedMention(Struct):
    """An example of a mention whose aspect a new lexicon would change."""

    term: str
    sentence: str
    polarity: Polarity
    before: str | None
    """Its aspect's name, or null if it has none or is not found at all."""
    after: str | None


class Effect(Struct):
    """What publishing a lexicon would do to the stored reviews."""

    publishes: bool
    """It is false if the lexicon equals the live version, so that no new one would be made."""
    diff: Diff
    reviews: int
    """How many the corpus has."""
    sampled: int = 0
    """How many of the latest were tried. None need be, if no mention can move."""
    changed: int = 0
    """So many of those would gain or lose an aspect."""
    aspects: list[AspectEffect] = []
    """Those that would gain or lose reviews, the most affected first."""
    examples: list[MovedMention] = []


def unplaced_terms(db: Connection, corpus: Corpus, limit: int) -> list[UnplacedTerm]:
    """List the commonest terms that have no aspect. A term in only one review is left out."""
    used: dict[str, dict[int, tuple[TaggedReview, Mention]]] = defaultdict(dict)
    for key, _, _, review in _sample(db, corpus):
        for mention in review.mentions:
            if not (mention.implicit or mention.aspect_id) and (form := normal_form(mention.term)):
                used[form].setdefault(key, (review, mention))
    rows = []
    for term in sorted(used, key=lambda term: (-len(used[term]), term))[:limit]:
        if len(uses := list(used[term].values())) > 1:
            complaints = [use for use in uses if use[1].polarity == "negative"]
            sentence = _sentence(*(complaints or uses)[0])
            rows.append(UnplacedTerm(term, len(uses), len(complaints), sentence))
    return rows


def effect_of(db: Connection, corpus: Corpus, candidate: Lexicon) -> Effect:
    """Assign the latest reviews by a lexicon that is not published, and store nothing."""
    live = LiveVersions.of(db, corpus)
    assert live.lexicon
    size = ratings(Selection(db, (corpus,))).reviews
    effect = Effect(not is_same(live.lexicon, candidate), diff(live.lexicon, candidate), size)
    if places_alike(live.lexicon, candidate):
        return effect
    sample = _sample(db, corpus)
    after = _assigned(db, live._replace(lexicon=candidate), sample)
    # During a reassignment, the stored tags are not all the live version's.
    before = _assigned(db, live, sample) if corpus.updating else {s.key: s.review for s in sample}
    counts: dict[_Place, AspectEffect] = {
        (aspect.id, sub_aspect): AspectEffect(aspect.id, aspect.name, sub_aspect)
        for aspect in (*live.lexicon.aspects, *candidate.aspects)
        for sub_aspect in (None, *(each.sub_aspect for each in aspect.definitions))
    }
    changed = []
    for key, review in after.items():
        old, new = _places(before[key]) & counts.keys(), _places(review) & counts.keys()
        for place in old | new:
            count = counts[place]
            count.before += place in old
            count.after += place in new
            count.gained += place not in old
            count.lost += place not in new
        if old != new:
            changed.append((before[key], review))
    affected = (count for count in counts.values() if count.gained or count.lost)
    effect.sampled, effect.changed = len(sample), len(changed)
    effect.aspects = sorted(affected, key=lambda count: -count.gained - count.lost)
    moves = (islice(_moves(old, new, counts), 1) for old, new in changed)
    effect.examples = _varied(list(chain.from_iterable(moves)))
    return effect


def _sample(db: Connection, corpus: Corpus) -> list[StoredReview]:
    return list(reviews.by_time(db, Selection(db, (corpus,)).where(), SAMPLE))


def _assigned(
    db: Connection, versions: LiveVersions, sample: list[StoredReview]
) -> dict[int, TaggedReview]:
    """Tag each review as these versions would, from its stored findings and corrections."""
    keys = [stored.key for stored in sample]
    query = select(_content.review_key, _content.extraction)
    findings = dict(db.execute(query.where(among(db, _content.review_key, keys))).all())
    entries = [
        Assignable(key, corpus, review, decode_extraction(findings[key]))
        for key, corpus, _, review in sample
        if findings[key]
    ]
    return assign_and_correct(versions.assigner(), entries, corrections.of_reviews(db, keys))


def _places(review: TaggedReview) -> set[_Place]:
    return {(each.aspect_id, sub) for each in review.mentions for sub in (None, each.sub_aspect)}


def _place_name(mention: Mention | None, counted: Container[_Place]) -> str | None:
    """Name a mention's aspect, with its sub-aspect if that is counted on its own."""
    if mention and mention.sub_aspect and (mention.aspect_id, mention.sub_aspect) in counted:
        return f"{mention.aspect}: {mention.sub_aspect}"
    return mention.aspect if mention else None


def _moves(
    old: TaggedReview, new: TaggedReview, counted: Container[_Place]
) -> Iterator[MovedMention]:
    """Yield the mentions whose aspect differs between two taggings, or that only one has."""
    was, now = (
        {(each.field, each.start, each.end): each for each in review.mentions}
        for review in (old, new)
    )
    for span, mention in (was | now).items():
        before, after = (_place_name(side.get(span), counted) for side in (was, now))
        if before != after:
            yield MovedMention(
                mention.term, _sentence(new, mention), mention.polarity, before, after
            )


def _varied(moves: list[MovedMention]) -> list[MovedMention]:
    """Pick a few examples, giving each pair of aspects one before any pair has a second."""
    sizes, seen = Counter((each.before, each.after) for each in moves), Counter[object]()

    def rank(move: MovedMention) -> tuple[int, int]:
        seen[pair := (move.before, move.after)] += 1
        return seen[pair], -sizes[pair]

    typical = (move for move in moves if sizes[move.before, move.after] >= _TYPICAL * len(moves))
    most_quotable = sorted(typical, key=lambda move: -quotability(move.sentence))
    return sorted(most_quotable, key=rank)[:_EXAMPLES]


def _sentence(review: TaggedReview, mention: Mention) -> str:
    """Return a mention's sentence or, if that is very long, the part of it around the mention."""
    first, last = mention.sentence
    start = max(first, mention.start - _LONGEST_SENTENCE // 2)
    end = min(last, start + _LONGEST_SENTENCE)
    return "…" * (start > first) + review.text_of(mention.field)[start:end] + "…" * (end < last)
