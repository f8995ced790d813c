"""Count what an import does with its rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...models.errors import UserError
from ...processors.ingest.admit import Admission


@dataclass(slots=True)
class ImportReport:
    """What became of each row."""

    new: int = 0
    edited: int = 0
    deleted: int = 0
    unchanged: int = 0
    """Stored already, with the same content."""
    stale: int = 0
    """Ignored, because a later version is stored."""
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
            (self.stale, "stale (a later version is stored)"),
            (self.withheld, "deleted earlier and not restored"),
            (self.rejected, "rejected"),
        )
        said = ", ".join(f"{count:,} {what}" for count, what in counts if count)
        return f"Reviews: {said or 'none'}."

    @property
    def usable(self) -> int:
        """How many rows were not rejected, whatever became of them."""
        return self.new + self.edited + self.deleted + self.unchanged + self.stale + self.withheld

    def raise_failure(self) -> None:
        if self.failures:
            raise UserError(f"{self.failures[0]} The reviews are stored; run again to add aspects.")

    def count(self, admissions: Iterable[Admission]) -> None:
        for status, rows in Counter(each.status for each in admissions).items():
            setattr(self, status, getattr(self, status) + rows)
