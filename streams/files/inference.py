"""Infer a file's columns and conventions from its first rows, and report what was decided."""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...models.errors import UserError
from ...models.text.detection import usual_language
from ...processors.decoding import BadRecord
from ...processors.decoding.dates import FIRST_IN
from ...processors.decoding.limits import MAX_CATEGORIES, abbreviated
from ...processors.decoding.ratings import STARS
from ...processors.decoding.review import OUTPUT_FIELDS
from ...processors.decoding.values import identifier, is_blank
from . import evidence
from .catalogue import Catalogue
from .columns import (
    Columns,
    Sample,
    choose_columns,
    find_requested,
    flattened,
    listed,
    requested_columns,
    sample_of,
)
from .conventions import Authors, Dates, Ids, Ratings
from .formats.table import Row, Table
from .identity import Occurrences
from .layout import Layout
from .name_words import plain_words, side_of
from .names import field_of, is_last_resort, may_hold_names, ranks
from .not_reviews import check_for
from .options import ReadOptions, RecordOptions
from .questions import (
    OTHER_CATEGORIES,
    AmbiguousFileError,
    Answer,
    Note,
    Question,
    do_without,
    take_column,
)

_SOURCE = re.compile(r"[\w.-]{1,100}")
_TOP_OF_A_SCALE = {"best", "max", "maximum", "range", "scale"}
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 5_000_000
_EXPECTED = {"rating": "rating", "created_at": "date", "product_id": "product"}


class Description(NamedTuple):
    """An account of how a file was understood, for its user to check."""

    columns: list[str]
    """These say which columns were used and which were not. A preview shows a table instead."""
    notes: list[Note]

    def lines(self) -> list[str]:
        """Return the whole account as lines of text."""
        return [*self.columns, *map(str, self.notes)]


def given_layout(options: RecordOptions, source: str | None = None) -> Layout:
    """Build as much of a layout as the options give, and check those options."""
    try:
        category = identifier(options.category)
    except BadRecord as error:
        raise UserError(f"--category {error}. Choose a plainer name.") from None
    if source is not None and not _SOURCE.fullmatch(source):
        raise UserError(
            f"--source {abbreviated(source)} is not a plain name. "
            "Give up to 100 letters, digits, dots, hyphens or underscores, as in --source etsy."
        )
    if options.lowest_rating is not None and options.lowest_rating >= (
        options.rating_scale or STARS
    ):
        raise UserError("--lowest-rating must be below --rating-scale, which is 5 by default.")
    return Layout(
        requested_columns(options.column),
        category,
        Catalogue(options.catalogue) if options.catalogue else None,
        options.rating_scale or STARS,
        options.date_order,
        source,
        options.lowest_rating,
    )


def with_columns(given: Layout, columns: Columns, sample: Sample) -> Layout:
    """Complete a layout with the chosen columns, and the checks that the other columns call for."""
    users = [] if "user_id" in given.columns else columns.get("user_id", [])
    texts = [] if "text" in given.columns else columns.get("text", [])
    return replace(
        given,
        columns=columns,
        found_sides=list(filter(side_of, texts)),
        authors=next((Authors(name, sample[name]) for name in users if may_hold_names(name)), None),
        checks=[(name, check) for name in sample if (check := check_for(name))],
    )


def infer_schema(table: Table, given: Layout, options: ReadOptions) -> tuple[Layout, Description]:
    """Infer a table's layout, and return it with a description for the user."""
    first = first_rows(table)
    if not first:
        return given, Description([], [*table.notes, "The file is empty: it holds no reviews."])
    sample = sample_of([row.fields for row in first])
    # JSON may hold nothing but deletions or ratings, or have its first text further down.
    needs_text = bool(sample) and (table.has_columns or not sample.keys() & {"review_id", "rating"})
    requested = find_requested(given.columns, sample)
    columns = choose_columns(sample, requested, needs_text=needs_text)
    are_our_events = not table.has_columns and not _renamed(columns)
    notes: list[Note] = list(table.notes)
    notes += [] if are_our_events else _move_product_from_title(columns, requested, sample, first)
    notes += _pass_over_rounded_ids(columns, sample)
    layout = with_columns(given, columns, sample)
    if language := _language_of(layout, first):
        layout.language = language
        notes.append(f'Most reviews are in "{language}", so short ones are taken to be as well.')

    top = _stated_top(sample)
    with closing(Occurrences()) as seen:
        if not table.has_columns and not _renamed(layout.columns):
            # Our own events: unless their first rows are unusual, start at once.
            scan = _ColumnScan(layout, None, first, top)
            scale = options.rating_scale or scan.ratings.scale()
            if scale == STARS and not scan.dates.need_an_order:
                return layout, describe(layout, sample, notes)
        id_column = [] if "review_id" in given.columns else layout.columns.get("review_id", [])
        vague = any(is_last_resort(name, "review_id") for name in id_column)
        edits = layout.columns.get("updated_at") and not vague
        own = id_column == ["review_id"] and not table.has_columns
        ids = Ids(seen, vague=vague) if id_column and not (edits or own) else None
        scan = _ColumnScan(layout, ids, table.rows(), top)

    if ids and ids.are_shared():
        notes.append(f'Different reviews share a "{id_column[0]}", so it is not used as their id.')
        layout = replace(layout, columns=layout.columns | {"review_id": []})
    if layout.authors and layout.authors.has_names:
        column = layout.authors.column
        decision = f'Names in "{column}" are not used as user ids, since people share names.'
        as_ids = take_column("take each name as one account", "user_id", column)
        notes.append(Question(decision, [as_ids]))
    if options.rating_scale is None and options.lowest_rating is None:
        layout.scale, layout.lowest = scan.ratings.scale(), scan.ratings.lowest()
    layout.date_order = layout.date_order or scan.dates.order()
    if layout.lowest is not None:
        notes.append(f"Ratings run from {layout.lowest} to {layout.scale}: one to five stars.")
    elif layout.scale != STARS:
        notes.append(f"Ratings are out of {layout.scale}, and become stars in proportion.")
    elif scan.ratings.zeros:
        layout.zero_is_unrated = True
        notes.append(f"A rating of 0 is taken as none ({scan.ratings.zeros:,} rows).")
    if layout.date_order:
        notes.append(f"Dates are {FIRST_IN[layout.date_order]} first.")
    return layout, describe(layout, sample, notes)


