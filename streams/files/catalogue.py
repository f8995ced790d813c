"""Read a shop's list of products, which gives reviews their product's name, category and parent."""

import re
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.extra import words_in
from ...processors.decoding.values import identifier, label
from ...processors.events import Review
from .formats import table_of
from .source import Source

_COLUMNS = {
    "id": "productid|id|(?:product|variant|item)?sku|asin|(?:product)?handle|(?:variant|item)id"
    "|product|businessid",
    "name": "(?:product|item)?(?:name|title)",
    "category": "(?:product|main|primary)?categor(?:y|ies)(?:name)?|producttype|department",
    "parent": "parent(?:product)?(?:id|sku|asin|handle)?|(?:item)?groupid|variantof",
}


class Product(NamedTuple):
    """One row of a catalogue. A variant has its parent's id in `parent`."""

    product_id: str
    name: str | None
    category: str | None
    parent: str | None


class Catalogue:
    """The products in a --catalogue file, by id."""

    def __init__(self, path: Path) -> None:
        self._products: dict[str, Product] = {}
        with ExitStack() as cleanup:
            source = Source(path, cleanup)
            self.digest = source.digest()
            for row in table_of(source, None, lambda name: bool(_role(name))).rows():
                try:
                    if row.problem:
                        raise BadRecord(row.problem)
                    self._add(row.fields)
                except BadRecord as error:
                    raise UserError(f"{path}, line {row.position}: {error}.") from None
        if not self._products:
            raise UserError(f"{path} lists no products. It needs a column product_id, id or sku.")

    def apply(self, review: Review) -> None:
        """Give a review its product's name and category from the catalogue.

        A variant counts as its parent, and its own id is kept as `extra.variant_id`.
        """
        if not (product := self._products.get(review.product_id or "")):
            return
        line = [product]
        while (parent := line[-1].parent) and (found := self._find(parent)) not in line:
            line.append(found)
        if len(line) > 1:
            review.extra = {**(review.extra or {}), "variant_id": review.product_id}
            review.product_id = line[-1].product_id
        for each in line:
            review.product_name = each.name or review.product_name
            review.category = each.category or review.category

    def _find(self, product_id: str) -> Product:
        return self._products.get(product_id) or Product(product_id, None, None, None)

    def _add(self, fields: dict[str, object]) -> None:
        cells: dict[str | None, list[object]] = {}
        for name, value in fields.items():
            cells.setdefault(_role(name), []).append(value)

        def first(role: str) -> str | None:
            read = label if role == "name" else identifier
            values = (value for value in cells.get(role, []) if not isinstance(value, list))
            return next(filter(None, map(read, values)), None)

        # WooCommerce writes a parent as "id:48", and no parent as 0.
        parent = (first("parent") or "0").removeprefix("id:")
        for product_id in filter(None, map(identifier, cells.get("id", []))):
            product = Product(
                product_id, first("name"), first("category"), None if parent == "0" else parent
            )
            self._products.setdefault(product_id, product)


@lru_cache(1024)
def _role(name: str) -> str | None:
    joined = "".join(words_in(name))
    return next((role for role, names in _COLUMNS.items() if re.fullmatch(names, joined)), None)
