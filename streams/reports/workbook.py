"""Render a report as an Excel workbook: an overview, and a table with a chart for each part."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from math import ceil
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from ...models.quoting import printable, width_of
from ...processors.queries.report import Report, Section
from . import wording

_COUNT, _SHARE, _POINTS, _STARS = "#,##0", "0.0%", "+0.0%;-0.0%;0.0%", "0.00"
_GREY, _BLUE, _GREEN, _RED = "#b4bbc8", "#4553d6", "#17a58a", "#ec6443"
_LINE_HEIGHT, _ROWS_CHARTED = 15, 15
Row = Sequence[str | float | None]
_RowsOf = Callable[[Section], Iterator[Row]]


class _Column(NamedTuple):
    heading: str
    number_format: str | None = None
    """This is None for a column of text."""
    width: int = 13


class _Chart(NamedTuple):
    """A chart of a table's first category, whose labels are in the column after the category's."""

    title: str
    series: dict[str, str]
    """This maps the heading of each column to plot to its colour."""
    kind: str = "bar"


def workbook(report: Report) -> bytes:
    """Return the bytes of the report's .xlsx file."""
    file = BytesIO()
    # Every text is written by `write_string`, so none becomes a formula, a link or a number.
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": wording.title(report)})
        _overview(book, report)
        for name, columns, rows_of, chart in _tables(report):
            parts = [(each, rows) for each in report.sections if (rows := list(rows_of(each)))]
            if parts:
                _sheet(book, name, columns, parts, chart)
    return file.getvalue()


def _tables(report: Report) -> Iterator[tuple[str, list[_Column], _RowsOf, _Chart]]:
    """Yield each sheet's name and columns, the function that gives its rows, and its chart."""
    topic, reviews = _Column("Topic", None, 22), _Column("Reviews", _COUNT)
    complain, stars = _Column("Reviews that complain", _COUNT), _Column("Average stars", _STARS)
    share = _Column("Share of reviews", _SHARE)
    has_worth = any(fix.driver for each in report.sections[:1] for fix in each.fixes)
    gain = _Column("Stars to gain", "0.000")
    columns = [topic, complain, share, gain, _Column("For example", None, 60)]
    plotted = gain if has_worth else complain
    yield "Fix first", columns, _fixes, _Chart(plotted.heading, {plotted.heading: _RED})
    if report.periods:
        before, after = (_Column(wording.period(each), _SHARE) for each in report.periods)
        figures = "Change", "At least", "At most", "Change in the same products"
        columns = [_Column("Complaints about", None, 36), before, after]
        columns += [*(_Column(each, _POINTS) for each in figures), _Column("Finding", None, 28)]
        series = {before.heading: _GREY, after.heading: _BLUE}
        yield "What changed", columns, _changes, _Chart("Share of reviews that complain", series)
    columns = [_Column("Problem", None, 36), reviews, share, _Column("Stars lost", _STARS)]
    columns += [
        _Column("Mostly about", None, 22),
        *(_Column(f"Quote {n}", None, 45) for n in (1, 2)),
    ]
    yield "Problems", columns, _problems, _Chart("Reviews", {"Reviews": _RED})
    columns = [_Column("Product", None, 44), _Column("Among the"), reviews, stars]
    columns += [
        _Column("Share of opinions that praise", _SHARE),
        _Column("Stands out for", None, 22),
    ]
    has_stars = any(each.figures.stars for each in report.sections[:1])
    measure = columns[3 if has_stars else 4].heading
    yield "Products", columns, _products, _Chart(measure, {measure: _BLUE})
    columns = [topic, _Column("Reviews that praise", _COUNT), complain]
    series = {columns[1].heading: _GREEN, complain.heading: _RED}
    yield "Topics", columns, _topics, _Chart("Praise and complaints", series)
    columns = [_Column("Period"), reviews, stars, complain]
    measure = (stars if has_stars else complain).heading
    yield "Over time", columns, _history, _Chart(measure, {measure: _BLUE}, "line")


def _fixes(section: Section) -> Iterator[Row]:
    for aspect, complaints, driver, example in section.fixes:
        worth = driver.worth if driver else None
        yield aspect, complaints, complaints / section.figures.reviews, worth, example


def _changes(section: Section) -> Iterator[Row]:
    for row in section.changes:
        if row.aspect or row.change != "none":
            rates = row.a_rate, row.b_rate, row.difference, row.low, row.high
            yield row.subject, *rates, row.adjusted_difference, wording.finding(row)


def _problems(section: Section) -> Iterator[Row]:
    for row, product in section.problems:
        yield row.name, row.reviews, row.share, row.stars_lost, product, *row.quotes[:2]


