"""Give small categories the aspects of the shop as a whole, until they can learn their own.

One lexicon is learnt for each language, from all its categories. Each small one gets a copy as a
version in its own history, so its ids carry on when it learns a successor.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple, Self

from msgspec.structs import replace
from sqlalchemy import Connection, select

from ...models.discovery.corpus import Corpus as Texts
from ...models.discovery.options import BuildOptions, TooFewReviews
from ...models.lexicon.adoption import adopt_ids
from ...models.lexicon.diff import diff
from ...models.lexicon.lexicon import Baseline, Lexicon
from .. import corpora, lexicons
from ..corpora import Corpus
from ..database import properties
from ..database.engine import Database
from ..database.schema import lexicon_history, review_totals
from ..ingest.verdicts import CORPUS
from ..lexicons import BORROWED, EDITED, FROM_FILE, GRADUATED, ROLLED_BACK
from .learning import ERASURES, ProgressCallback, build, recording_failure
from .sample import SAMPLE_SIZE, sample_latest, stored_texts

ENOUGH = 100
"""A category needs this many reviews, and as many mentions of terms, to learn its own aspects."""
_LEAST_SHARE, _MOST_SHARE = 100, 1000
"""How many of each category's latest reviews the shop's lexicon is learnt from."""
_MOST_TERMS = 2000
"""Each borrower stores a copy and builds a matcher from it, so the rarer terms are left out."""
_ANY = "product"
"""Stands for the category's name, which discovery takes to name the product itself."""
_history = lexicon_history.c


class Stage(Enum):
    """Where a corpus's next lexicon is to come from."""

    BORROWS = auto()
    """It is small, and follows the shop's lexicon."""
    WAITS = auto()
    """It is small, and keeps its borrowed lexicon as someone has edited it."""
    GRADUATES = auto()
    """It has outgrown a borrowed lexicon."""
    LEARNS = auto()
    """It learns its own lexicon from its own reviews."""


