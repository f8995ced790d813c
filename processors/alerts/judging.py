"""Put each review to the sequential tests, once: when it first has both a date and a lexicon.

So an edit, a re-tag or a redelivery is never a fresh complaint. A live review is judged in the
transaction that stores it. History waits in an index, which puts it in the order of its own times.
The tests keep all that they need in their own state, so batch sizes make no difference.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from uuid import uuid4

from ...models.iterables import in_lists
from .. import lexicons, reviews
from ..entries import entry_of
from ..events import TaggedReview, version_in
from ..store.interface import Collection, Store
from ..store.transaction import Transaction, transact
from . import deliveries, records
from .forgetting import forget
from .raising import raise_alert
from .subjects import (
    SENSITIVITY,
    State,
    Subject,
    decode_state,
    details_of,
    encode_state,
    events,
    trials_counters,
)

_WAITING = "unjudged"
_HISTORY_BATCHES = (16_000, 1000, 100, 20)
"""A batch that live reviews overtake is tried again smaller, so that it gets its turn."""
_LOADED_AT_ONCE = 2000
_EVENTS_REMEMBERED = 20


def judge(
    transaction: Transaction,
    changes: Sequence[tuple[TaggedReview, TaggedReview | None]],
    *,
    live: bool,
) -> None:
    """Each accepted review, with the version that it replaced."""
    arrived = []
    for review, found in changes:
        if not (review.created_at and review.lexicon):
            continue
        if live and found is None:
            arrived.append(review)
        elif found is None or not (found.deleted or _was_judged_alike(found, review)):
            transaction.change.entries[_WAITING][entry_of(review)] = True
    for alert, review in _test(transaction, arrived):
        assert review.revision
        deliveries.add(transaction, alert.id, review.revision.received / 1000)
    if deleted := [found for review, found in changes if review.deleted and found]:
        forget(transaction, deleted)


def _was_judged_alike(found: TaggedReview, review: TaggedReview) -> bool:
    """If an edit supplies a date, or moves the review, its tests have yet to hear of it."""
    same_place = (found.shelf, found.product_id) == (review.shelf, review.product_id)
    return bool(found.lexicon and found.created_at and same_place)


def judge_history(store: Store) -> int:
    """Judge whatever waits, and say how many alerts that raised. No webhook hears of them."""
    raised = 0
    while (
        count := transact(store, partial(_judge_oldest, sizes=iter(_HISTORY_BATCHES)))
    ) is not None:
        raised += count
    return raised


def _judge_oldest(transaction: Transaction, sizes: Iterator[int]) -> int | None:
    # Each batch rewrites this, so of two processes that read the same entries only one commits.
    transaction.get(Collection.WATCHES, _WAITING)
    entries = transaction.store.entries(_WAITING, limit=next(sizes, 1))
    if not entries:
        return None
    transaction.put(Collection.WATCHES, _WAITING, uuid4().hex.encode())
    transaction.change.entries[_WAITING].update(dict.fromkeys(entries, False))
    raised = 0
    for some in in_lists(entries, _LOADED_AT_ONCE):
        waiting = reviews.at(transaction.store, some)
        raised += len(_test(transaction, [r for r in waiting if r.created_at and r.lexicon]))
    return raised


def _test(
    transaction: Transaction, batch: Sequence[TaggedReview]
) -> list[tuple[records.Alert, TaggedReview]]:
    """The alerts raised, each with the review that raised it."""
    happened = list(map(events, batch))
    states = _states(transaction, {subject for found in happened for subject, _ in found})
    counters = list({subject.trials for subject in states})
    before = dict(zip(counters, transaction.store.counts(counters), strict=True))
    lexicon = cache(partial(lexicons.version, transaction.store))
    since, raised = transaction.change.counts, []
    for review, found in zip(batch, happened, strict=True):
        shelf, version = review.shelf, str(version_in(review.lexicon))
        of_shelf, of_product = trials_counters(shelf, review.product_id or "")
        since[of_shelf][version] += 1
        since[of_product][version] += 1
        for subject, mentions in found:
            state = states[subject]
            counter = of_shelf if subject.product is None else of_product
            trial = sum(before[counter].values()) + sum(since[counter].values())
            details = () if subject.product is None else chain(*map(details_of, mentions))
            alarm = state.watch.add(trial, details, SENSITIVITY[subject.kind].threshold)
            state.recent.append((state.watch.latest, review.review_id))
            del state.recent[:-_EVENTS_REMEMBERED]
            if alarm:
                tagged_by = lexicon(shelf, int(version))
                changed = len(before[counter] | since[counter]) > 1
                alert = raise_alert(
                    transaction, subject, state, alarm, review, tagged_by, lexicon_changed=changed
                )
                raised += [(alert, review)] if alert else []
    for subject, state in states.items():
        transaction.put(Collection.WATCHES, subject.key, encode_state(state))
    return raised


def _states(transaction: Transaction, subjects: set[Subject]) -> dict[Subject, State]:
    """Terms are shared by all workers, so theirs are read without a claim on them.

    A clash then loses a sighting, where otherwise it would make a worker redo its whole batch.
    """
    keys = {subject: subject.key for subject in subjects}
    terms = [key for subject, key in keys.items() if subject.product is None]
    aspects = [key for subject, key in keys.items() if subject.product is not None]
    stored = transaction.read(Collection.WATCHES, terms, claim=False)
    stored |= transaction.read(Collection.WATCHES, aspects)
    return {
        subject: decode_state(value) if (value := stored.get(key)) else State()
        for subject, key in keys.items()
    }
