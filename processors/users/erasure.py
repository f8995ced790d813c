"""Remove a user from the database, for good."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from ...models.lexicon.phrases import learnt_phrases, phrases_in, without_phrases
from .. import corpora, dead_letters, lexicons, outbox, reviews
from ..corpora import Corpus
from ..database import word_index
from ..database.bulk import among, is_sqlite
from ..database.engine import Database
from ..database.schema import deletions, detectors, review_contents, stored_reviews
from ..database.tokens import word_tokens
from ..dead_letters import DeadLetter
from ..decoding.pseudonyms import aliases
from ..events import Review, TaggedReview
from ..feedback import learning
from ..ingest import erased
from ..ingest.admit import Submission
from ..ingest.extract import Extracted
from ..ingest.store import ingest
from . import fitting

_LOOKED_UP, _READ_AT_ONCE = 200, 5000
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
            if not authors_of(letter).isdisjoint(ids) or letter.review_id in review_ids
        ]
        dead_letters.drop(db, letters)
        submissions = [
            Submission(Review(review_id=at, category="", deleted=True)) for at in review_ids
        ]
        _, changed = ingest(db, submissions, [Extracted(b"", "")] * len(submissions))
        marked = among(db, deletions.c.review_id, review_ids)
        db.execute(update(deletions).where(marked).values(created_at=None))
        by_corpus: dict[int, list[TaggedReview]] = defaultdict(list)
        for stored in theirs:
            by_corpus[stored.corpus.key].append(stored.review)
        for corpus_key, own in by_corpus.items():
            _forget_words(db, corpora.get(db, corpus_key), own)
            learning.start_again(db, corpora.get(db, corpus_key))
        if theirs:
            fitting.discard(db)
            word_index.purge(db)
        # A profile that was never noted may still be on a topic, from before an upgrade.
        outbox.add(db, [outbox.Note(outbox.Kind.PROFILE, user_id) for user_id in ids])
        is_file = is_sqlite(db)
    learning.learn(database)
    if is_file:
        database.outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
    return Erased(len(theirs), len(letters)), changed


def _spellings(db: Connection, user: str) -> set[str]:
    """The ids of a user's reviews. An e-mail address that was sent as an id may be in any case."""
    found = set(aliases(user))
    if "@" in user:
        addresses = db.scalars(
            select(_review.user_id).where(_review.user_id.contains("@")).distinct()
        )
        found |= {address for address in addresses if address.lower() == user.lower()}
    return found


def _forget_words(db: Connection, corpus: Corpus, gone: Sequence[TaggedReview]) -> None:
    """Take the phrases that no remaining review uses out of every lexicon and detector."""
    numbers = range(1, corpus.lexicon_version + 1)
    versions = [lexicons.version(db, corpus, number) for number in numbers]
    column = detectors.c
    watching = column.corpus_key == corpus.key, column.kind == "new_term"
    watched = db.scalars(select(column.member).where(*watching))
    learnt = set(watched).union(*map(learnt_phrases, versions))
    used = phrases_in([text for each in gone for text in (each.title, each.text) if text], learnt)
    if not (only_theirs := _unused(db, corpus, used)):
        return
    db.execute(delete(detectors).where(*watching, among(db, column.member, only_theirs)))
    changed = False
    for version in versions:
        if (cleaned := without_phrases(version, only_theirs)) != version:
            lexicons.save(db, corpus, cleaned)
            changed = True
    if changed:
        lexicons.register_aspects(db, corpus, cleaned)
        corpora.publish(db, corpus, reassign=cleaned != versions[-1])


def _unused(db: Connection, corpus: Corpus, phrases: set[str]) -> set[str]:
    """Those of the phrases that none of a corpus's reviews holds, in any inflection."""
    own = _review.corpus_key + 0 == corpus.key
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