def _move_product_from_title(
    columns: Columns, requested: Columns, sample: Sample, rows: list[Row]
) -> list[str]:
    """Take a "title" that many reviews share for the product's name, so that it is not scored."""
    [title] = columns.get("title") or [""]
    is_ours = sample.keys() >= {"review_id", "category", "text"}
    if not title or "title" in requested or is_ours or "review" in title.lower():
        return []
    names = [(columns.get(field) or [""])[0] for field in ("title", "text", "product_id", "rating")]
    cells = (map(flattened(row.fields).get, names) for row in rows)
    reviews = {tuple("" if is_blank(cell) else str(cell) for cell in row) for row in cells}
    if not evidence.titles_name_products([review for review in reviews if review[0]]):
        return []
    columns["title"] = []
    for field in ("product_name", "product_id"):
        columns.setdefault(field, [title])
    return [f'Many reviews share each "{title}", so it is taken for the product\'s name.']


def _pass_over_rounded_ids(columns: Columns, sample: Sample) -> list[str]:
    """Disable the id columns that a spreadsheet has rounded, and return notes that say so.

    If no other column tells the products apart, the user is asked, since all would be lost.
    """
    notes = []
    for name, values in sample.items():
        fields = ranks(name).keys() & {"review_id", "product_id", "user_id"}
        if fields and evidence.are_rounded(values) and [name] not in columns.values():
            example = next(filter(evidence.may_be_rounded, values))
            cause = f'a spreadsheet rounded the ids in "{name}", as in {abbreviated(example)}'
            if "product_id" in fields and "product_id" not in columns:
                raise AmbiguousFileError(
                    f"{cause}, so products cannot be told apart. It is best to export the file "
                    "again, without saving it in a spreadsheet.",
                    do_without("do without products", "product_id"),
                )
            columns.update({field: [] for field in fields if field not in columns})
            notes.append(f"{cause[0].upper()}{cause[1:]}, so they are not used.")
    return notes


def _stated_top(sample: Sample) -> int | None:
    """Return the best possible rating, if a column such as "bestRating" gives it in every row."""
    for name, values in sample.items():
        words = {*plain_words(name)}
        if words & _TOP_OF_A_SCALE and words & {"rating", "ratings", "score", "stars"}:
            tops = {str(value).removesuffix(".0") for value in values}
            if len(tops) == 1 and (top := tops.pop()) in map(str, range(2, 101)):
                return int(top)
    return None


def _language_of(layout: Layout, rows: list[Row]) -> str | None:
    names = [*layout.columns.get("title", []), *layout.columns.get("text", [])]
    cells = (map(flattened(row.fields).get, names) for row in rows)
    return usual_language(["\n".join(c for c in row if isinstance(c, str)) for row in cells])


class _ColumnScan:
    """One pass over rows that tallies their ratings, dates, ids and categories."""

    def __init__(
        self, layout: Layout, ids: Ids | None, rows: Iterable[Row], top: int | None
    ) -> None:
        self.ratings = Ratings("".join(layout.columns.get("rating", [])), top)
        self.dates = Dates()
        categories = set()
        for row in rows:
            try:
                value = layout.renamed(row.fields).get
            except BadRecord:
                continue
            self.ratings.observe(value("rating"))
            self.dates.observe(row.position, value("created_at"))
            self.dates.observe(row.position, value("updated_at"))
            if ids and not is_blank(value("review_id")) and (value("text") or value("title")):
                owner = value("product_id"), value("user_id")
                ids.observe(value("review_id"), owner, (value("title"), value("text")))
            if not layout.category and isinstance(category := value("category"), str | int):
                categories.add(hash(category))
            if len(categories) > MAX_CATEGORIES + 1:
                raise AmbiguousFileError(
                    f"there are more than {MAX_CATEGORIES:,} categories, which is the limit.",
                    *OTHER_CATEGORIES,
                )


def first_rows(table: Table) -> list[Row]:
    """Return the first rows of a table, from which its columns are chosen."""
    rows, size = [], 0
    for row in islice(table.rows(), _SAMPLE_ROWS):
        rows.append(row)
        size += sum([len(value) for value in row.fields.values() if isinstance(value, str)])
        if size > _SAMPLE_CHARACTERS:
            break
    return rows


def _renamed(columns: Columns) -> bool:
    return any(names != [field] for field, names in columns.items())


def describe(layout: Layout, sample: Sample, decisions: list[Note]) -> Description:
    """Describe which columns were used, left or missing, followed by the other decisions.

    Only values in `sample` are quoted, so an empty sample reveals none.
    """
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
                f'"{name}" is not used for {field}: '
                f"its values are like {abbreviated(sample[name][0])}."
            )
    if sample and (missing := {at: what for at, what in _EXPECTED.items() if at not in columns}):
        fields = [f"{field}=" for field in missing]
        answer = Answer("use such a column, if there is one", "column", fields, needs_name=True)
        described.notes.append(Question(f"Not found: {', '.join(missing.values())}.", [answer]))
    described.notes.extend(decisions)
    return described
