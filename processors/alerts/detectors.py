"""What the detectors count in a review, and how their state is stored.

Each product has a detector for complaints about each aspect, and about each sub-aspect that the
shop has defined. It also has one for each common fault, such as heat or leaks, whatever aspects
that is filed under. Each corpus has one for each word of complaint that its lexicon lacks.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple, Self
from zlib import crc32

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select

from ...models.insights.detector import WHOLE, Detector, Sensitivity
from ...models.insights.faults import faults_in
from ...models.lexicon.forms import normal_form
from ...models.problems.wording import is_specific
from .. import lexicons, times
from ..corpora import Corpus
from ..database.bulk import Query, select_among, upsert
from ..database.schema import alerts, detector_trials, detectors
from ..events import Mention
from ..reviews import StoredReview
from . import records
from .records import Alert

LAPSES_AFTER = 180 * times.DAY
"""An alert that is this old is no longer news, whether or not its complaints go on."""
SENSITIVITY = {
    "complaint": Sensitivity(threshold=11.0),
    # A fault's alarm is also checked against the category, so its product's past may prove less.
    "fault": Sensitivity(threshold=5.5, least_ratio=4),
    # Low ratings set off no alarm. They are counted only to compare a new product with the rest.
    "low_rating": Sensitivity(threshold=inf, least_ratio=inf),
    "new_term": Sensitivity(threshold=14.0, least_ratio=10, widest_step=0.01),
}
LOW_STARS = 2
"""A rating is low if it has at most this many stars."""
_LONGEST_TERM = 200
_MOST_NEW_WORDS = 2
"""A longer phrase tells a story, and none of its words names the complaint."""
_DISTINCTIVE_LENGTH = 60
_SEPARATOR = "\x1f"
_detector = detectors.c


class Subject(NamedTuple):
    """What one detector counts: complaints of a product's aspect or fault, or with a new term."""

    kind: str
    """One of "complaint", "fault", "new_term" and "low_rating", which takes any complaint."""
    member: str
    """The product's id ("" for reviews with none), or the term."""
    aspect_id: str = ""
    """The aspect's id, or the fault's name. For a sub-aspect, a separator and its name follow."""

    @classmethod
    def of_aspect(cls, product_id: str | None, aspect_id: str, sub_aspect: str | None) -> Self:
        key = f"{aspect_id}{_SEPARATOR}{sub_aspect}" if sub_aspect else aspect_id
        return cls("complaint", product_id or "", key)

    @classmethod
    def of(cls, alert: Alert) -> Self:
        if alert.aspect_id:
            return cls.of_aspect(alert.product_id, alert.aspect_id, alert.sub_aspect)
        if alert.kind == "complaint":
            return cls("fault", alert.product_id or "", alert.term or "")
        if alert.kind == "new_product":
            return cls("low_rating", alert.product_id or "")
        return cls("new_term", alert.term or "")

    @property
    def product(self) -> str | None:
        """The product whose reviews are its trials, or None if they are the whole corpus's."""
        return None if self.kind == "new_term" else self.member

    @property
    def aspect(self) -> tuple[str, str | None]:
        """The aspect's id, and the sub-aspect's name if there is one."""
        if self.kind != "complaint":
            return "", None
        aspect_id, _, sub_aspect = self.aspect_id.partition(_SEPARATOR)
        return aspect_id, sub_aspect or None

    def has_trial(self, corpus_key: int, stored: StoredReview) -> bool:
        """Say whether a review is still of this subject's corpus and product."""
        is_of_product = self.product in (None, stored.review.product_id or "")
        return is_of_product and stored.corpus.key == corpus_key

    def takes_rating(self, rating: float | None) -> bool:
        """Say whether a review with this rating can be one of this subject's complaints."""
        return self.kind != "low_rating" or is_low(rating)

    def complaints(self, mentions: Iterable[Mention], detail: str = WHOLE) -> list[Mention]:
        """Pick out the mentions that complain of this subject, with this word if one is given."""
        negative = [each for each in mentions if each.polarity == "negative"]
        if self.kind == "new_term":
            return [each for each in negative if self.member in terms_of(each)]
        if self.kind == "low_rating":
            return sorted(negative, key=lambda each: each.score)
        if self.kind == "fault":
            return [each for each in negative if self.aspect_id in faults_of(each)]
        aspect_id, sub_aspect = self.aspect
        return [
            each
            for each in negative
            if each.aspect_id == aspect_id
            and sub_aspect in (None, each.sub_aspect)
            and (detail == WHOLE or detail in details_of(each))
        ]


