"""Telling the user which columns were taken, which were left, and what is missing."""

from ...processors.decoding.limits import brief
from ...processors.decoding.review import OUTPUT_FIELDS
from .columns import Sample, listed
from .layout import Layout
from .names import field_of

_EXPECTED = {"rating": "rating", "created_at": "date", "product_id": "product"}


def describe(layout: Layout, sample: Sample) -> list[str]:
    """A column with no values in the sample is never quoted."""
    columns, notes = layout.columns, []
    if any(names != [field] for field, names in columns.items()):
        pairs = (f"{field}={' + '.join(names)}" for field, names in columns.items() if names)
        notes.append(f"Columns: {', '.join(pairs)}.")
    used = {name for names in columns.values() for name in names}
    used |= {"extra", *(name for name, _ in layout.checks)}
    used |= OUTPUT_FIELDS if "mentions" in sample else set()
    if unused := [name for name in sample if name not in used]:
        notes.append(f"Columns left unused: {listed(unused)}.")
    for name in unused:
        field = field_of(name)
        if field in ("rating", "created_at") and field not in columns and sample[name]:
            notes.append(
                f'"{name}" is not used for {field}: its values are like {brief(sample[name][0])}.'
            )
    if sample and (missing := [field for field in _EXPECTED if field not in columns]):
        what = ", ".join(_EXPECTED[field] for field in missing)
        flags = ", ".join(f"--column {field}=NAME" for field in missing)
        notes.append(f"Not found: {what}. If there is such a column, give {flags}.")
    return notes
