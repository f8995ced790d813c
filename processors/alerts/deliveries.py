"""Alerts that the webhook has yet to accept. Time is in seconds since 1970."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction, transact

GIVE_UP_AFTER = 24 * 3600
_PREFIX = key("webhook", "")
_FIRST_WAIT = 2
_LONGEST_WAIT = 600
_CLAIM = 60
"""How long a sender has an alert to itself. If it dies, another then takes over."""


class _Delivery(Struct):
    raised: float
    deadline: float | None = None
    """Set when a sender first sees it, so that working through a backlog loses no alert."""
    due: float = 0
    failures: int = 0


_decode = msgspec.json.Decoder(_Delivery).decode


def add(transaction: Transaction, alert_id: str, raised: float) -> None:
    transaction.put(
        Collection.WEBHOOK_QUEUE, _PREFIX + alert_id, msgspec.json.encode(_Delivery(raised))
    )


def deliver(store: Store, send: Callable[[str, bytes], bool], clock: Callable[[], float]) -> int:
    """Offer the alerts that are due to `send(id, json)`, oldest first, and count those it took.

    The first refusal ends the pass, so that a dead endpoint costs one timeout and not one each.
    """
    sent = 0
    for _, name in sorted((each.raised, name) for name, each in _waiting(store)):
        if (delivery := _claim(store, name, clock())) is None:
            continue
        alert_id = name.removeprefix(_PREFIX)
        [alert] = store.get(Collection.ALERTS, [alert_id])
        if alert is None:
            _put(store, name, None)
        elif send(alert_id, alert):
            _put(store, name, None)
            sent += 1
        else:
            delivery.due = clock() + min(_FIRST_WAIT * 2**delivery.failures, _LONGEST_WAIT)
            delivery.failures += 1
            _put(store, name, msgspec.json.encode(delivery))
            break
    return sent


def expire(store: Store, now: float) -> list[str]:
    """Give up on the alerts that have waited too long, and return their ids."""

    def work(transaction: Transaction) -> list[str]:
        due = [name for name, each in _waiting(store) if (each.deadline or 0) < now]
        expired = []
        for name, stored in transaction.read(Collection.WEBHOOK_QUEUE, due).items():
            delivery = _decode(stored)
            delivery.deadline = delivery.deadline or now + GIVE_UP_AFTER
            if delivery.deadline < now:
                expired.append(name.removeprefix(_PREFIX))
                transaction.put(Collection.WEBHOOK_QUEUE, name, None)
            else:
                transaction.put(Collection.WEBHOOK_QUEUE, name, msgspec.json.encode(delivery))
        return expired

    return transact(store, work)


def _waiting(store: Store) -> list[tuple[str, _Delivery]]:
    stored = store.documents(Collection.WEBHOOK_QUEUE)
    return [(name, _decode(value)) for name, value in stored if name.startswith(_PREFIX)]


def _claim(store: Store, name: str, now: float) -> _Delivery | None:
    def work(transaction: Transaction) -> _Delivery | None:
        stored = transaction.get(Collection.WEBHOOK_QUEUE, name)
        if stored is None or (delivery := _decode(stored)).due > now:
            return None
        delivery.due = now + _CLAIM
        transaction.put(Collection.WEBHOOK_QUEUE, name, msgspec.json.encode(delivery))
        return delivery

    return transact(store, work)


def _put(store: Store, name: str, value: bytes | None) -> None:
    transact(store, lambda transaction: transaction.put(Collection.WEBHOOK_QUEUE, name, value))