class Vocabulary(NamedTuple):
    """What the detectors need to know of a lexicon."""

    known: Collection[str] = ()
    """The phrases that it lists or excludes, none of which is a new term."""
    defined: Collection[tuple[str, str | None]] = ()
    """The aspects and sub-aspects that the shop has defined, as `Subject.aspect` gives them."""

    def events(
        self, product_id: str | None, mentions: Iterable[Mention]
    ) -> dict[Subject, list[str]]:
        """Find the subjects that a review complains of, each with the words that it uses."""
        found: dict[Subject, list[str]] = {}
        product = product_id or ""
        negative = [each for each in mentions if each.polarity == "negative"]
        with_terms = {(each.field, each.sentence) for each in negative if not each.implicit}
        for each in negative:
            details = details_of(each)
            for detail in details:
                for fault in faults_in(detail):
                    found[Subject("fault", product, fault)] = []
            # A sentence that names what failed should raise its alert under that name.
            if is_echo := each.implicit and (each.field, each.sentence) in with_terms:
                details = ()
            if each.aspect_id:
                found.setdefault(Subject("complaint", product, each.aspect_id), []).extend(details)
                if each.sub_aspect and (each.aspect_id, each.sub_aspect) in self.defined:
                    subject = Subject.of_aspect(product_id, each.aspect_id, each.sub_aspect)
                    found.setdefault(subject, []).extend(details)
            for term in () if is_echo else terms_of(each):
                if term not in self.known and term.rpartition(" ")[2] not in self.known:
                    found[Subject("new_term", term)] = []
        return found


class DetectorState(Struct, array_like=True, gc=False):
    """A subject's detector, with the reviews and the alerts that it concerns."""

    detector: Detector = msgspec.field(default_factory=Detector)
    recent: list[tuple[int, str]] = []
    """The trial and the review's id of each of the latest events."""
    alert_id: str | None = None
    """The alert of the latest incident, unless another detector's alert covered that."""
    alarmed_at: int = 0
    """When the review that began the latest incident was written."""
    merged_alert_ids: list[str] = []
    """Other alerts that last as long as the incident, such as those of a merged aspect."""
    first_at: int = 0
    """When the first complaint that it counted was written. Formats 1 to 4 did not store it."""
    last_outline: int = 0
    """For a new term, the `outline_of` the latest review that it counted."""

    def ongoing_alerts(self, trials: int) -> list[str]:
        """List the alerts whose incident is not over after this many reviews."""
        incident = self.detector.incident
        if incident is None or incident.is_over(trials):
            return []
        return [*filter(None, [self.alert_id]), *self.merged_alert_ids]


class Trials(Struct, gc=False):
    """How many reviews of a product or a corpus have been tested, and since which lexicon."""

    reviews: int
    first_lexicon_version: int


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(DetectorState).decode


@lru_cache(20_000)
def term_form(term: str) -> str:
    """Give the one spelling under which a term is counted."""
    return normal_form(term)[:_LONGEST_TERM]


@lru_cache(20_000)
def telling_words_in(detail: str) -> list[str]:
    """Pick out the words that name a part or a fault, as "awful" and "6" do not."""
    return list(filter(_is_telling, detail.split()))


@lru_cache(20_000)
def is_telling(detail: str) -> bool:
    """Say whether `telling_words_in` would find any word, without looking past the first."""
    return any(map(_is_telling, detail.split()))


# Chinese has no spaces, so there a whole phrase is one word.
_is_telling = lru_cache(20_000)(is_specific)


def is_low(rating: float | None) -> bool:
    return rating is not None and rating <= LOW_STARS


def outline_of(mentions: Sequence[Mention]) -> int:
    """Hash where a review's mentions stand, or give zero if so short a review may match by chance.

    Scraped exports repeat a review under other ids, and this tells so without reading its text.
    """
    if len(mentions) < 2 or max([each.sentence[1] for each in mentions]) < _DISTINCTIVE_LENGTH:
        return 0
    return crc32(repr([each.start for each in mentions]).encode())


