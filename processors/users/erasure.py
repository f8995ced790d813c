"""Remove a user from the database, for good."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from ...models.insights.detector import WHOLE
from ...models.lexicon.lexicon import Lexicon
from ...models.lexicon.phrases import learnt_phrases, phrases_in, without_phrases
from .. import corpora, dead_letters, lexicons, outbox, reviews
from ..alerts import detectors
from ..corpora import Corpus
from ..database import schema, word_index
from ..database.bulk import among
from ..database.engine import Database
from ..database.schema import (
    aspects,
    deletions,
    lexicon_history,
    review_contents,
    stored_reviews,
)
from ..database.tokens import word_tokens
from ..dead_letters import DeadLetter
from ..decoding import BadRecord, parse_object
from ..decoding.pseudonyms import aliases
from ..decoding.values import identifier
from ..events import Review, TaggedReview
from ..feedback import learning
from ..ingest import erased
from ..ingest.admit import ERASED_UPDATE_TIME, Submission
from ..ingest.extract import EncodedExtraction
from ..ingest.store import ingest
from . import fitting

_LOOKED_UP = 200
"""A phrase is looked for in this many reviews from the word index, before all are read."""
_READ_AT_ONCE = 5000
_review = stored_reviews.c


class Erased(Struct):
    """What was found and removed."""

    reviews: int = 0
    dead_letters: int = 0


def erase(
    database: Database, user: str, authors_of: Callable[[DeadLetter], set[str]]
) -> tuple[Erased, list[TaggedReview]]:
    """Erase a user in one transaction, and return the deletions too. It is safe to repeat.

    `authors_of` says whose a dead letter may be.
    """
    ids = aliases(user)
    with database.write() as db:
        erased.mark(db, ids)
        theirs = list(reviews.by_time(db, [among(db, _review.user_id, _spellings(db, user))]))
        review_ids = {stored.review.review_id for stored in theirs}
        letters = [
            letter.id
            for letter in dead_letters.all_letters(db)
            if not authors_of(letter).isdisjoint(ids) or _review_in(letter) in review_ids
        ]
        dead_letters.drop(db, letters)
        submissions = [
            Submission(Review(review_id=at, category="", deleted=True)) for at in review_ids
        ]
        _, changed = ingest(db, submissions, [EncodedExtraction(b"", "")] * len(submissions))
        marked = among(db, deletions.c.review_id, review_ids)
        db.execute(
            update(deletions)
            .where(marked)
            .values(created_at=None, latest_update=ERASED_UPDATE_TIME)
        )
        by_corpus: dict[int, list[TaggedReview]] = defaultdict(list)
        for stored in theirs:
            by_corpus[stored.corpus.key].append(stored.review)
        for corpus_key, own in by_corpus.items():
            _forget_words(db, corpora.get(db, corpus_key), own)
            learning.reset_learner(db, corpora.get(db, corpus_key))
        for language in {stored.corpus.language for stored in theirs}:
            own = [stored.review for stored in theirs if stored.corpus.language == language]
            _forget_borrowed_words(db, language, own)
        if theirs:
            fitting.discard(db)
            word_index.purge(db)
        # A profile that was never noted may still be on a topic, from before an upgrade.
        outbox.add(db, [outbox.Entry(outbox.Kind.PROFILE, user_id) for user_id in ids])
    learning.learn(database)
    return Erased(len(theirs), len(letters)), changed


def _review_in(letter: DeadLetter) -> str:
    """Return the id of a dead letter's review.

    Its key may be a product's id, so is tried second.
    """
    try:
        return identifier(parse_object(letter.original).get("review_id")) or letter.review_id
    except BadRecord:
        return letter.review_id


def _spellings(db: Connection, user: str) -> set[str]:
    """Find the ids that a user's reviews have. An e-mail address may be stored in any case."""
    found = set(aliases(user))
    if "@" in user:
        addresses = db.scalars(
            select(_review.user_id).where(_review.user_id.contains("@")).distinct()
        )
        found |= {address for address in addresses if address.lower() == user.lower()}
    return found


