"""What is watched: complaints about each aspect of each product, and each shelf's unknown terms."""

from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from ...models.insights.watch import WHOLE, Watch
from ..contribution import term_form
from ..events import Mention, Shelf, TaggedReview
from ..store.interface import SEPARATOR, key
from .records import Alert, Kind


class Sensitivity(NamedTuple):
    threshold: float
    """The surprise that raises an alert. One more makes false ones about a third as common."""
    widest_step: float
    """An incident lasts while the rate seems to be this far above the usual."""


SENSITIVITY: dict[Kind, Sensitivity] = {
    "complaint": Sensitivity(threshold=11.0, widest_step=0.1),
    "new_term": Sensitivity(threshold=14.0, widest_step=0.01),
}


class Subject(Struct, frozen=True, gc=False):
    """An aspect's id on one product, or a term on a whole shelf."""

    shelf: Shelf
    product: str | None
    name: str

    @classmethod
    def of(cls, alert: Alert) -> Self:
        shelf = Shelf(alert.category, alert.language)
        if alert.aspect_id:
            return cls(shelf, alert.product_id or "", alert.aspect_id)
        return cls(shelf, None, alert.term or "")

    @property
    def kind(self) -> Kind:
        return "new_term" if self.product is None else "complaint"

    @property
    def key(self) -> str:
        return key(self.kind, *self.shelf, self.product or "", self.name)

    @property
    def trials(self) -> str:
        of_shelf, of_product = trials_counters(self.shelf, self.product or "")
        return of_shelf if self.product is None else of_product

    def mentions(self, review: TaggedReview, detail: str = WHOLE) -> list[Mention]:
        """Those that make the review an event for this subject."""
        return [
            mention
            for subject, mentions in events(review)
            if subject.name == self.name and subject.kind == self.kind
            for mention in mentions
            if detail == WHOLE or detail in details_of(mention)
        ]


class State(Struct, array_like=True, gc=False):
    """A subject's document in the store."""

    watch: Watch = msgspec.field(default_factory=Watch)
    recent: list[tuple[int, str]] = []
    """The latest events, as trial and review id."""
    alert_id: str | None = None
    """That of the latest incident."""

    def is_open(self, alert_id: str, trials: int) -> bool:
        incident = self.watch.incident
        return self.alert_id == alert_id and incident is not None and not incident.is_over(trials)


encode_state = msgspec.json.Encoder().encode
decode_state = msgspec.json.Decoder(State).decode


def trials_counters(shelf: Shelf, product: str) -> tuple[str, str]:
    """The shelf's and the product's. Each counts the reviews judged, by their lexicon's version."""
    of_shelf = f"judged{SEPARATOR}{shelf.category}{SEPARATOR}{shelf.language}"
    return of_shelf, f"{of_shelf}{SEPARATOR}{product}"


def details_of(mention: Mention) -> tuple[str, str]:
    """A defect may show in either word: "the zip is poor", or "the fabric ripped"."""
    return term_form(mention.term), term_form(mention.opinion or "")


def events(review: TaggedReview) -> list[tuple[Subject, list[Mention]]]:
    """The subjects that a review speaks against, and the unknown terms that it uses."""
    found: dict[Subject, list[Mention]] = {}
    shelf = review.shelf
    for mention in review.mentions:
        if not mention.aspect_id:
            if term := term_form(mention.term):
                found.setdefault(Subject(shelf, None, term), []).append(mention)
        elif mention.polarity == "negative":
            subject = Subject(shelf, review.product_id or "", mention.aspect_id)
            found.setdefault(subject, []).append(mention)
    return list(found.items())
