"""A shelf's published sentiment. Only the live version is kept, so erased words stay in none."""

import msgspec
from msgspec import Struct

from ...models.sentiment.emotions import Emotions
from ...models.sentiment.weights import Weights
from ..events import Shelf
from ..store.interface import Collection, Store, key
from ..store.transaction import Transaction


class Sentiment(Struct, frozen=True):
    """Weights, frozen together with the emotion dictionary that gives them a feature."""

    version: int = 0
    weights: Weights = {}
    emotions: Emotions = {}


def live_version(store: Store, shelf: Shelf) -> int:
    """Zero until weights are first published."""
    return int(store.get(Collection.SENTIMENT, [key("version", *shelf)])[0] or 0)


def live(store: Store, shelf: Shelf) -> Sentiment:
    [stored] = store.get(Collection.SENTIMENT, [key("weights", *shelf)])
    return msgspec.json.decode(stored, type=Sentiment) if stored else Sentiment()


def publish(transaction: Transaction, shelf: Shelf, weights: Weights, emotions: Emotions) -> int:
    number = int(transaction.get(Collection.SENTIMENT, key("version", *shelf)) or 0) + 1
    stored = msgspec.json.encode(Sentiment(number, weights, emotions))
    transaction.put(Collection.SENTIMENT, key("weights", *shelf), stored)
    transaction.put(Collection.SENTIMENT, key("version", *shelf), b"%d" % number)
    return number
