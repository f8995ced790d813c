"""What is tested: complaints about each aspect of each product, and terms that have no aspect."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select

from ...models.insights.watch import WHOLE, Watch
from ...models.lexicon.forms import normal_form
from .. import times
from ..database.bulk import among, upsert
from ..database.schema import detector_trials, detectors
from ..events import Mention
from .records import Alert, Kind

LAPSES_AFTER = 180 * times.DAY
"""An alert that is this old is no longer news, whether or not its complaints go on."""
_LONGEST_TERM = 200


class Sensitivity(NamedTuple):
    threshold: float
    """The surprise that raises an alert. One more makes false ones about a third as common."""
    widest_step: float
    """An incident lasts while the rate seems to be this far above the usual."""


SENSITIVITY: dict[Kind, Sensitivity] = {
    "complaint": Sensitivity(threshold=11.0, widest_step=0.1),
    "new_term": Sensitivity(threshold=14.0, widest_step=0.01),
}


class Subject(NamedTuple):
    """What one detector in a corpus is about: an aspect of a product, or a term."""

    kind: Kind
    member: str
    """The product's id ("" for reviews with none), or the term."""
    aspect_id: str = ""

    @classmethod
    def of(cls, alert: Alert) -> Self:
        if alert.aspect_id:
            return cls("complaint", alert.product_id or "", alert.aspect_id)
        return cls("new_term", alert.term or "")

    @property
    def product(self) -> str | None:
        """Whose reviews are its trials. None is the whole corpus."""
        return self.member if self.kind == "complaint" else None

    def mentions(self, mentions: Iterable[Mention], detail: str = WHOLE) -> list[Mention]:
        """Those of a review's mentions that make it an event for this subject."""
        own = events(self.member, mentions).get(self, [])
        return [each for each in own if detail == WHOLE or detail in details_of(each)]


class Detector(Struct, array_like=True, gc=False):
    """A subject's sequential test."""

    watch: Watch = msgspec.field(default_factory=Watch)
    recent: list[tuple[int, str]] = []
    """The latest events, as trial and review id."""
    alert_id: str | None = None
    """That of the latest incident."""

    def is_open(self, alert_id: str, trials: int) -> bool:
        incident = self.watch.incident
        return self.alert_id == alert_id and incident is not None and not incident.is_over(trials)


class Trials(Struct, gc=False):
    """How many reviews of a product or a corpus have been tested, and since which lexicon."""

    reviews: int
    first_lexicon_version: int


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Detector).decode


@lru_cache(20_000)
def term_form(term: str) -> str:
    return normal_form(term)[:_LONGEST_TERM]


def details_of(mention: Mention) -> tuple[str, str]:
    """A defect may show in either word: "the zip is poor", or "the fabric ripped"."""
    return term_form(mention.term), term_form(mention.opinion or "")


def events(product_id: str | None, mentions: Iterable[Mention]) -> dict[Subject, list[Mention]]:
    """The aspects that a review complains of, and the terms with no aspect that it uses."""
    found: dict[Subject, list[Mention]] = {}
    for mention in mentions:
        if not mention.aspect_id:
            if not mention.implicit and (term := term_form(mention.term)):
                found.setdefault(Subject("new_term", term), []).append(mention)
        elif mention.polarity == "negative":
            subject = Subject("complaint", product_id or "", mention.aspect_id)
            found.setdefault(subject, []).append(mention)
    return found


def load(db: Connection, corpus_key: int, subjects: Collection[Subject]) -> dict[Subject, Detector]:
    """Those of the subjects' detectors that exist."""
    column, found = detectors.c, {}
    for kind in {subject.kind for subject in subjects}:
        members = among(db, column.member, {s.member for s in subjects if s.kind == kind})
        query = select(column.member, column.aspect_id, column.state)
        query = query.where(column.corpus_key == corpus_key, column.kind == kind, members)
        for member, aspect_id, state in db.execute(query).all():
            if (subject := Subject(kind, member, aspect_id)) in subjects:
                found[subject] = _decode(state)
    return found


def save(db: Connection, corpus_key: int, changed: Mapping[Subject, Detector]) -> None:
    upsert(db, detectors, [(corpus_key, *at, _encode(changed[at])) for at in sorted(changed)])


def drop(db: Connection, corpus_key: int, subject: Subject) -> None:
    meant = (detectors.c[name] == value for name, value in subject._asdict().items())
    db.execute(delete(detectors).where(detectors.c.corpus_key == corpus_key, *meant))


def load_trials(
    db: Connection, corpus_key: int, products: Iterable[str]
) -> dict[str | None, Trials]:
    """By product and, under None, for the whole corpus. Those with no trials are left out."""
    column = detector_trials.c
    query = select(detector_trials).where(
        column.corpus_key == corpus_key,
        column.grain.in_(["corpus", "product"]),
        among(db, column.member, {"", *products}),
    )
    return {
        member if grain == "product" else None: Trials(*counts)
        for _, grain, member, *counts in db.execute(query).all()
    }


def save_trials(db: Connection, corpus_key: int, trials: Mapping[str | None, Trials]) -> None:
    rows = [
        (
            *(corpus_key, "corpus" if product is None else "product", product or ""),
            *(each.reviews, each.first_lexicon_version),
        )
        for product, each in trials.items()
    ]
    upsert(db, detector_trials, rows)