def _forget_words(db: Connection, corpus: Corpus, gone: Sequence[TaggedReview]) -> None:
    """Take the phrases that no remaining review uses out of every lexicon and detector."""
    versions = _versions(db, corpus)
    column = schema.detectors.c
    of_terms = column.corpus_key == corpus.key, column.kind == "new_term"
    products = {review.product_id or "" for review in gone}
    of_complaints = detectors.load_products(db, corpus.key, products)
    learnt = set(db.scalars(select(column.member).where(*of_terms))).union(
        *(state.detector.paths.keys() - {WHOLE} for state in of_complaints.values()),
        *map(learnt_phrases, versions),
    )
    if not (only_theirs := _unused(db, [corpus.key], _used(gone, learnt))):
        return
    db.execute(delete(schema.detectors).where(*of_terms, among(db, column.member, only_theirs)))
    for detector in (state.detector for state in of_complaints.values()):
        detector.paths = {at: path for at, path in detector.paths.items() if at not in only_theirs}
        if detector.incident and detector.incident.detail in only_theirs:
            detector.incident = None
    detectors.save(db, corpus.key, of_complaints)
    if corpus.key not in dict(lexicons.borrowed(db, corpus.language)):
        _clean_lexicons(db, corpus, versions, only_theirs)


def _forget_borrowed_words(db: Connection, language: str, gone: Sequence[TaggedReview]) -> None:
    """Clean the lexicons that were ever borrowed, as they have words from every category."""
    known = corpora.by_key(db)
    used = {
        key: _used(gone, set().union(*map(learnt_phrases, _versions(db, known[key]))))
        for key in dict(lexicons.borrowed(db, language))
    }
    shop = [key for key, corpus in known.items() if corpus.language == language]
    only_theirs = _unused(db, shop, set().union(*used.values()))
    for key, phrases in used.items():
        if phrases & only_theirs:
            _clean_lexicons(db, known[key], _versions(db, known[key]), only_theirs)


def _versions(db: Connection, corpus: Corpus) -> list[Lexicon]:
    return [lexicons.version(db, corpus, number + 1) for number in range(corpus.lexicon_version)]


def _used(gone: Sequence[TaggedReview], phrases: set[str]) -> set[str]:
    """Return those of the phrases that occur in the erased reviews."""
    return phrases_in([text for each in gone for text in (each.title, each.text) if text], phrases)


def _clean_lexicons(
    db: Connection, corpus: Corpus, versions: list[Lexicon], phrases: set[str]
) -> None:
    """Remove learnt phrases from every version. A name or a term that the shop gave stays."""
    learnt = [phrases & learnt_phrases(version) for version in versions]
    history = lexicon_history.c
    own = history.corpus_key == corpus.key
    for reason in db.scalars(select(history.reason).where(own).distinct()).all():
        if phrases_in([reason], set().union(*learnt)):
            giving = update(lexicon_history).where(own, history.reason == reason)
            db.execute(giving.values(reason="The reason quoted a user who has been erased."))
    cleaned = list(map(without_phrases, versions, learnt))
    if cleaned == versions:
        return
    for new, old in zip(cleaned, versions, strict=True):
        if new != old:
            lexicons.save(db, corpus, new)
    lexicons.register_aspects(db, corpus, cleaned[-1])
    if corpus.key not in corpora.sizes(db):  # No reassignment will drop the retired names.
        db.execute(delete(aspects).where(aspects.c.corpus_key == corpus.key, ~aspects.c.live))
    corpora.publish(db, corpus, reassign=cleaned[-1] != versions[-1])


def _unused(db: Connection, corpus_keys: list[int], phrases: set[str]) -> set[str]:
    """Return the phrases that none of these corpora's reviews holds, in any inflection."""
    own = (_review.corpus_key + 0).in_(corpus_keys)
    unused = set()
    for phrase in phrases:
        keys = word_index.holding(db, word_tokens(phrase) or [phrase])
        if not phrases_in(_texts(db, own, _review.key.in_(keys.limit(_LOOKED_UP))), {phrase}):
            unused.add(phrase)
    # The index has words as they were written, so only a full reading shows that none is left.
    return unused - phrases_in(_texts(db, own), unused) if unused else unused


def _texts(db: Connection, *conditions: reviews.Condition) -> Iterator[str]:
    content, after = review_contents.c, 0
    query = select(_review.key, content.title, content.text).where(*conditions)
    query = query.join_from(stored_reviews, review_contents, content.review_key == _review.key)
    query = query.order_by(_review.key).limit(_READ_AT_ONCE)
    while rows := db.execute(query.where(_review.key > after)).all():
        yield from (text for _, *texts in rows for text in texts if text)
        after = rows[-1].key