class _Shop(NamedTuple):
    """The corpora of one language, with their numbers of reviews, and those that borrow."""

    language: str
    sizes: dict[Corpus, int]
    borrowers: list[Corpus]

    @classmethod
    def of(cls, db: Connection, language: str, asked: Collection[int]) -> Self:
        """Gather the corpora of one language, and find which of them borrow."""
        sizes = {corpus: size for corpus, size in _sizes(db).items() if corpus.language == language}
        known = stages(db, asked)
        return cls(language, sizes, [corpus for corpus in sizes if known[corpus] is Stage.BORROWS])

    @property
    def share(self) -> int:
        """How many of each corpus's latest reviews are learnt from."""
        return min(max(SAMPLE_SIZE // len(self.sizes), _LEAST_SHARE), _MOST_SHARE)

    @property
    def evidence(self) -> list[int]:
        """How many reviews there are to learn from, and how many of them are the borrowers'."""
        everyone = sum(min(size, self.share) for size in self.sizes.values())
        return [everyone, sum(self.sizes[corpus] for corpus in self.borrowers)]

    @property
    def property_name(self) -> str:
        """The name of the property that records its `evidence` when it was last learnt from."""
        return f"shop lexicon/{self.language}"


def stages(db: Connection, asked: Collection[int] = ()) -> dict[Corpus, Stage]:
    """Give the stage of each corpus that has reviews and a tagger, the largest first.

    A small one that has learnt a lexicon of its own gives it up only if its key is `asked` for.
    """
    sizes = _sizes(db)
    mentions = select(review_totals.c.corpus_key, review_totals.c.explicit_mentions).where(
        review_totals.c.corpus_key.in_(select(corpora.KEY)), review_totals.c.grain == CORPUS
    )
    terms = dict(db.execute(mentions).all())
    published = select(_history.corpus_key, _history.cause).where(_history.version.is_not(None))
    causes = defaultdict(list)
    for key, cause in db.execute(published.order_by(_history.corpus_key, _history.number)):
        causes[key].append(cause)
    languages = Counter(corpus.language for corpus in sizes)
    found = {}
    for corpus, reviews in sizes.items():
        own = causes[corpus.key]
        sources = [cause for cause in own if cause not in (EDITED, ROLLED_BACK)]
        is_small = min(reviews, terms[corpus.key]) < ENOUGH
        if sources[-1:] == [BORROWED]:
            following = Stage.BORROWS if own[-1] == BORROWED else Stage.WAITS
            found[corpus] = following if is_small else Stage.GRADUATES
        else:
            is_curated = not {EDITED, ROLLED_BACK, FROM_FILE}.isdisjoint(own)
            is_free = not corpus.lexicon_version or (corpus.key in asked and not is_curated)
            borrows = is_small and is_free and languages[corpus.language] > 1
            found[corpus] = Stage.BORROWS if borrows else Stage.LEARNS
    return found


def first_cause(db: Connection, corpus: Corpus, stage: Stage, growth: float = 0) -> str | None:
    """Return the cause to record if a corpus should now learn its own first lexicon, or None.

    After an attempt that failed, its reviews must have grown by more than the share `growth`.
    """
    if stage is Stage.GRADUATES or (stage is Stage.LEARNS and not corpus.lexicon_version):
        tried = (each for each in lexicons.history(db, corpus)[-1:] if each.cause != BORROWED)
        failed = max((each.reviews for each in tried if not each.version), default=0)
        if corpora.sizes(db).get(corpus.key, 0) > failed * (1 + growth):
            return GRADUATED if stage is Stage.GRADUATES else "first lexicon"
    return None


def languages_of_borrowers(db: Connection, asked: Collection[int] = ()) -> list[str]:
    """List the languages in which any corpus borrows, or any of those `asked` for."""
    borrowers = (corpus for corpus, stage in stages(db, asked).items() if stage is Stage.BORROWS)
    return sorted({corpus.language for corpus in borrowers if not asked or corpus.key in asked})


def lend(
    database: Database,
    language: str,
    options: BuildOptions,
    asked: Collection[int] = (),
    report: ProgressCallback = lambda share: None,
) -> str | None:
    """Bring a language's borrowers up to date, and say what was done, if anything.

    The shop's lexicon is learnt again when its reviews have doubled, or if keys are `asked` for.
    """
    with database.read() as db:
        shop = _Shop.of(db, language, asked)
        lacking = [corpus for corpus in shop.borrowers if not corpus.lexicon_version]
        is_due = bool(shop.borrowers and (asked or _is_due(db, shop)))
        if not (is_due or lacking):
            return None
        lent, erasures = _last_lent(db, language), db.scalar(ERASURES)
        texts = _texts(db, shop) if is_due else None
    if not (texts or lent):
        return None
    takers, fault = lacking, None
    if texts:
        try:
            with recording_failure(database, [corpus.key for corpus in lacking], BORROWED):
                lent = _trimmed(build(texts, _ANY, options, lent, report), texts)
            takers = shop.borrowers
        except TooFewReviews as error:
            fault = str(error).replace(f"of {_ANY!r}", "in the whole shop")
    published = 0
    for corpus in takers:
        with database.write() as db:
            if db.scalar(ERASURES) != erasures:
                break
            if lent:
                published += _publish(db, corpus, lent)
            elif fault and not any(each.reviews for each in lexicons.history(db, corpus)):
                lexicons.record_attempt(db, corpus, None, BORROWED, fault)
    else:
        if texts:
            with database.write() as db:
                properties.put(db, shop.property_name, shop.evidence)
        if published:
            return f"Small categories ({language}) that took up the shop's aspects: {published:,}."
        return (fault or "The shop's aspects have not changed.") if asked else None
    # What was learnt may hold the words of a user who has been erased meanwhile.
    return lend(database, language, options, asked, report)


def _sizes(db: Connection) -> dict[Corpus, int]:
    return {corpus: size for corpus, size in corpora.in_use(db).items() if corpus.model and size}


def _is_due(db: Connection, shop: _Shop) -> bool:
    """Return whether the shop has grown enough for its lexicon to be learnt again."""
    before = properties.get(db, shop.property_name)
    if before is None or not lexicons.borrowed(db, shop.language):
        return bool(shop.evidence != before)
    pairs = zip(shop.evidence, before, strict=True)
    return any(now >= max(2 * then, then + ENOUGH) for now, then in pairs)


def _last_lent(db: Connection, language: str) -> Lexicon | None:
    """Load the shop's latest lexicon.

    It is kept only as borrowers' copies, which erasure cleans.
    """
    if not (copies := lexicons.borrowed(db, language)):
        return None
    key, number = copies[-1]
    return lexicons.version(db, corpora.get(db, key), number)


def _texts(db: Connection, shop: _Shop) -> Texts:
    """Sample the shop's reviews, taking no more from a large category than its share."""
    sample = sample_latest(db, shop.sizes, shop.share)
    return stored_texts(db, shop.language, sample.items())


def _trimmed(lexicon: Lexicon, texts: Texts) -> Lexicon:
    """Drop a lexicon's rare terms and its baseline, ready for lending.

    With no baseline, a successor places every term by its own reviews.
    """
    rare = set(list(texts.term_counts)[_MOST_TERMS:])
    for aspect in lexicon.aspects:
        for terms in (aspect.terms, *(sub.terms for sub in aspect.sub_aspects)):
            terms[:] = [term for term in terms if term not in rare]
    note = f"Borrowed from the shop as a whole, until the category has {ENOUGH} reviews."
    return replace(lexicon, baseline=Baseline(), notes=[note], changes=[])


def _publish(db: Connection, seen: Corpus, lent: Lexicon) -> bool:
    """Publish a borrower's copy, and return whether that made a new version.

    A version that was published since the corpus was `seen` stays.
    """
    corpus = corpora.get(db, seen.key)
    live = lexicons.live(db, corpus)
    copy = adopt_ids(lent, live) if live else lent
    if corpus.lexicon_version != seen.lexicon_version or (live and not diff(live, copy)):
        return False
    lexicons.publish(db, corpus, copy, BORROWED, "Learnt from the shop as a whole.")
    return True
