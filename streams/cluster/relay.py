"""Send Kafka what the outbox notes. Any process may; a lease lets one do it at a time."""

import time
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from ...processors.queries.profiles import profiles
from ...processors.store.interface import Collection
from .broker import Broker, Outgoing
from .dead_letters import dead_record
from .log import stored_record
from .mirror import Address, send_documents
from .store import ClusterStore
from .topics import Topic
from .unsent import Kind, Unsent

_NOTES_AT_ONCE = 50
_PAUSE_SECONDS = 0.02


def relay(broker: Broker, store: ClusterStore, *, wait: bool = True) -> None:
    """Send all that is noted so far. Unless told to `wait`, leave it to whoever is at it."""
    last = store.last_note()
    while last and store.outbox(1, last):
        with store.relay_lease() as held:
            if held and (notes := store.outbox(_NOTES_AT_ONCE, last)):
                _send(broker, store, (unsent for note in notes.values() for unsent in note))
                store.settle(notes)
        if not held:
            if not wait:
                return
            time.sleep(_PAUSE_SECONDS)
    # Notes that went with an emptied Redis were not sent.
    store.check()


def _send(broker: Broker, store: ClusterStore, unsent: Iterable[Unsent]) -> None:
    keys: dict[Collection, list[str]] = defaultdict(list)
    superseded, users = [], []
    for kind, name, detail in dict.fromkeys(unsent):
        if kind is Kind.DOCUMENT:
            keys[Collection(name)].append(detail)
        elif kind is Kind.SUPERSEDED:
            superseded.append(Outgoing(name, None, detail))
        else:
            users.append(name)
    values = {
        collection: dict(zip(wanted, store.get(collection, wanted), strict=True))
        for collection, wanted in keys.items()
    }
    newest = values.pop(Collection.REVIEWS, {}).values()
    documents: dict[Address, bytes | None] = {
        (collection, key): value
        for collection in values
        for key, value in values[collection].items()
    }
    # A record follows what it depends on: a review its lexicon, a tombstone the newer version.
    send_documents(broker, store, documents)
    broker.send(Topic.TAGGED, [stored_record(value) for value in newest if value])
    broker.send(Topic.TAGGED, superseded)
    rejected = values.get(Collection.REJECTED, {})
    broker.send(Topic.DEAD, [dead_record(key, value) for key, value in rejected.items()])
    changed = [
        Outgoing(user, msgspec.json.encode(profile) if profile else None)
        for user, profile in profiles(store, users)
    ]
    broker.send(Topic.PROFILES, changed)
