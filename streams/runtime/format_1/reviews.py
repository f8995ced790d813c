"""Store format 1's reviews with the tags that they had. No tagger is run.

Their corpora are left with no tagger on record, so that today's reads them again afterwards.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from ....models.iterables import in_lists
from ....models.lexicon.filing import Filer
from ....models.tagger.card import Card
from ....models.tagger.reading import POLARITIES, Finding
from ....processors import corpora, corrections, times
from ....processors.alerts import revising
from ....processors.corpora import Corpus, Reassignment
from ....processors.corrections import Correction, fingerprint
from ....processors.database import properties
from ....processors.database.bulk import upsert
from ....processors.database.schema import untested_reviews
from ....processors.database.tokens import tokens_of
from ....processors.events import Review, TaggedReview
from ....processors.ingest import corrected_tags
from ....processors.ingest.admit import Revision, Version
from ....processors.ingest.erased import erased_among
from ....processors.ingest.extract import Extraction, encode_extraction
from ....processors.ingest.published import assigner_of
from ....processors.ingest.store import ReviewRows, add_rows, mark_deleted
from ....processors.ingest.verdicts import TotalsUpdate
from ....processors.reviews import StoredReview
from ...terminal.progress import progress
from .. import own_models
from .categories import Destination, import_corpora
from .documents import Documents, Name, OldCorrection, OldReview, decode, version_in

log = logging.getLogger(__name__)
_MILLISECOND = 1000
_WRITTEN_AT_ONCE = 4000


class _Labels(Struct, frozen=True):
    """A review's corpus, and the versions that made its tags."""

    category: str
    language: str
    model: str | None
    lexicon: str | None
    sentiment: str | None = None
    deleted: bool = False


class ReviewImport:
    """The copying of format 1's reviews. Making one creates their corpora; `run` stores them."""

    def __init__(self, db: Connection, old: Documents, model_folders: Sequence[Path]) -> None:
        self._db, self._old = db, old
        self._census = Counter(each for each in old.decoded("reviews", _Labels) if not each.deleted)
        sizes = Counter[Name]()
        for labels, reviews in self._census.items():
            sizes[Name(labels.category, labels.language)] += reviews
        _remember_own_models(db, self._census, model_folders)
        self.destinations: Mapping[Name, Destination] = import_corpora(db, old, sizes)
        self._corpora = corpora.by_key(db)
        # A corpus notes the reviews that await reassignment as a range of keys, so they go first.
        self._behind = Counter({at: n for at, n in self._census.items() if self._stays_behind(at)})
        self._keys = {True: count(1), False: count(self._behind.total() + 1)}

    def run(self) -> None:
        """Store every review that is not deleted, and note which ones await reassignment."""
        done = 0
        with progress("Migrating reviews") as report:
            for batch in in_lists(self._live_reviews(), _WRITTEN_AT_ONCE):
                totals = TotalsUpdate(self._db)
                add_rows(self._db, list(map(self._row, batch)), totals)
                totals.write()
                report((done := done + len(batch)) / self._census.total())
        # A cluster's snapshot keeps here the reviews whose deletion no worker had applied.
        self._forget(list(self._old.decoded("deleted", OldReview)))
        self._note_reassignments()

    def _live_reviews(self) -> Iterator[OldReview]:
        for batch in in_lists(self._old.decoded("reviews", OldReview), _WRITTEN_AT_ONCE):
            yield from self._without_deletions(batch)

    def _without_deletions(self, batch: list[OldReview]) -> list[OldReview]:
        """Drop and mark as deleted the reviews that are deleted or whose users are erased."""
        erased = erased_among(self._db, (review.user_id for review in batch))
        self._forget([review for review in batch if review.user_id in erased])
        kept = []
        for review in batch:
            if review.deleted or review.user_id in erased:
                mark_deleted(self._db, review, replace(_version(review), created_at=None))
            else:
                kept.append(review)
        return kept

    def _row(self, review: OldReview) -> ReviewRows:
        corpus, key = self._corpus_of(review), next(self._keys[self._stays_behind(review)])
        assigner, made = assigner_of(self._db, corpus), self._import_corrections(review, key)
        if self._has_old_lexicon(review):
            _place_again(review, assigner.matcher)
        if sum(each.fits(review) for each in made) > review.corrections:
            corrected_tags.apply(review, made, assigner)
        version = _version(review)
        # Format 1 showed a review to the detectors when it was first tagged with a lexicon.
        if version.created_at and review.model and not review.lexicon:
            waiting = corpus.key, version.created_at, review.review_id, key, False
            upsert(self._db, untested_reviews, [waiting])
        sorted_at = version.created_at or review.revision.received // 1000 * times.SECOND
        # Format 1 kept no findings, but a review in a language with no tagger had none to keep.
        extraction = None if review.model else encode_extraction(Extraction(review.language))
        return ReviewRows(
            StoredReview(key, corpus, sorted_at, review), version, extraction, tokens_of(review)
        )

    def _import_corrections(self, review: OldReview, key: int) -> list[Correction]:
        if not (stored := self._old.get("corrections", review.review_id)):
            return []
        unmended = msgspec.json.decode(
            self._old.get("reviews", review.review_id) or b"", type=Review
        )
        made = []
        for old in decode(stored, list[OldCorrection]):
            fits = old.wording == fingerprint(unmended.text_of(old.field))
            chances = old.example.tagger
            destination = self.destinations[old.name]
            correction = Correction(
                corpus_key=destination.corpus_key,
                number=destination.correction_offset + old.number,
                field=old.field,
                start=old.start,
                end=old.end,
                sentence=old.sentence,
                wording=fingerprint(review.text_of(old.field)) if fits else old.wording,
                example=old.example,
                replaced=POLARITIES[chances.index(max(chances))],
            )
            corrections.add(self._db, key, correction)
            made.append(correction)
        return made

    def _forget(self, gone: list[OldReview]) -> None:
        known = (each for each in gone if Name(each.category, each.language) in self.destinations)
        stored = [
            StoredReview(0, self._corpus_of(r), _version(r).created_at or 0, r) for r in known
        ]
        revising.forget(self._db, stored)

    def _note_reassignments(self) -> None:
        commonest = {self._corpus_of(at): at for at, _ in reversed(self._behind.most_common())}
        for corpus, labels in commonest.items():
            versions = corpus.lexicon_version, version_in(labels.sentiment)
            behind = Reassignment(0, self._behind.total(), *versions)
            corpora.publish(self._db, replace(corpus, reassignment=behind))
            log.info(
                "%s: some reviews were tagged before its latest weights or lexicon. They keep "
                "their polarities until `serve`, `retrainer` or the next `run` updates them.",
                corpus,
            )

    def _corpus_of(self, review: _Labels | OldReview) -> Corpus:
        return self._corpora[self.destinations[Name(review.category, review.language)].corpus_key]

    def _has_old_lexicon(self, review: _Labels | OldReview) -> bool:
        live = self.destinations[Name(review.category, review.language)].live_version
        return bool(review.model) and version_in(review.lexicon) != live

    def _stays_behind(self, review: _Labels | OldReview) -> bool:
        """Tell whether a review's stored tags will predate the live lexicon or weights."""
        if self._has_old_lexicon(review):
            return True
        live = self._corpus_of(review).sentiment_version
        return bool(review.model) and version_in(review.sentiment) != live


