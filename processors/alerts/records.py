"""What an alert is, and how it is stored. Once raised it changes only to forget a review."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select

from .. import outbox, times
from ..database.bulk import among, select_among, upsert
from ..database.schema import alert_reviews, alerts, webhook_deliveries

Kind = Literal["complaint", "new_term"]

_CITING = (
    select(alerts.c.at, alerts.c.alert)
    .join(alert_reviews, alert_reviews.c.alert_id == alerts.c.alert_id)
    .distinct()
    .order_by(alerts.c.at)
)


class Evidence(Struct):
    review_id: str
    sentence: str


class Alert(Struct, kw_only=True):
    """Its stored JSON is also what the topic and the webhook carry."""

    id: str
    kind: Kind
    category: str
    language: str
    product_id: str | None
    """For a new term, the product that most of the evidence is about, if one is."""
    product_name: str | None
    aspect_id: str | None
    aspect: str | None
    term: str | None
    """The new term, or the word in which complaints about the aspect are rising, if one is."""
    at: datetime
    """The time of the review that raised it."""
    count: int
    out_of: int
    """`count` of the latest `out_of` reviews made this complaint, or used this term."""
    usual_rate: float
    """The share of reviews that did so before."""
    message: str
    review_ids: list[str]
    evidence: list[Evidence]


encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Alert).decode


def save(db: Connection, corpus_key: int, alert: Alert) -> None:
    about = alert.id, corpus_key, alert.kind, alert.product_id, times.to_micros(alert.at)
    upsert(db, alerts, [(*about, encode(alert).decode())])
    upsert(db, alert_reviews, [(review_id, alert.id) for review_id in set(alert.review_ids)])
    outbox.add(db, [outbox.Note(outbox.Kind.ALERT, alert.id)])


def citing(db: Connection, review_ids: Iterable[str]) -> list[Alert]:
    """Oldest first."""
    rows = select_among(db, _CITING, alert_reviews.c.review_id, review_ids)
    return [decode(alert) for _, alert in rows]


def forget_reviews(db: Connection, review_ids: set[str]) -> None:
    """Take reviews out of the alerts that cite them. An alert that rested on them alone goes."""
    for alert in citing(db, review_ids):
        alert.review_ids = [each for each in alert.review_ids if each not in review_ids]
        alert.evidence = [each for each in alert.evidence if each.review_id not in review_ids]
        if alert.review_ids:
            own = alerts.c.alert_id == alert.id
            db.execute(alerts.update().where(own).values(alert=encode(alert).decode()))
        else:
            for table in (alerts, webhook_deliveries):
                db.execute(delete(table).where(table.c.alert_id == alert.id))
        outbox.add(db, [outbox.Note(outbox.Kind.ALERT, alert.id)])
    db.execute(delete(alert_reviews).where(among(db, alert_reviews.c.review_id, review_ids)))
