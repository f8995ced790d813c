"""The two ways to run, behind one interface. Commands and routes use no other."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from ..models.errors import UserError
from ..processors.applying import Applied, apply
from ..processors.events import TaggedReview
from ..processors.store.interface import Store
from ..processors.store.sqlite import SqliteStore
from .settings import Settings


class Backend(Protocol):
    @property
    def store(self) -> Store: ...

    def record(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
        """Make tagged reviews durable, and count them."""

    def close(self) -> None: ...


class Embedded:
    """State in one folder, and no broker."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        path = folder / "state.sqlite"
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not path.exists():
            raise UserError(
                f"There is no state in {folder}. Run `aspectstream run FILE` first, "
                "or name the folder with --state."
            )
        self.store = SqliteStore(path)

    def record(self, tagged: Sequence[TaggedReview], *, live: bool) -> list[Applied]:
        return apply(self.store, tagged, live=live)

    def close(self) -> None:
        self.store.close()


@contextmanager
def connect(settings: Settings, *, create: bool = False) -> Iterator[Backend]:
    """Only a command that adds reviews or a lexicon may `create`: a mistyped folder is an error."""
    with closing(Embedded(settings.state, create=create)) as backend:
        yield backend
