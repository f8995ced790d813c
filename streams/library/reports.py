"""The functions that give answers to send on: comparisons, summaries and reports."""

import logging
from pathlib import Path
from typing import Unpack

from ...models.discovery.options import DEFAULT_ENCODER
from ...processors.database.tokens import as_typed
from ...processors.queries import COMPLAINTS_SAMPLE, comparison
from ...processors.queries.comparison import ComparisonRow
from ...processors.queries.product_summary import ProductSummary, product_summaries
from ..reports import write_report
from ..runtime.state import selected_with_encoder
from .keywords import (
    STATE,
    Location,
    QueryKeywords,
    public,
    require_positive,
    select,
    settings_and_filter,
)
from .rows import Rows

log = logging.getLogger(__name__)
Value = str | float | tuple[float, float] | None


@public
def compare(
    by: str,
    a: Value,
    b: Value,
    state: Location = STATE,
    *,
    problems: bool = False,
    sample: int = COMPLAINTS_SAMPLE,
    encoder: str = DEFAULT_ENCODER,
    **keywords: Unpack[QueryKeywords],
) -> Rows[ComparisonRow]:
    """Compare how often two groups of reviews complain of each aspect.

    For example, `compare("quarter", "2024Q1", "2024Q2")` or `compare("stars", (1, 2), 5)`. `by` may
    also be product, category, month, region or a field of `extra`, where None means no value.

    `difference` is B's rate less A's, and `change` says whether it is real or comes from the mix of
    products. With `problems`, specific problems get rows too, from about `sample` complaints.
    """
    require_positive(sample=sample)
    with selected_with_encoder(*settings_and_filter(state, keywords), encoder) as (own, encoding):
        by_meaning = encoding if problems else None
        found = comparison.compare(own, str(by), _typed(a), _typed(b), by_meaning, sample=sample)
    for note in found.notes:
        log.warning("%s", note)
    return Rows(found.aspects + found.problems, ComparisonRow)


@public
def summary(state: Location = STATE, **keywords: Unpack[QueryKeywords]) -> Rows[ProductSummary]:
    """Write a "customers say" paragraph for each product, or for those that `product` names.

    Each of a paragraph's `claims` has its part of the `text`, and the reviews that it rests on.
    """
    with select(state, keywords) as selection:
        return Rows(product_summaries(selection), ProductSummary)


@public
def report(
    output: Location,
    state: Location = STATE,
    *,
    encoder: str = DEFAULT_ENCODER,
    **keywords: Unpack[QueryKeywords],
) -> Path:
    """Write a report to an .html or .xlsx file, and return its path.

    It says what to fix first, what changed, the top problems, and the best and worst products.
    """
    write_report(Path(output), *settings_and_filter(state, keywords), encoder)
    return Path(output)


def _typed(value: Value) -> str:
    if isinstance(value, tuple | list):
        return "-".join(map(as_typed, value))
    return "" if value is None else as_typed(value)
