"""Telling the user which columns were taken, which were left, and what is missing."""

from typing import NamedTuple

from ...processors.decoding.limits import brief
from ...processors.decoding.review import OUTPUT_FIELDS
from .columns import Sample, listed
from .layout import Layout
from .names import field_of
from .questions import Answer, Note, Question

_EXPECTED = {"rating": "rating", "created_at": "date", "product_id": "product"}


class Description(NamedTuple):
    """How a file was understood, for its user to check."""

    columns: list[str]
    """Which were taken and which were left. A preview shows this as a table instead."""
    notes: list[Note]

    def lines(self) -> list[str]:
        return [*self.columns, *map(str, self.notes)]


def describe(layout: Layout, sample: Sample, decisions: list[Note]) -> Description:
    """A column with no values in the sample is never quoted."""
    columns, described = layout.columns, Description([], [])
    if any(names != [field] for field, names in columns.items()):
        pairs = (f"{field}={' + '.join(names)}" for field, names in columns.items() if names)
        described.columns.append(f"Columns: {', '.join(pairs)}.")
    used = {name for names in columns.values() for name in names}
    used |= {"extra", *(name for name, _ in layout.checks)}
    used |= OUTPUT_FIELDS if "mentions" in sample else set()
    if unused := [name for name in sample if name not in used]:
        described.columns.append(f"Columns left unused: {listed(unused)}.")
    for name in unused:
        field = field_of(name)
        if field in ("rating", "created_at") and field not in columns and sample[name]:
            described.notes.append(
                f'"{name}" is not used for {field}: its values are like {brief(sample[name][0])}.'
            )
    if sample and (missing := {at: what for at, what in _EXPECTED.items() if at not in columns}):
        fields = [f"{field}=" for field in missing]
        answer = Answer("use such a column, if there is one", "column", fields, needs_name=True)
        described.notes.append(Question(f"Not found: {', '.join(missing.values())}.", [answer]))
    described.notes.extend(decisions)
    return described
