import csv
import errno
import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from reading_help import as_lines, read

from aspectstream.models.errors import UserError
from aspectstream.processors.events import Mention, Rejected, Review, TaggedReview
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.files.reading import open_reviews
from aspectstream.streams.files.rejects import RejectsFile, erase_user
from aspectstream.streams.files.writing import escape_formula, unescape_formula, write_rows

SHOP = """Spring reviews;;;
Author;Date;Score;Comment
ann;21/03/2025;10;Good
bob_1;04/03/2025;fuor;"=Bad; very
bad"
Cy Dee;05/03/2025;oops;Ask bob_1
eve;06/03/2025;8;Fine
bob_1;07/03/2025;8;Too;wide
"""


def keep_rejects(path, content, folder):
    path.write_text(content)
    with open_reviews(path, ReadOptions()) as file, RejectsFile(folder, file) as rejects:
        for _, row in file.records():
            if isinstance(row, Rejected):
                rejects.add(row)
    return rejects


def test_bad_rows_can_be_mended_and_sent_again(tmp_path):
    rejects = keep_rejects(tmp_path / "shop.csv", SHOP, tmp_path / "rejected")
    reasons = rejects.path.with_suffix(".reasons.txt").read_text().splitlines()
    assert [line.partition(":")[0] for line in reasons] == ["line 4", "line 6", "line 8"]
    assert rejects.advice.endswith("--rating-scale 10 --date-order dmy.")
    assert b"'=Bad" in rejects.path.read_bytes()

    mended = rejects.path.read_bytes().replace(b"fuor", b"4")
    (review,) = read(rejects.path, mended, rating_scale=10, date_order="dmy").reviews
    assert (review.text, review.rating, review.created_at.day) == ("=Bad; very\nbad", 2, 4)

    keep_rejects(tmp_path / "shop.csv", SHOP, tmp_path / "rejected")
    assert rejects.path.read_bytes() == mended
    assert len(list(rejects.path.parent.iterdir())) == 2


def test_a_clean_file_leaves_nothing(tmp_path):
    keep_rejects(tmp_path / "shop.csv", "text\nGood\n", tmp_path / "rejected")
    assert not (tmp_path / "rejected").exists()


def test_erasure_removes_one_user_s_rows_and_reasons(tmp_path):
    folder = tmp_path / "rejected"
    table = keep_rejects(tmp_path / "shop.csv", SHOP, folder).path
    events = as_lines({"user_id": user, "rating": "?"} for user in ("bob_1", "bobby"))
    lines = keep_rejects(tmp_path / "a.jsonl", events + '{"user_id": "bob_1", "te', folder).path
    assert erase_user(folder, "bob_1") == 4
    assert json.loads(lines.read_text())["user_id"] == "bobby"
    assert table.read_text("utf-8-sig").splitlines()[1:] == ["Cy Dee;05/03/2025;oops;Ask bob_1"]
    assert table.with_suffix(".reasons.txt").read_text().count("line") == 1
    assert "oops" in table.with_suffix(".reasons.txt").read_text()
    assert erase_user(folder, "Cy Dee") == 0


OWN = {
    "review_id": "007",
    "category": "kettles",
    "rating": 4.5,
    "title": "-1 star",
    "text": '=HYPERLINK("x"), café\r\nlid',
    "created_at": datetime(2025, 3, 21, tzinfo=UTC),
    "language": "en",
    "extra": {"order": {"id": 7}},
}
TAGGED = TaggedReview(
    **OWN,
    lexicon=None,
    model="en@1",
    polarity="mixed",
    mentions=[
        Mention(
            "text", 23, 26, "lid", None, False, None, None, None, "negative", -0.5, 0.9, (0, 26)
        )
    ],
)


@pytest.mark.parametrize("name", ["a.jsonl", "a.CSV", "a.parquet", "a.csv.gz"])
def test_an_export_can_be_imported_again(tmp_path, name):
    write_rows([TAGGED], TaggedReview, tmp_path / name)
    assert read(tmp_path / name).reviews == [Review(**OWN)]


def test_csv_is_safe_for_a_spreadsheet(tmp_path):
    write_rows([TAGGED], TaggedReview, tmp_path / "a.csv.gz")
    with gzip.open(tmp_path / "a.csv.gz", "rt", encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["\ufeffreview_id"], row["title"], row["text"][:2]) == ("007", "'-1 star", "'=")
    assert json.loads(row["mentions"])[0]["score"] == -0.5


@given(st.text("'=+-@ \t\ra"))
def test_defusing_is_safe_and_loses_nothing(cell):
    assert not escape_formula(cell).lstrip().startswith(tuple("=+-@"))
    assert unescape_formula(escape_formula(cell)) == cell


def test_parquet_keeps_types_even_with_no_rows(tmp_path):
    write_rows([TAGGED], TaggedReview, tmp_path / "one.parquet")
    write_rows([], TaggedReview, tmp_path / "none.parquet")
    one, none = (parquet.read_table(tmp_path / f"{name}.parquet") for name in ("one", "none"))
    assert one.schema == none.schema
    assert one.to_pylist()[0]["mentions"][0]["term"] == "lid"
    assert one.to_pylist()[0]["polarity"] == "mixed"


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_failed_export_leaves_the_earlier_file_alone(tmp_path, name):
    def rows():
        yield TAGGED
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(OSError, match=name):
        write_rows(rows(), TaggedReview, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_unknown_ending_lists_the_known_ones(tmp_path):
    with pytest.raises(UserError, match=r"\.parquet"):
        write_rows([], TaggedReview, tmp_path / "a.xlsx")