def _products(section: Section) -> Iterator[Row]:
    for rank, products in (("best", section.best), ("worst", section.worst[::-1])):
        for each in products:
            name = f"{each.name} ({each.product_id})" if each.name else each.product_id
            yield name, rank, each.reviews, each.stars, each.praise, each.stands_out


def _topics(section: Section) -> Iterator[Row]:
    return ((name, each.positive, each.negative) for name, each in section.aspects.items())


def _history(section: Section) -> Iterator[Row]:
    return ((label, *figures) for label, figures in section.history if section.history[1:])


def _overview(book: Any, report: Report) -> None:
    sheet = book.add_worksheet("Overview")
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    label = book.add_format({"bold": True, "valign": "top"})
    heading = book.add_format({"bold": True, "font_size": 14})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, 16)
    sheet.set_column(1, 1, 100)
    lines: list[tuple[str, str | None]] = [(wording.title(report), None)]
    lines += [("Covers", wording.scope(report)), ("", "")]
    for section in report.sections:
        figures = wording.count(section.figures.reviews, "review")
        if section.figures.stars:
            figures += f", with {section.figures.stars:.2f} stars out of 5 on average"
        lines += [(wording.capitalised(wording.heading(section)), None), ("Reviews", f"{figures}.")]
        lines += [*wording.in_brief(report, section), ("", "")]
    lines += [("How to read this report", None), *(("", each) for each in wording.HOW_TO_READ)]
    lines.append(("", " ".join(wording.small_print(report))))
    for row, (name, text) in enumerate(lines):
        sheet.write_string(row, 0, printable(name), heading if text is None else label)
        if text:
            sheet.write_string(row, 1, printable(text), wrapped)
            sheet.set_row(row, _LINE_HEIGHT * _lines(text, 100))


def _sheet(
    book: Any,
    name: str,
    columns: list[_Column],
    parts: list[tuple[Section, list[Row]]],
    chart: _Chart,
) -> None:
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    columns = [_Column("Category", None, 18), *columns]
    rows = [(wording.heading(section), *row) for section, own in parts for row in own]
    top = {"bold": True, "text_wrap": True, "bg_color": "#f3f4f9", "bottom": 1, "valign": "top"}
    styles = []
    for at, column in enumerate(columns):
        side = {"align": "right"} if column.number_format else {"align": "left", "indent": 1}
        look = {"num_format": column.number_format} if column.number_format else {"text_wrap": True}
        styles.append(book.add_format({"valign": "top", **side, **look}))
        sheet.set_column(at, at, column.width)
        sheet.write_string(0, at, column.heading, book.add_format(top | side))
    sheet.set_row(0, 3 * _LINE_HEIGHT)
    for number, row in enumerate(rows, 1):
        lines = 1
        for at, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(number, at, printable(value), styles[at])
                lines = max(lines, _lines(value, columns[at].width))
            elif value is not None:
                sheet.write_number(number, at, value, styles[at])
        sheet.set_row(number, _LINE_HEIGHT * lines)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    section, own = parts[0]
    drawn = _drawn(book, name, columns, len(own), chart)
    # A title that reads as a sheet's name and a cell, around a "!", would be taken for a formula.
    title = f"{chart.title}: {wording.heading(section)}".replace("!", "")
    drawn.set_title({"name": title, "name_font": {"size": 12}})
    # A long table would push its chart out of sight, so that goes beside it.
    sheet.insert_chart(*((len(rows) + 2, 0) if len(rows) <= 10 else (1, len(columns) + 1)), drawn)


def _drawn(book: Any, sheet: str, columns: list[_Column], rows: int, chart: _Chart) -> Any:
    drawn, is_line = book.add_chart({"type": chart.kind}), chart.kind == "line"
    last = rows if is_line else min(rows, _ROWS_CHARTED)
    headings = [column.heading for column in columns]
    for heading, colour in chart.series.items():
        at = headings.index(heading)
        look = {"line": {"color": colour}} if is_line else {"fill": {"color": colour}, "gap": 50}
        cells = {"categories": [sheet, 1, 1, last, 1], "values": [sheet, 1, at, last, at]}
        drawn.add_series({"name": [sheet, 0, at], **cells, **look})
    values = {"major_gridlines": {"visible": True, "line": {"color": "#e0e3e9"}}}
    if is_line:
        drawn.set_y_axis(values)
    else:
        drawn.set_y_axis({"reverse": True})
        drawn.set_x_axis({**values, "min": 0})
    drawn.set_legend({"position": "bottom"} if len(chart.series) > 1 else {"none": True})
    drawn.set_size({"width": 680, "height": 320 if is_line else 140 + 26 * last})
    return drawn


def _lines(text: str, width: int) -> int:
    """Estimate how many lines a text wraps to, since not every spreadsheet fits a row by itself."""
    return max(ceil(1.1 * width_of(text) / width), 1)
