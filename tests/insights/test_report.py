import re
from datetime import UTC, datetime, timedelta
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from ingesting import ask
from openpyxl import load_workbook
from shop import publish, record, review, stream

from aspectstream.processors import times
from aspectstream.processors.encoding import Encoding
from aspectstream.processors.filters import Filter
from aspectstream.processors.queries.report import periods_to_compare, report
from aspectstream.streams.reports import rendered

HOSTILE = '=HYPERLINK("http://x")<script>alert(1)</script>\x07'


def reported(encoding, **wanted):
    return ask(encoding.database, report, Filter.from_keywords(**wanted), encoding, **wanted)


def texts(found):
    """The page, and all the cells of the workbook."""
    book = load_workbook(BytesIO(rendered(found, "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value]
    return rendered(found, "html").decode(), cells


def test_a_report_finds_the_change_the_fix_and_the_products_and_keeps_text_as_text(
    tents, downloaded_encoder
):
    reviews = []
    for month, fabric in ((1, 0.02), (2, 0.4)):
        for product, poles in (("dome", 0.02), (HOSTILE, 0.3)):
            chances = 100, {"-fabric": fabric, "-poles": poles, "-price": 0.3, "+overall": 1}
            about = {"product_id": product, "created_at": datetime(2026, month, 9, tzinfo=UTC)}
            reviews += stream(chances, seed=len(reviews), start=len(reviews), **about)
    for each in reviews:
        each.user_id = each.review_id
        each.rating = 5 - 3 * ("poles" in each.text) - ("fabric" in each.text)
    record(tents, reviews)
    whole, february = (
        reported(Encoding(tents)),
        reported(Encoding(tents), since="2026-02-01", until="2026-03-01"),
    )
    assert whole.periods == february.periods
    for [section], size in ((whole.sections, 400), (february.sections, 200)):
        assert (section.figures.reviews, section.before.reviews) == (size, 200)
        assert [row.aspect for row in section.changes if row.change == "real" and row.aspect] == [
            "fabric"
        ]
        assert [fix.aspect for fix in section.fixes] == ["poles", "fabric"]
        assert [(each.product_id, each.stands_out) for each in section.worst] == [
            (HOSTILE, "poles")
        ]
        assert section.problems
    page, cells = texts(whole)
    assert "Feb 2026, against Jan 2026: complaints about fabric" in page and "<svg" in page
    assert "&lt;script&gt;" in page and not re.search(r"<script|src=|url\(|href=\"[^#]|\x07", page)
    assert any(str(cell.value).startswith("=HYPERLINK") for cell in cells)
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert "xl/charts/chart5.xml" in ZipFile(BytesIO(rendered(whole, "xlsx"))).namelist()


def test_a_report_says_what_it_lacks(no_encoder):
    database = no_encoder.database
    publish(database, category="packs")
    record(database, [review(at, "-poles", aside=f"No. {at}", created_at=None) for at in range(9)])
    record(database, stream((9, {"-poles": 1}), start=50, category="packs", product_id=None))
    record(database, [review(99, "+poles", category="pegs", product_id="peg")])
    for wanted, expected in (
        ({}, "1 more review in other languages or small categories is left out"),
        ({"category": "tents"}, "have no dates"),
        ({"category": "tents"}, "could not be listed"),
        ({"product": "dome"}, "Many complain about the poles"),
        (
            {"category": "packs", "since": "0001-01-01", "until": "9999-12-31"},
            "has no reviews to compare",
        ),
        ({"category": "pegs"}, "too few reviews"),
        ({"stars": 1}, "No reviews were found. Limited to ratings of 1 stars."),
    ):
        page, cells = texts(reported(no_encoder, **wanted))
        assert expected in page and any(expected in str(cell.value) for cell in cells), wanted


@pytest.mark.parametrize(
    ("wanted", "days", "expected"),
    [
        (
            {"since": "2025-04-01", "until": "2025-07-01"},
            range(365),
            "2025-01-01 2025-04-01 2025-07-01",
        ),
        (
            {"since": "2025-03-10", "until": "2025-03-17"},
            range(365),
            "2025-03-03 2025-03-10 2025-03-17",
        ),
        ({"since": "2025-12-22"}, range(365), "2025-12-12 2025-12-22 2026-01-01"),
        ({}, range(365), "2025-07-01 2025-10-01 2026-01-01"),
        ({}, range(0, 365, 4), "2025-01-01 2025-07-01 2026-01-01"),
        ({}, range(10), "2025-01-01 2025-01-06 2025-01-11"),
    ],
)
def test_the_periods_follow_the_filter_or_else_the_reviews(wanted, days, expected):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    dated = np.array([times.to_micros(start + timedelta(day)) for day in days], np.float64)
    before, after = periods_to_compare(Filter(**wanted), dated)
    assert before.until == after.since
    assert " ".join(str(each.date()) for each in (before.since, *after)) == expected
