"""Read a file of sales, in any format that reviews can come in, and sum it by product and week."""

import math
import re
from collections import defaultdict
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from ...models.errors import UserError
from ...processors.decoding.dates import parse_date
from ...processors.decoding.values import identifier
from .columns import normalised_name
from .formats import table_of
from .formats.table import Table
from .source import Source

_COLUMNS = {
    "product_id": ("productid", "product", "asin", "sku", "itemid"),
    "week": ("week", "weekstart", "date", "day", "createdat"),
    "sales": ("sales", "units", "unitssold", "quantity", "revenue"),
}
_GROUPED = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_LARGEST = 1e15


def read_sales(path: Path | Table) -> dict[str, dict[date, float]]:
    """Return the sales by product id and by each week's Monday.

    A row that cannot be read is an error, since leaving it out would bias the fit.
    """
    sales: dict[str, dict[date, float]] = defaultdict(lambda: defaultdict(float))
    with ExitStack() as cleanup:
        table = (
            path if isinstance(path, Table) else table_of(Source(path, cleanup), None, _is_known)
        )
        for row in table.rows():
            try:
                if row.problem:
                    raise UserError(row.problem)
                product, monday, amount = _sale(row.fields)
            except UserError as error:
                raise UserError(f"{table.name}, row {row.position}: {error}.") from None
            sales[product][monday] += amount
    if not sales:
        raise UserError(f"{table.name} holds no sales. Give it the columns {', '.join(_COLUMNS)}.")
    return sales


def _sale(fields: dict[str, Any]) -> tuple[str, date, float]:
    values = {normalised_name(name): value for name, value in fields.items()}
    product, when, amount = (
        next((values[name] for name in names if name in values), None)
        for names in _COLUMNS.values()
    )
    product, when = identifier(product), parse_date(when)
    if product is None or when is None or amount is None:
        raise UserError(f"each row needs a {', a '.join(_COLUMNS)}; rename or fill in the columns")
    return product, when.date() - timedelta(when.weekday()), _number(amount)


def _number(value: object) -> float:
    text = str(value).strip()
    try:
        number = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not abs(number) < _LARGEST:
        raise UserError(f"the sales figure {brief(value)} is not a number; write it like 1234.5")
    return number


def _is_known(name: str) -> bool:
    return any(normalised_name(name) in names for names in _COLUMNS.values())
