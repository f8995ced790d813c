"""The two ways to run, behind one interface. Commands and routes use no other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Protocol

from ...processors.applying import Applied
from ...processors.events import Review, TaggedReview
from ...processors.store.interface import Store
from ..settings import Settings
from .embedded import Embedded


class Backend(Protocol):
    """Safe to share among threads. When the disk, Kafka or Redis fails, it raises `StoreError`."""

    @property
    def store(self) -> Store: ...

    def record(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
        """Make tagged reviews durable, and count them."""

    def record_history(self, batches: Iterable[Sequence[TaggedReview]]) -> Iterator[list[Applied]]:
        """The same for reviews that are not live, in commits of whatever size suits the store."""

    def submit(self, reviews: Sequence[Review]) -> None:
        """Make reviews that are arriving now durable. They are tagged and counted soon after."""

    def backlog(self) -> int:
        """About how many reviews have been accepted and are yet to be counted."""

    def following(
        self, listener: Callable[[list[TaggedReview]], None]
    ) -> AbstractContextManager[None]:
        """Meanwhile the listener hears of new reviews, edits and deletions, on any thread."""

    def check(self) -> None:
        """Raise unless the state can be used."""

    def close(self) -> None: ...


@contextmanager
def connect(settings: Settings, *, create: bool = False) -> Iterator[Backend]:
    """Only a command that adds reviews or a lexicon may `create`: a mistyped folder is an error."""
    backend: Backend
    if settings.kafka or settings.redis:
        from ..cluster.backend import Cluster

        backend = Cluster(settings)
    else:
        backend = Embedded(settings, create=create)
    with closing(backend):
        backend.check()
        yield backend
