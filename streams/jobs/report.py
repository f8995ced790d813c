"""Count what an import does with its rows."""

from dataclasses import dataclass, field

from ...models.errors import UserError
from ...processors.applying import Applied
from ...processors.events import Review


@dataclass(slots=True)
class ImportReport:
    """What became of each row."""

    new: int = 0
    edited: int = 0
    deleted: int = 0
    unchanged: int = 0
    """Stored already, in this version or a newer one."""
    withheld: int = 0
    """Deleted or erased earlier, and not restored."""
    rejected: int = 0
    failures: list[str] = field(default_factory=list)
    """Why lexicons could not be learnt. The reviews are stored all the same."""

    def __str__(self) -> str:
        counts = (
            (self.new, "new"),
            (self.edited, "edited"),
            (self.deleted, "deleted"),
            (self.unchanged, "already stored"),
            (self.withheld, "deleted earlier and not restored"),
            (self.rejected, "rejected"),
        )
        said = ", ".join(f"{count:,} {what}" for count, what in counts if count)
        return f"Reviews: {said or 'none'}."

    def raise_failure(self) -> None:
        if self.failures:
            raise UserError(f"{self.failures[0]} The reviews are stored; run again to add aspects.")

    def count_outranked(self, review: Review, by_deletion: bool) -> None:
        if by_deletion and not review.deleted:
            self.withheld += 1
        else:
            self.unchanged += 1

    def count(self, outcome: Applied) -> None:
        review, found = outcome.review, outcome.found
        was_there = found is not None and not found.deleted
        if not outcome.accepted:
            self.count_outranked(review, not was_there)
        elif review.deleted:
            self.deleted += 1
        elif not was_there:
            self.new += 1
        elif found and _same_content(review, found):
            self.unchanged += 1
        else:
            self.edited += 1


def _same_content(review: Review, other: Review) -> bool:
    own_fields = [name for name in Review.__struct_fields__ if name != "revision"]
    return all(getattr(review, name) == getattr(other, name) for name in own_fields)