def details_of(mention: Mention) -> tuple[str, ...]:
    """Give a mention's term and its opinion words, since a defect may show in either."""
    if mention.implicit:
        return (term_form(mention.opinion or mention.term),)
    return term_form(mention.term), term_form(mention.opinion or "")


def faults_of(mention: Mention) -> list[str]:
    """Name the common faults that a mention's term or opinion words tell of."""
    return [fault for detail in details_of(mention) for fault in faults_in(detail)]


def terms_of(mention: Mention) -> list[str]:
    """Give the words that could name a new complaint: the term, and each telling opinion word."""
    words = telling_words_in(term_form(mention.opinion)) if mention.opinion else []
    words = words if len(words) <= _MOST_NEW_WORDS else []
    term = "" if mention.implicit else term_form(mention.term)
    return [term, *words] if is_telling(term) else words


@lexicons.cached_by_corpus
def vocabulary_of(db: Connection, corpus: Corpus) -> Vocabulary:
    """Read the live lexicon. A term that has an alert is still counted once a lexicon lists it."""
    if (lexicon := lexicons.live(db, corpus)) is None:
        return Vocabulary()
    listed = set(map(term_form, lexicon.excluded)).union(*lexicon.listings().values())
    alerted = records.load(db, alerts.c.corpus_key == corpus.key, alerts.c.kind == "new_term")
    return Vocabulary(
        listed - {alert.term for _, alert in alerted}, lexicons.defined_aspects(db, corpus)
    )


def load(
    db: Connection, corpus_key: int, subjects: Collection[Subject]
) -> dict[Subject, DetectorState]:
    """Load those of the subjects' detectors that exist."""
    if not subjects:
        return {}
    kinds, members = {each.kind for each in subjects}, {each.member for each in subjects}
    rows = select_among(db, _of_corpus(corpus_key, *sorted(kinds)), _detector.member, members)
    found = ((Subject(*row[:3]), row[3]) for row in rows)
    return {subject: _decode(state) for subject, state in found if subject in subjects}


def load_products(
    db: Connection, corpus_key: int, products: Iterable[str]
) -> dict[Subject, DetectorState]:
    """Load all the detectors of these products."""
    query = _of_corpus(corpus_key, "complaint", "fault", "low_rating")
    rows = select_among(db, query, _detector.member, products)
    return {Subject(*row[:3]): _decode(row[3]) for row in rows}


@lru_cache(1024)
def _of_corpus(corpus_key: int, *kinds: str) -> Query:
    query = select(_detector.kind, _detector.member, _detector.aspect_id, _detector.state)
    return query.where(_detector.corpus_key == corpus_key, _detector.kind.in_(kinds))


def save(db: Connection, corpus_key: int, changed: Mapping[Subject, DetectorState]) -> None:
    upsert(db, detectors, [(corpus_key, *at, _encode(changed[at])) for at in sorted(changed)])


def drop(db: Connection, corpus_key: int, subject: Subject) -> None:
    meant = (_detector[name] == value for name, value in subject._asdict().items())
    db.execute(delete(detectors).where(_detector.corpus_key == corpus_key, *meant))


def load_trials(
    db: Connection, corpus_key: int, products: Iterable[str]
) -> dict[str | None, Trials]:
    """Load these products' trials and, under None, the corpus's. Any with none is left out."""
    rows = select_among(db, _trials_of(corpus_key), detector_trials.c.member, {"", *products})
    return {
        member if grain == "product" else None: Trials(*counts)
        for _, grain, member, *counts in rows
    }


@lru_cache(1024)
def _trials_of(corpus_key: int) -> Query:
    column = detector_trials.c
    return select(detector_trials).where(
        column.corpus_key == corpus_key, column.grain.in_(["corpus", "product"])
    )


def save_trials(db: Connection, corpus_key: int, trials: Mapping[str | None, Trials]) -> None:
    rows = [
        (
            *(corpus_key, "corpus" if product is None else "product", product or ""),
            *(each.reviews, each.first_lexicon_version),
        )
        for product, each in trials.items()
    ]
    upsert(db, detector_trials, rows)