def _remember_own_models(db: Connection, census: Counter[_Labels], folders: Sequence[Path]) -> None:
    """Record the shop's own taggers, each with its folder if that is one of those given."""
    readers = Counter[tuple[str, str]]()
    for labels, reviews in census.items():
        if labels.model:
            readers[labels.language, labels.model] += reviews
    models = dict(pair for pair, _ in reversed(readers.most_common()))
    # Only a shop's own tagger has a checksum between its language and its version.
    own = {at: (label, None) for at, label in models.items() if not label.startswith(f"{at}@")}
    properties.put(db, own_models.PROPERTY, own)
    own_models.remember(db, [each for each in folders if Card.load(each).label in models.values()])


def _version(review: OldReview) -> Version:
    updated, received, position = review.revision
    latest_update = times.to_micros(review.updated_at) if review.updated_at else None
    # An undated deletion took on the `updated_at` of a version that was dated in the future.
    if review.deleted and not latest_update and updated > received:
        latest_update = updated * _MILLISECOND
    created_at = times.to_micros(review.created_at) if review.created_at else None
    revision = Revision(received * _MILLISECOND, position)
    return Version(revision, latest_update, created_at, review.deleted, by_file=False)


def _place_again(review: TaggedReview, matcher: Filer | None) -> None:
    """File the stored mentions under the live aspects, as the tagger's findings were not kept."""
    for at in review.mentions:
        about = at.start, at.end, at.term, at.opinion, at.implicit, at.polarity
        finding = Finding(*about, at.score, at.confidence, 0, at.sentence)
        place = matcher.place(finding, review.text_of(at.field)) if matcher else None
        at.aspect_id, at.sub_aspect = (place.aspect_id, place.sub_aspect) if place else (None, None)
