"""Read the counters of verdicts: for each subject, how many reviews took each side."""

from collections import defaultdict

from ...models.scores import Tally, Verdicts
from ..contribution import unpack
from ..store.interface import SEPARATOR, Store
from .scope import Scope
from .shelves import counter

_FIELDS = {polarity: at for at, polarity in enumerate(Tally._fields)}


def gathered(counted: dict[str, int]) -> dict[str, Verdicts]:
    """Gather fields of verdicts by what comes before their polarity, the most discussed first."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    sums: dict[str, int] = defaultdict(int)
    for field, value in counted.items():
        subject, _, polarity = field.rpartition(SEPARATOR)
        counts[subject][_FIELDS[polarity]] = unpack(value)[0]
        sums[subject] += value
    order = sorted(counts, key=lambda subject: (-sum(counts[subject]), subject))
    return {at: Verdicts(Tally(*counts[at]), unpack(sums[at])[1]) for at in order}


def tallies(counted: dict[str, int]) -> dict[str, Tally]:
    return {subject: verdicts.tally for subject, verdicts in gathered(counted).items()}


def aspect_tallies(store: Store, scope: Scope) -> dict[str, Tally]:
    return tallies(counter(store, "aspects", *scope.parts))


def by_aspect(store: Store, scope: Scope) -> dict[str, Verdicts]:
    return gathered(counter(store, "aspects", *scope.parts))
