"""Looking a file over before reading it, to settle its layout and say what was decided."""

import re
import shlex
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.dates import FIRST_IN
from ...processors.decoding.limits import MAX_CATEGORIES, brief
from ...processors.decoding.ratings import STARS
from ...processors.decoding.values import identifier, is_blank
from .catalogue import Catalogue
from .columns import Columns, Sample, choose_columns, find_wished, sample_of, wishes_in
from .conventions import Authors, Dates, Ids, Ratings
from .formats.table import Row, Table
from .identity import Occurrences
from .layout import Layout
from .names import field_of, is_last_resort, may_hold_names
from .not_reviews import check_for
from .options import ReadOptions

_SOURCE = re.compile(r"[\w.-]{1,100}")
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 5_000_000


def given_layout(options: ReadOptions) -> Layout:
    """As much of a layout as the options give."""
    try:
        category = identifier(options.category)
    except BadRecord as error:
        raise UserError(f"--category {error}. Choose a plainer name.") from None
    if options.source is not None and not _SOURCE.fullmatch(options.source):
        raise UserError(
            f"--source {brief(options.source)} is not a plain name. "
            "Give up to 100 letters, digits, dots, hyphens or underscores, as in --source etsy."
        )
    return Layout(
        wishes_in(options.column),
        category,
        Catalogue(options.catalogue) if options.catalogue else None,
        options.rating_scale or STARS,
        options.date_order,
        options.source,
    )


def with_columns(given: Layout, sample: Sample, *, needs_text: bool) -> Layout:
    columns = choose_columns(sample, find_wished(given.columns, sample), needs_text=needs_text)
    users = [] if "user_id" in given.columns else columns.get("user_id", [])
    return replace(
        given,
        columns=columns,
        authors=next((Authors(name, sample[name]) for name in users if may_hold_names(name)), None),
        checks=[(name, check) for name in sample if (check := check_for(name))],
    )


def survey(table: Table, given: Layout, options: ReadOptions) -> tuple[Layout, list[str]]:
    """The file's layout, and notes on it for the user."""
    first = _first_rows(table)
    sample = sample_of([row.fields for row in first])
    # JSON may hold nothing but deletions or ratings, or have its first text further down.
    needs_text = bool(sample) and (table.has_columns or not sample.keys() & {"review_id", "rating"})
    layout = with_columns(given, sample, needs_text=needs_text)

    with closing(Occurrences()) as seen:
        if not table.has_columns and not _renamed(layout.columns):
            # Our own events: unless their first rows are unusual, start at once.
            findings = _Findings(layout, None, first)
            if findings.ratings.scale() == STARS and not findings.dates.need_an_order:
                return layout, []
        id_column = [] if "review_id" in given.columns else layout.columns.get("review_id", [])
        vague = any(is_last_resort(name, "review_id") for name in id_column)
        edits = layout.columns.get("updated_at") and not vague
        own = id_column == ["review_id"] and not table.has_columns
        ids = Ids(seen, vague=vague) if id_column and not (edits or own) else None
        findings = _Findings(layout, ids, table.rows())

    notes = []
    if ids and ids.are_shared():
        notes.append(f'Different reviews share a "{id_column[0]}", so it is not used as their id.')
        layout = replace(layout, columns=layout.columns | {"review_id": []})
    if layout.authors and layout.authors.has_names:
        flag = shlex.quote(f"user_id={layout.authors.column}")
        notes.append(
            f'Names in "{layout.authors.column}" are not used as user ids, since people share '
            f"names. If each is one account, give --column {flag}."
        )
    layout.scale = options.rating_scale or findings.ratings.scale()
    layout.date_order = layout.date_order or findings.dates.order()
    if layout.scale != STARS:
        notes.append(f"Ratings are out of {layout.scale}, and become stars in proportion.")
    elif findings.ratings.zeros:
        layout.zero_is_unrated = True
        notes.append(f"A rating of 0 is taken as none ({findings.ratings.zeros:,} rows).")
    if layout.date_order:
        notes.append(f"Dates are {FIRST_IN[layout.date_order]} first.")
    return layout, _describe(layout.columns, sample) + notes


class _Findings:
    def __init__(self, layout: Layout, ids: Ids | None, rows: Iterable[Row]) -> None:
        self.ratings = Ratings("".join(layout.columns.get("rating", [])))
        self.dates = Dates()
        categories = set()
        for row in rows:
            try:
                value = layout.renamed(row.fields).get
            except BadRecord:
                continue
            self.ratings.see(value("rating"))
            self.dates.see(row.position, value("created_at"))
            self.dates.see(row.position, value("updated_at"))
            if ids and not is_blank(value("review_id")) and (value("text") or value("title")):
                owner = value("product_id"), value("user_id")
                ids.see(value("review_id"), owner, (value("title"), value("text")))
            if not layout.category and isinstance(category := value("category"), str | int):
                categories.add(hash(category))
            if len(categories) > MAX_CATEGORIES + 1:
                raise UserError(
                    f"there are more than {MAX_CATEGORIES:,} categories, which is the limit. "
                    "Give --category NAME, or --column category=NAME for a broader column."
                )


def _first_rows(table: Table) -> list[Row]:
    rows, size = [], 0
    for row in islice(table.rows(), _SAMPLE_ROWS):
        rows.append(row)
        size += sum([len(value) for value in row.fields.values() if isinstance(value, str)])
        if size > _SAMPLE_CHARACTERS:
            break
    return rows


def _renamed(columns: Columns) -> bool:
    return any(names != [field] for field, names in columns.items())


def _describe(columns: Columns, sample: Sample) -> list[str]:
    notes = []
    if _renamed(columns):
        pairs = (f"{field}={' + '.join(names)}" for field, names in columns.items() if names)
        notes.append(f"Columns: {', '.join(pairs)}.")
    used = {name for names in columns.values() for name in names}
    for name in sample:
        field = field_of(name)
        unused = name not in used and sample[name] and field not in columns
        if unused and field in ("rating", "created_at"):
            notes.append(
                f'"{name}" is not used for {field}: its values are like {brief(sample[name][0])}.'
            )
    return notes
