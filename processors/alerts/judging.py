from collections.abc import Sequence

from ..events import TaggedReview
from ..store.interface import Store
from ..store.transaction import Transaction


def judge(
    transaction: Transaction, changes: Sequence[tuple[TaggedReview, TaggedReview | None]]
) -> None:
    """Each accepted review, with the version that it replaced."""


def judge_history(store: Store) -> None:
    """Called once at the end of `run`."""
