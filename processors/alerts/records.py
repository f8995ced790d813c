"""What an alert is, and how it is stored. Once raised it changes only to forget a review."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from ..entries import id_in, stamp
from ..store.interface import Change, Collection, Store, key
from ..store.transaction import Transaction

Kind = Literal["complaint", "new_term"]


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


def index_of(category: str | None = None, product_id: str | None = None) -> str:
    """The index of a product's alerts, else of a category's, else of all. Each is by time."""
    if product_id is not None:
        return key("alerts", "product", product_id)
    return "alerts" if category is None else key("alerts", "category", category)


def subject_index(alert: Alert) -> str:
    """The index of the alerts on the same aspect of the same product, or on the same new term."""
    subject = (alert.product_id or "", alert.aspect_id) if alert.aspect_id else (alert.term or "",)
    return key("alerts", alert.kind, alert.category, alert.language, *subject)


def save(transaction: Transaction, alert: Alert) -> None:
    stored = encode(alert)
    transaction.put(Collection.ALERTS, alert.id, stored)
    reindex(transaction.change, alert.id, stored)


def reindex(change: Change, alert_id: str, stored: bytes) -> None:
    alert = decode(stored)
    entry = stamp(alert.at.timestamp()) + alert_id
    scopes = index_of(), index_of(alert.category), index_of(None, alert.product_id or "")
    for index in (*scopes, subject_index(alert)):
        change.entries[index][entry] = True


def load(store: Store, entries: Sequence[str]) -> list[Alert]:
    stored = store.get(Collection.ALERTS, list(map(id_in, entries)))
    return [decode(value) for value in stored if value]
