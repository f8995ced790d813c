"""Send dead letters back to where they came from, mended or as they are."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ...models.errors import UserError
from ...processors import reviews
from ...processors.store.transaction import transact
from .backend import Cluster
from .broker import Outgoing
from .dead_letters import Listed, dead_letters, forget
from .topics import Topic


def read_mended(path: Path) -> Iterator[Listed]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield msgspec.json.decode(line, type=Listed)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise UserError(
                    f"{path}, line {number}: {error}. Keep the form that `dead list` prints."
                ) from None


def replay(cluster: Cluster, mended: Iterable[Listed] | None = None) -> int:
    """A letter is forgotten once it has been sent. If it is still unusable, it comes back."""
    letters = {letter.id: letter for letter in dead_letters(cluster.store)}
    if mended is not None:
        letters = {each.id: each.mending(letters[each.id]) for each in mended if each.id in letters}
    broker = cluster.ready_broker()
    for topic in (Topic.REVIEWS, Topic.FEEDBACK):
        own = (letter for letter in letters.values() if letter.topic == broker.name(topic))
        broker.send(topic, [Outgoing(each.key, each.original, each.source) for each in own])
    for letter in list(letters.values()):
        if letter.topic == broker.name(Topic.TAGGED):
            try:
                cluster.record([reviews.decode(letter.original)], live=False)
            except msgspec.DecodeError:
                del letters[letter.id]
    return transact(cluster.store, lambda transaction: forget(transaction, list(letters)))
