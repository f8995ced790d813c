"""Store and load published lexicons. Versions are only ever added, and one a corpus is live."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, delete, func, select

from ..models.errors import UserError
from ..models.lexicon.lexicon import Lexicon
from . import corpora, outbox, times
from .corpora import Corpus
from .database import schema
from .database.bulk import among, insert, upsert
from .database.schema import aspects, lexicon_history, lexicons, stored_reviews, stored_verdicts
from .outbox import Entry, Kind

T = TypeVar("T")
FROM_FILE, EDITED, ROLLED_BACK = "published", "edited", "rolled back"
"""The causes of versions that people make. The agent has its own."""
BORROWED, GRADUATED = "borrowed", "enough reviews"
"""The causes of a copy of the whole shop's lexicon, and of the category's own that follows."""
_REFUSALS_KEPT = 20


class Attempt(Struct, frozen=True):
    """A line in a corpus's history: a version that was published, or a candidate that was not."""

    at: datetime
    version: int | None
    cause: str
    reason: str
    reviews: int
    """How many the corpus held."""


class StoredAspect(NamedTuple):
    """An aspect or one of its sub-aspects, with the key that its verdicts are stored under."""

    key: int
    corpus_key: int
    aspect_id: str
    sub_aspect: str | None
    name: str
    """The aspect's, for a sub-aspect too."""
    whole_product: bool
    live: bool


class Aspects:
    """A corpus's aspects without their terms, which is all that counting and queries need."""

    def __init__(self, stored: list[StoredAspect]) -> None:
        self.by_key = {each.key: each for each in stored}
        self.keys = {(each.aspect_id, each.sub_aspect): each.key for each in stored}
        self.names = {each.aspect_id: each.name for each in stored if each.sub_aspect is None}
        """By id. Those that have left the lexicon are included, as stored tags may be behind."""
        self.live = {each.key: each for each in stored if each.live and each.sub_aspect is None}
        """The live lexicon's aspects by key, without their sub-aspects."""
        self.specific = {key: each for key, each in self.live.items() if not each.whole_product}
        """The live aspects except the product as a whole, which is an outcome and not a cause."""


def cached_by_corpus(load: Callable[[Connection, Corpus], T]) -> Callable[[Connection, Corpus], T]:
    """Decorate a loader, to cache its result until something is published for the corpus."""
    cache: dict[int, tuple[str, T]] = {}

    @wraps(load)
    def cached(db: Connection, corpus: Corpus) -> T:
        entry = cache.get(corpus.key)
        if entry is None or entry[0] != corpus.stamp:
            entry = cache[corpus.key] = corpus.stamp, load(db, corpus)
        return entry[1]

    return cached


@cached_by_corpus
def aspects_of(db: Connection, corpus: Corpus) -> Aspects:
    """Load a corpus's aspects with their keys and names."""
    own = select(aspects).where(aspects.c.corpus_key == corpus.key).order_by(aspects.c.key)
    return Aspects([StoredAspect(*row) for row in db.execute(own)])


@cached_by_corpus
def defined_aspects(db: Connection, corpus: Corpus) -> set[tuple[str, str | None]]:
    """List what the shop has defined by meaning, each as an aspect's id and any sub-aspect."""
    aspects = lexicon.aspects if (lexicon := live(db, corpus)) else []
    return {(aspect.id, each.sub_aspect) for aspect in aspects for each in aspect.definitions}


def live(db: Connection, corpus: Corpus) -> Lexicon | None:
    """Load a corpus's live lexicon, or return None if it has none yet."""
    return version(db, corpus, corpus.lexicon_version) if corpus.lexicon_version else None


def version(db: Connection, corpus: Corpus, number: int) -> Lexicon:
    """Load one version of a corpus's lexicon, or raise `UserError` if there is no such version."""
    if not 0 < number <= corpus.lexicon_version:
        raise UserError(
            f"{corpus} has no version {number}; its newest is {corpus.lexicon_version}."
        )
    wanted = lexicons.c.corpus_key == corpus.key, lexicons.c.version == number
    return Lexicon.from_json(db.execute(select(lexicons.c.lexicon).where(*wanted)).scalar_one())


def history(db: Connection, corpus: Corpus) -> list[Attempt]:
    """List a corpus's published versions and refused candidates, oldest first."""
    own = select(lexicon_history).where(lexicon_history.c.corpus_key == corpus.key)
    rows = db.execute(own.order_by(lexicon_history.c.number))
    return [Attempt(times.from_micros(at), *rest) for _, _, at, *rest in rows]


