"""Cut a stream of reviews into batches."""

from collections.abc import Iterable, Iterator

from ...processors.events import Review

_MOST_REVIEWS, _MOST_CHARACTERS = 1000, 600_000


def batched(reviews: Iterable[Review]) -> Iterator[list[Review]]:
    batch: list[Review] = []
    size = 0
    for review in reviews:
        batch.append(review)
        size += len(review.text or "")
        if len(batch) >= _MOST_REVIEWS or size >= _MOST_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
