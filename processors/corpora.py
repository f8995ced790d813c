"""A corpus is one category's reviews in one language. Each has its own lexicon and totals."""

import unicodedata
from collections.abc import Iterable
from secrets import token_hex

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, func, select

from .database.bulk import select_among, upsert
from .database.schema import corpora, review_totals, stored_reviews


class Reassignment(Struct, frozen=True):
    """A pass in progress: reviews with keys in (`after`, `until`] still follow these versions."""

    after: int
    until: int
    lexicon_version: int
    sentiment_version: int


class Corpus(Struct, frozen=True, cache_hash=True):
    """One category's reviews in one language, with the versions that one transaction saw live."""

    key: int
    category: str
    language: str
    model: str | None = None
    """The label of the tagger that its reviews are read by, if the language has one."""
    lexicon_version: int = 0
    sentiment_version: int = 0
    """Each version is zero until a first lexicon, or the first weights, are published."""
    stamp: str = ""
    """It changes whenever something is published for the corpus, so caches use it as a key."""
    reassignment: Reassignment | None = None

    def __str__(self) -> str:
        return f"{self.category}/{self.language}"

    @property
    def updating(self) -> bool:
        """Whether its stored reviews are still being brought up to a new version."""
        return self.reassignment is not None

    def label(self, version: int) -> str | None:
        """Name one of the corpus's versions, as in "tents/en@3". Version zero has no name."""
        return f"{self}@{version}" if version else None

    def labels_of(self, review_key: int) -> tuple[str | None, str | None]:
        """Return the labels of the lexicon and the weights that a stored review's tags follow."""
        behind = self.reassignment
        versions = behind if behind and behind.after < review_key <= behind.until else self
        return self.label(versions.lexicon_version), self.label(versions.sentiment_version)


def folded(category: str) -> str:
    """Normalise a name's letter case and spacing, so that two spellings compare equal.

    >>> folded("Smart  Speakers") == folded("smart speakers")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", category).casefold().split())


KEY = corpora.c.key
_ALL = select(corpora).order_by(corpora.c.category, corpora.c.language)
_LAST_KEY = select(func.max(stored_reviews.c.key))
_SIZES = select(review_totals.c.corpus_key, review_totals.c.reviews).where(
    review_totals.c.corpus_key.in_(select(corpora.c.key)), review_totals.c.grain == "corpus"
)


def by_key(db: Connection, keys: Iterable[int] | None = None) -> dict[int, Corpus]:
    """Load the corpora with these keys, or else all of them, in order of name."""
    rows = db.execute(_ALL) if keys is None else select_among(db, _ALL, KEY, keys)
    return {row.key: _decoded(*row) for row in rows}


def get(db: Connection, key: int) -> Corpus:
    """Load the corpus with this key, which must exist."""
    return _decoded(*db.execute(_ALL.where(corpora.c.key == key)).one())


def last_review_key(db: Connection) -> int:
    """Return the highest key of any stored review, or zero if there are none."""
    return db.scalar(_LAST_KEY) or 0


def sizes(db: Connection) -> dict[int, int]:
    """Count the reviews in each corpus that has any, by the corpus's key."""
    return dict(db.execute(_SIZES).all())


def in_use(db: Connection) -> dict[Corpus, int]:
    """Count the reviews in each corpus that has reviews or a lexicon, the largest first."""
    counted = sizes(db)
    used = [c for c in by_key(db).values() if c.key in counted or c.lexicon_version]
    used.sort(key=lambda corpus: -counted.get(corpus.key, 0))
    return {corpus: counted.get(corpus.key, 0) for corpus in used}


class CorpusIndex:
    """Finds corpora by name, whatever the letter case, for the length of one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.by_key = by_key(db)
        self._named = {(folded(c.category), c.language): c for c in self.by_key.values()}

    def find(self, category: str, language: str) -> Corpus | None:
        """Return the corpus of this category and language, if there is one."""
        return self._named.get((folded(category), language))

    def find_or_add(self, category: str, language: str, model: str | None = None) -> Corpus:
        """Return the corpus of this category and language, creating it if need be.

        A category keeps the spelling that it first came in. If the corpus had no tagger and `model`
        names one, its stored reviews are marked to be read.
        """
        corpus = self.find(category, language)
        if corpus and (corpus.model or not model):
            return corpus
        if corpus:
            corpus = publish(self._db, replace(corpus, model=model), reassign=True)
        else:
            name = folded(category)
            spellings = (c.category for (known, _), c in self._named.items() if known == name)
            key = max(self.by_key, default=0) + 1
            corpus = publish(self._db, Corpus(key, next(spellings, category), language, model))
        self.by_key[corpus.key] = self._named[folded(category), language] = corpus
        return corpus


def publish(db: Connection, corpus: Corpus, *, reassign: bool = False) -> Corpus:
    """Make a corpus's versions live. With `reassign`, mark its stored reviews as out of date."""
    if reassign and corpus.key in sizes(db):
        former = get(db, corpus.key)
        versions = former.reassignment or former
        last = last_review_key(db)
        behind = Reassignment(0, last, versions.lexicon_version, versions.sentiment_version)
        corpus = replace(corpus, reassignment=behind)
    corpus = replace(corpus, stamp=token_hex(8))
    save(db, corpus)
    return corpus


def save(db: Connection, corpus: Corpus) -> None:
    """Write a corpus's row without changing its stamp."""
    *columns, behind = astuple(corpus)
    upsert(db, corpora, [(*columns, behind and msgspec.json.encode(behind).decode())])


def updating_notice(chosen: Iterable[Corpus]) -> str | None:
    """Return a warning if any of these corpora is being reassigned, and otherwise None."""
    if names := ", ".join(str(corpus) for corpus in chosen if corpus.updating):
        return f"{names}: updating to a new version, so the figures are not final yet."
    return None


def _decoded(*columns: object) -> Corpus:
    *plain, behind = columns
    return Corpus(*plain, behind and msgspec.json.decode(behind, type=Reassignment))  # type: ignore[arg-type, call-arg, call-overload]
