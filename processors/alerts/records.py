"""What an alert holds, how it is worded, and how it is stored."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, delete, select

from ...models.errors import NotFoundError
from ...models.lexicon.forms import normal_form
from ...models.lexicon.lexicon import OVERALL
from ...models.problems.wording import is_specific
from .. import outbox, times
from ..database.bulk import among, upsert
from ..database.schema import alert_reviews, alerts, webhook_deliveries
from ..decoding.limits import abbreviated
from ..reviews import Condition

Kind = Literal["complaint", "new_term", "new_product"]


class Evidence(Struct):
    review_id: str
    sentence: str


class Alert(Struct, kw_only=True):
    """An alert as it is stored, and as the Kafka topic and the plain webhook carry it."""

    id: str
    kind: Kind
    title: str = ""
    category: str
    language: str
    product_id: str | None
    """For a new term, this is the product that most of the complaints are about, if one is."""
    product_name: str | None
    aspect_id: str | None
    aspect: str | None
    sub_aspect: str | None = None
    term: str | None
    """The word that the complaints have in common, if the rise is in that word.

    In an alert of the kind "complaint" that has no aspect, it is the name of a common fault.
    """
    since: datetime | None = None
    """When the first of the counted complaints was written. Formats 1 to 4 did not store it."""
    at: datetime
    """When the review that raised the alert was written. The figures are those of that moment."""
    count: int
    out_of: int
    """`count` of the `out_of` reviews up to `at` made this complaint."""
    usual_rate: float
    """The share of earlier reviews that made it. For a new product, they are its category's."""
    message: str = ""
    review_ids: list[str]
    """The counted complaints, one for each person. Formats 1 to 4 stored only the last ten."""
    evidence: list[Evidence]
    """The sentences of the last ten."""
    acknowledged_at: datetime | None = None

    def __post_init__(self) -> None:
        if not self.title:
            self.title = self._title()
        if not self.message:
            self.message = self._message()

    def changed(self, **fields: Any) -> "Alert":
        """Return a copy that has these fields, with its title and message worded anew."""
        fields |= {"title": "", "message": ""}
        return Alert(**asdict(self) | fields)

    def _counts_any_mention(self) -> bool:
        """In formats 1 to 4, a new term raised an alert whatever was said of it."""
        return self.kind == "new_term" and self.since is None

    def _title(self) -> str:
        if self._counts_any_mention():
            return f"New mentions of {self._topic()}"
        if self.kind == "new_term":
            return f"New complaints about {self._topic()}"
        if self._is_of_low_ratings():
            return "A new product is rated far worse than its category"
        if self.kind == "new_product":
            return f"A new product has far more complaints about {self._topic()} than is usual"
        return f"Complaints about {self._topic()} are up"

    def _message(self) -> str:
        scope = None if self.kind == "new_term" else self.product_name or self.product_id
        share = f"{self.count} of the {self.out_of} reviews up to {self.at:%Y-%m-%d}"
        others = f"in {self.category}" if self.kind == "new_product" else "before"
        verb = "mention" if self._counts_any_mention() else "complain about"
        what = f"{verb} {self._topic()}"
        if self._is_of_low_ratings():
            what = "complain and give one or two stars"
        return f"{scope or self.category}: {share} {what}; {others}, {self.usual_rate:.1%} did."

    def _is_of_low_ratings(self) -> bool:
        return self.kind == "new_product" and not self.aspect_id

    def _topic(self) -> str:
        """Name what is complained of. A word such as "awful" names nothing, so it is left out."""
        name = self.sub_aspect or self.aspect
        if self.kind == "new_term":
            return f"“{self.term}”"
        if self.term and not self.aspect_id:
            return self.term
        if name is None or name == OVERALL:
            name = "the product as a whole"
        if self.term and self.term != normal_form(name) and is_specific(self.term):
            return f"{name} (“{self.term}”)"
        return name


encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Alert).decode


def load(db: Connection, *conditions: Condition) -> list[tuple[int, Alert]]:
    """Load the alerts that meet the conditions, oldest first, each after its corpus's key."""
    query = select(alerts.c.corpus_key, alerts.c.alert).where(*conditions)
    rows = db.execute(query.order_by(alerts.c.at, alerts.c.alert_id))
    return [(corpus_key, _decode(stored)) for corpus_key, stored in rows]


def with_ids(db: Connection, alert_ids: Iterable[str]) -> dict[str, Alert]:
    """Load those of these alerts that have not been withdrawn."""
    return {alert.id: alert for _, alert in load(db, among(db, alerts.c.alert_id, alert_ids))}


def one(db: Connection, alert_id: str) -> tuple[int, Alert]:
    """Load one alert, after its corpus's key, or say that there is none."""
    if alert_id.isprintable():
        for found in load(db, alerts.c.alert_id == alert_id):
            return found
    raise NotFoundError(
        f"There is no alert {abbreviated(alert_id)}. It may have been withdrawn. "
        "`aspectstream alerts` lists the ids."
    )


def resting_on(db: Connection, review_ids: Iterable[str]) -> list[tuple[int, Alert]]:
    """Load the alerts that have any of these reviews among their complaints."""
    listed = select(alert_reviews.c.alert_id)
    listed = listed.where(among(db, alert_reviews.c.review_id, review_ids))
    return load(db, alerts.c.alert_id.in_(listed))


def save(db: Connection, corpus_key: int, alert: Alert) -> None:
    """Store a new or changed alert, and note it for Kafka."""
    about = alert.id, corpus_key, alert.kind, alert.product_id, times.to_micros(alert.at)
    upsert(db, alerts, [(*about, encode(alert).decode())])
    enlist(db, alert.review_ids, alert.id)
    outbox.add(db, [outbox.Entry(outbox.Kind.ALERT, alert.id)])


def acknowledge(db: Connection, alert_id: str) -> None:
    """Mark an alert as handled. Doing so a second time changes nothing."""
    corpus_key, alert = one(db, alert_id)
    if not alert.acknowledged_at:
        alert.acknowledged_at = times.from_micros(times.now() // times.SECOND * times.SECOND)
        save(db, corpus_key, alert)


def remove(db: Connection, alert_id: str) -> None:
    """Delete an alert with all that it quotes, and note that for Kafka."""
    for table in (alerts, alert_reviews, webhook_deliveries):
        db.execute(delete(table).where(table.c.alert_id == alert_id))
    outbox.add(db, [outbox.Entry(outbox.Kind.ALERT, alert_id)])


def complaint_ids(db: Connection, alert_id: str) -> set[str]:
    """Give the ids of the reviews that make an alert's complaint, the later ones included."""
    return set(db.scalars(select(alert_reviews.c.review_id).filter_by(alert_id=alert_id)))


def enlist(db: Connection, review_ids: Iterable[str], alert_id: str) -> None:
    """Add reviews to an alert's complaints."""
    upsert(db, alert_reviews, [(review_id, alert_id) for review_id in set(review_ids)])


def unlist(db: Connection, review_ids: Iterable[str], alert_id: str | None = None) -> None:
    """Take reviews out of one alert's complaints, or out of every alert's."""
    listed = delete(alert_reviews).where(among(db, alert_reviews.c.review_id, review_ids))
    db.execute(listed.filter_by(alert_id=alert_id) if alert_id else listed)
