import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reading_help import TEXTS, as_csv, read

import aspectstream
from aspectstream.models.errors import UserError
from aspectstream.streams.files.frames import FrameTable, is_frame, read_table
from aspectstream.streams.files.options import ReadOptions

COLUMNS = {
    "Review ID": [7, 8, 9],
    "Review Text": TEXTS,
    "Score (out of 10)": [9, None, 4],
    "Date": [datetime(2025, 3, 21), None, datetime(2025, 3, 4)],
    "Author": ["John", None, "ann@example.com"],
    "Colour": ["red", None, "blue"],
}
FRAMES = {
    "pandas": pd.DataFrame,
    "pandas with NA": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas with an index": lambda columns: pd.DataFrame(columns).set_index("Review ID"),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


def reviews(records, **options):
    table = FrameTable.of(records) if is_frame(records) else FrameTable(lambda: records)
    return list(read_table(table, ReadOptions(**options)))


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_is_read_as_its_file_is(tmp_path, kind):
    frame = FRAMES[kind](COLUMNS)
    assert is_frame(frame)
    assert reviews(frame) == read(tmp_path / "a.csv", as_csv(COLUMNS)).reviews


@pytest.mark.parametrize("kind", FRAMES)
def test_tag_takes_a_frames_rows_and_not_its_column_names(kind):
    frame = FRAMES[kind](COLUMNS)
    tagged = aspectstream.tag(frame)
    assert [(each.review_id, each.text) for each in tagged] == list(zip("789", TEXTS, strict=True))
    assert any(each.mentions for each in tagged)


@pytest.mark.parametrize("series", [pd.Series, pl.Series, np.array])
def test_tag_takes_a_column_of_texts(series):
    assert [each.text for each in aspectstream.tag(series(TEXTS))] == TEXTS


def test_other_things_are_not_frames():
    others = ["Good", ["Good"], COLUMNS, pd.Series(TEXTS), pl.Series(TEXTS), np.array(TEXTS)]
    assert not any(map(is_frame, others))


def test_the_values_of_pandas_and_numpy():
    moment = "2025-03-21T00:00:00.000000001"
    first, second, third = reviews(
        [
            {"text": "Good", "rating": np.int64(4), "date": pd.Timestamp(moment), 3: np.arange(2)},
            {"text": np.nan, "rating": np.float32(2.5), "date": np.datetime64(moment), 3: pd.NA},
            {"text": np.str_("Bad"), "rating": pd.NA, "date": pd.NaT, "deleted": np.False_},
        ]
    )
    assert first.created_at == second.created_at == datetime(2025, 3, 21, tzinfo=UTC)
    assert (first.rating, first.extra) == (4, {"3": [0, 1]})
    assert (second.text, second.rating, second.extra) == (None, 2.5, None)
    assert (third.text, third.rating, third.created_at) == ("Bad", None, None)


def test_a_row_with_no_id_takes_its_number():
    frame = pd.DataFrame({"id": ["x", None, 9], "words": TEXTS})
    found = reviews(frame, column=["text=words"])
    assert [review.review_id for review in found] == ["x", "2", "9"]
    assert reviews([]) == []


def test_what_cannot_be_read_is_explained():
    with pytest.raises(UserError, match="Row 2: rating 'eleven'"):
        reviews([{"text": "Good", "rating": 5}, {"text": "Bad", "rating": "eleven"}])
    with pytest.raises(UserError, match="The columns are: rating, size"):
        reviews([{"rating": 5, "size": 2}])


def test_no_library_of_frames_is_imported():
    code = "import sys, aspectstream.streams.files.frames; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "polars", "pyarrow"} & set(loaded)
