"""What a review adds for its author. A profile is worked out from their reviews when it is read.

| Name | Kind | Holds |
|---|---|---|
| users, shard | counter | reviews by user id; in shards, so that no read is large |
| user, user id | index | their reviews, by time |
"""

from collections.abc import Iterator
from zlib import crc32

from ...models.tagger.reading import Polarity
from ..events import TaggedReview
from ..store.interface import Store, key

_SHARDS = [key("users", str(number)) for number in range(256)]


def user_contribution(
    review: TaggedReview, verdicts: dict[str, Polarity]
) -> tuple[list[tuple[str, str]], list[str]]:
    assert review.user_id
    shard = _SHARDS[crc32(review.user_id.encode()) % len(_SHARDS)]
    return [(shard, review.user_id)], [key("user", review.user_id)]


def user_ids(store: Store) -> Iterator[str]:
    """Everyone who has a review, in an order that depends only on their ids."""
    for shard in _SHARDS:
        yield from sorted(store.counts([shard])[0])