def borrowed(db: Connection, language: str) -> list[tuple[int, int]]:
    """List the corpus's key and the number of each borrowed version in a language, oldest first."""
    line = lexicon_history.c
    own = select(corpora.KEY).where(schema.corpora.c.language == language)
    query = select(line.corpus_key, line.version).where(
        line.cause == BORROWED, line.version.is_not(None), line.corpus_key.in_(own)
    )
    return [(key, number) for key, number in db.execute(query.order_by(line.at, line.version))]


def publish(db: Connection, corpus: Corpus, lexicon: Lexicon, cause: str, reason: str) -> Lexicon:
    """Make a lexicon the next version. Unless only names differ, its reviews await reassignment."""
    from ..models.lexicon.diff import places_alike

    current = live(db, corpus)
    lexicon = replace(
        lexicon,
        category=corpus.category,
        language=corpus.language,
        version=corpus.lexicon_version + 1,
        next_id=max(lexicon.next_id, current.next_id if current else 0),
    )
    save(db, corpus, lexicon)
    register_aspects(db, corpus, lexicon)
    record_attempt(db, corpus, lexicon.version, cause, reason)
    moves_mentions = not (current and places_alike(current, lexicon))
    corpora.publish(db, replace(corpus, lexicon_version=lexicon.version), reassign=moves_mentions)
    return lexicon


def save(db: Connection, corpus: Corpus, lexicon: Lexicon) -> None:
    """Write one version of a lexicon, and queue it in the outbox. This does not make it live."""
    upsert(db, lexicons, [(corpus.key, lexicon.version, lexicon.to_json())])
    changed = Entry(Kind.LEXICON, f"{corpus.key}/{lexicon.version}")
    outbox.add(db, [changed, Entry(Kind.CORPUS, str(corpus.key))])


def register_aspects(db: Connection, corpus: Corpus, lexicon: Lexicon) -> None:
    """Give each aspect of a lexicon a key and its name there, and retire the corpus's others."""
    known = aspects_of(db, corpus)
    rows = {key: each._replace(live=False) for key, each in known.by_key.items()}
    last_key = db.scalar(select(func.max(aspects.c.key))) or 0
    for aspect in lexicon.aspects:
        for sub_aspect in [None, *aspect.sub_aspect_names]:
            if not (key := known.keys.get((aspect.id, sub_aspect))):
                key = last_key = last_key + 1
            about = aspect.id, sub_aspect, aspect.name, aspect.whole_product
            rows[key] = StoredAspect(key, corpus.key, *about, live=True)
    upsert(db, aspects, list(rows.values()))
    if renamed := [key for key, each in known.live.items() if rows[key].name != each.name]:
        _announce_rename(db, renamed)


def record_attempt(
    db: Connection,
    corpus: Corpus,
    number: int | None,
    cause: str,
    reason: str,
    *,
    reviews: int | None = None,
) -> None:
    """Add a line to the history. With no `number` it says why a retraining published nothing.

    By default the attempt is taken to have been made on all of the corpus's `reviews`.
    """
    line, own = lexicon_history.c.number, lexicon_history.c.corpus_key == corpus.key
    last = db.scalar(select(func.max(line)).where(own)) or 0
    at = times.now() // times.SECOND * times.SECOND
    if reviews is None:
        reviews = corpora.sizes(db).get(corpus.key, 0)
    insert(db, lexicon_history, [(corpus.key, last + 1, at, number, cause, reason, reviews)])
    refused = own, lexicon_history.c.version.is_(None)
    latest = select(line).where(*refused).order_by(line.desc()).limit(_REFUSALS_KEPT)
    db.execute(delete(lexicon_history).where(*refused, line.not_in(latest.correlate(None))))


def last_reason(db: Connection, corpus: Corpus) -> str | None:
    """Return the reason given in the latest line of a corpus's history, if it has any."""
    return next((attempt.reason for attempt in reversed(history(db, corpus))), None)


def _announce_rename(db: Connection, aspect_keys: list[int]) -> None:
    """Queue whatever names these aspects in Kafka and Redis. No stored tag holds a name."""
    speaking = select(stored_verdicts.c.review_key)
    speaking = speaking.where(among(db, stored_verdicts.c.aspect_key, aspect_keys))
    review = stored_reviews.c
    for kind, subject in (
        (Kind.PRODUCT, review.product_id),
        (Kind.PROFILE, review.user_id),
        (Kind.REVIEW, review.review_id),
    ):
        outbox.add_selected(db, kind, select(subject).where(review.key.in_(speaking)).distinct())
