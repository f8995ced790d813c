"""The one learner: take each shelf through its new corrections, and publish what passes."""

import logging
from collections import defaultdict
from functools import partial

import msgspec
from msgspec import Struct, field

from ...models.sentiment.course import Course
from ...models.sentiment.weights import Adjuster
from ..events import Shelf
from ..queries.shelves import shelves
from ..store.interface import SEPARATOR, Collection, Store, key
from ..store.transaction import Transaction, transact
from . import corrections, dictionary, versions
from .corrections import Correction

log = logging.getLogger(__name__)
_HEEDED = "heeded"


class _Progress(Struct):
    through: int = 0
    """It has learnt the corrections up to this number."""
    course: Course = field(default_factory=Course)
    void: bool = False
    """The live version was learnt from something that has been erased."""


class Standing(Struct, frozen=True):
    """How a shelf's learner is doing on corrections, each scored before it was learnt from."""

    version: int
    scored: int
    accuracy: float
    """Over the last thousand."""
    drifts: int
    withheld: bool
    """Whether its newest weights are unpublished, having yet to prove better than the live ones."""


def learn(store: Store) -> None:
    """A few small reads if nothing is due. Two processes may call it: each lesson counts once."""
    dictionary.grow_all(store)
    changes = corrections.changes(store)
    if changes == int(store.get(Collection.LEARNERS, [_HEEDED])[0] or 0):
        return
    by_shelf: dict[Shelf, list[Correction]] = defaultdict(list)
    for correction in sorted(corrections.everything(store), key=lambda each: each.number):
        if correction.number <= changes:
            by_shelf[correction.shelf].append(correction)
    for shelf in sorted({*by_shelf, *_taught_shelves(store)}):
        transact(store, partial(_teach, shelf=shelf, made=by_shelf[shelf], changes=changes))
    transact(store, lambda done: done.put(Collection.LEARNERS, _HEEDED, b"%d" % changes))


def standings(store: Store) -> dict[Shelf, Standing]:
    """For each shelf that has had corrections."""
    held = list(shelves(store))
    stored = store.get(Collection.LEARNERS, [key("progress", *shelf) for shelf in held])
    return {
        shelf: Standing(
            version=versions.live_version(store, shelf),
            scored=course.scored,
            accuracy=sum(course.recent) / len(course.recent),
            drifts=course.drifts,
            withheld=bool(course.trial),
        )
        for shelf, value in zip(held, stored, strict=True)
        if (course := _decode(value).course).scored
    }


def start_again(transaction: Transaction, shelf: Shelf) -> None:
    """Have the next pass replace all that was learnt, using only what is then in the store."""
    dictionary.forget(transaction, shelf)
    if transaction.get(Collection.LEARNERS, key("progress", *shelf)):
        _save(transaction, shelf, _Progress(void=True))
        corrections.count_change(transaction)


def _teach(transaction: Transaction, shelf: Shelf, made: list[Correction], changes: int) -> None:
    progress = _decode(transaction.get(Collection.LEARNERS, key("progress", *shelf)))
    course = progress.course
    # A correction that went with its review must leave no trace, so learning starts again.
    remaining = sum(each.number <= progress.through for each in made)
    withdrawn = progress.void or remaining < course.scored
    if progress.through >= changes or (len(made) == course.scored and not withdrawn):
        return
    if withdrawn:
        course, live = Course(), versions.Sentiment()
    else:
        live = versions.live(transaction.store, shelf)
    seen = dictionary.grow(transaction.store, shelf)
    drifts = course.drifts
    passed = course.study(
        [each.lesson for each in made], seen, Adjuster(live.weights, live.emotions)
    )
    if passed or withdrawn:
        versions.publish(transaction, shelf, course.weights if passed else {}, seen.emotions())
    if course.drifts > drifts:
        log.info("%s: the share of corrections that the learner foresees has changed.", shelf)
    _save(transaction, shelf, _Progress(changes, course))


def _save(transaction: Transaction, shelf: Shelf, progress: _Progress) -> None:
    transaction.put(Collection.LEARNERS, key("progress", *shelf), msgspec.json.encode(progress))


def _taught_shelves(store: Store) -> list[Shelf]:
    names = (name.split(SEPARATOR) for name, _ in store.documents(Collection.LEARNERS))
    return [Shelf(*shelf) for kind, *shelf in names if kind == "progress"]


def _decode(stored: bytes | None) -> _Progress:
    return msgspec.json.decode(stored or b"{}", type=_Progress)
