"""DataFrames go in, and every query's result comes out as one."""

import inspect
import pickle
import shutil
from collections import Counter
from datetime import UTC, datetime
from functools import partial

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

import aspectstream
from aspectstream import UserError
from aspectstream.processors.filters import Filter
from aspectstream.streams.cli import app, exporting, reports
from aspectstream.streams.settings import Settings

QUERIES = {
    "alerts": "review_ids",
    "aspects": "score",
    "categories": "stars",
    "drivers": "worth",
    "highlights": "complains_about",
    "mentions": "sentence",
    "problems": "quotes",
    "products": "product_name",
    "profiles": "weight",
    "recommendations": "because",
    "summary": "text",
    "trends": "week",
    "verdicts": "polarity",
}


@pytest.fixture(scope="module")
def frame(demo_reviews):
    return pd.read_json(demo_reviews, lines=True)


@pytest.fixture(scope="module")
def state(frame, tmp_path_factory, downloaded_encoder):
    folder = tmp_path_factory.mktemp("notebook")
    assert aspectstream.run(frame, state=folder).report.new == len(frame)
    return folder


def awkward():
    return pd.DataFrame(
        {
            "Review ID": [7, 8, 9, 10],
            "SKU": [101, np.nan, 102, 102],
            "Department": pd.Categorical(["kettles", "kettles", None, "kettles"]),
            "Stars": pd.array([5, None, 1, None], "Int64"),
            "Comment": ["Lovely lid.", "The handle broke.", np.nan, None],
            "Date": pd.to_datetime(["2025-03-21 23:30", None, "2025-07-01 00:00", None])
            .as_unit("ns")
            .tz_localize("America/New_York"),
        }
    )


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_run_reads_a_frames_own_types_and_counts_it_once(tmp_path, convert):
    report = aspectstream.run(convert(awkward()), state=tmp_path).report
    assert (report.new, report.rejected) == (3, 1)
    stored = {each.review_id: each for each in aspectstream.reviews(tmp_path)}
    assert {at: (r.product_id, r.category, r.rating) for at, r in stored.items()} == {
        "7": ("101", "kettles", 5),
        "8": (None, "kettles", None),
        "9": ("102", "general", 1),
    }
    assert stored["7"].created_at == datetime(2025, 3, 22, 3, 30, tzinfo=UTC)
    assert stored["8"].created_at is None

    edit = {"review_id": [7], "sku": [101], "text": ["Awful lid."]}
    assert aspectstream.run(pl.DataFrame(edit), state=tmp_path).report.edited == 1
    again = aspectstream.run(convert(awkward()), state=tmp_path).report
    assert (again.new, again.edited, again.unchanged, again.stale) == (0, 0, 2, 1)


def test_rows_with_no_ids_get_the_ids_that_their_file_would(tmp_path):
    frame = awkward().drop(columns="Review ID")
    frame.to_parquet(tmp_path / "a.parquet")
    assert aspectstream.run(frame, state=tmp_path).report.new == 3
    assert aspectstream.run(frame[::-1], tmp_path / "a.parquet", state=tmp_path).report.new == 0


def test_tag_keeps_blank_rows_in_place_and_gives_flat_mentions():
    tagged = aspectstream.tag(awkward()[::-1], category="pots")
    assert list(pl.DataFrame(tagged)["review_id"]) == ["10", "9", "8", "7"]
    flat = pd.DataFrame(tagged.mentions)[["review_id", "category", "term", "polarity", "sentence"]]
    assert flat.to_numpy().tolist() == [
        ["8", "pots", "handle", "negative", "The handle broke."],
        ["7", "pots", "lid", "positive", "Lovely lid."],
    ]
    assert [len(each.mentions) for each in aspectstream.tag(awkward()["Comment"])] == [1, 1, 0, 0]
    named = aspectstream.tag([{"a": "Lovely lid.", "b": "Bad zip."}], column={"text": "b"})
    assert [each.term for each in named.mentions] == ["zip"]


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_becomes_the_same_table_in_every_way(state, name):
    rows, column = getattr(aspectstream, name)(state), QUERIES[name]
    expected = [getattr(row, column) for row in rows]
    assert expected
    assert list(pd.DataFrame(rows)[column]) == expected
    by_constructor, by_method = pl.DataFrame(rows), rows.to_polars()
    assert by_method[column].to_list() == expected
    assert by_constructor[column].cast(by_method.schema[column]).to_list() == expected
    for each, kind in by_constructor.schema.items():
        assert kind.base_type() == by_method.schema[each].base_type(), each
    assert list(rows.to_pandas()) == by_method.columns == list(msgspec.to_builtins(rows)[0])
    assert pickle.loads(pickle.dumps(rows)).to_polars().equals(by_method)


def test_a_table_keeps_claims_and_evidence_though_the_first_rows_have_none(state):
    summaries, alerts = aspectstream.summary(state), aspectstream.alerts(state)
    last = max(summaries, key=lambda each: len(each.claims))
    summaries[:] = [msgspec.structs.replace(last, claims=[])] * 150 + [last]
    for library in (pd, pl):
        claims = list(list(library.DataFrame(summaries)["claims"])[-1])
        assert claims[0]["review_ids"] == last.claims[0].review_ids
        quotes = next(iter(library.DataFrame(alerts)["evidence"]))
        assert quotes[0]["sentence"] == alerts[0].evidence[0].sentence


def test_reviews_become_a_table_though_the_first_have_nulls(state, frame):
    assert pl.DataFrame(aspectstream.reviews(state)).height == len(frame)
    table = pd.DataFrame(aspectstream.reviews(state))
    assert sorted(table["review_id"]) == sorted(frame["review_id"])
    late = aspectstream.tag([{"rating": 3}] * 150 + [{"text": "Bad zip.", "region": "CA"}])
    assert pl.DataFrame(late)["region"][-1] == late.to_polars()["region"][-1] == "CA"


def test_slices_and_streams_are_tables_too_and_weeks_are_times(state, frame):
    assert aspectstream.aspects(state)[:3].to_polars().height == 3
    assert aspectstream.reviews(state).to_pandas()["mentions"].map(len).sum() > len(frame)
    assert set(pd.DataFrame(aspectstream.trends(state))["week"].dt.day_name()) == {"Monday"}


def test_stored_reviews_can_be_run_again_as_a_frame(tmp_path):
    aspectstream.run(awkward(), state=tmp_path)
    for table in (
        pd.DataFrame(aspectstream.reviews(tmp_path)),
        aspectstream.reviews(tmp_path).to_polars(),
    ):
        aspectstream.run(table, state=tmp_path)
        assert [each.extra for each in aspectstream.reviews(tmp_path)] == [None] * 3


def test_an_empty_result_keeps_its_columns(state):
    empty = aspectstream.mentions(state, since="2099-01-01")
    assert empty == []
    assert empty.to_polars().schema["created_at"] == pl.Datetime("us", "UTC")
    assert empty.to_pandas()["score"].dtype == float


def test_mentions_and_verdicts_agree_with_the_reviews_and_the_totals(state, tmp_path):
    reviews, rows = list(aspectstream.reviews(state)), aspectstream.mentions(state)
    assert [(m.review_id, m.term, m.aspect, m.sentence) for m in rows] == [
        (r.review_id, m.term, m.aspect, r.sentence_of(m)) for r in reviews for m in r.mentions
    ]
    exporting.mentions(Settings(state), Filter(), tmp_path / "mentions.parquet")
    assert pl.read_parquet(tmp_path / "mentions.parquet").equals(rows.to_polars())
    counted = Counter((v.product_id, v.aspect, v.polarity) for v in aspectstream.verdicts(state))
    assert counted == {
        (row.product_id, row.aspect, side): getattr(row, side)
        for row in aspectstream.aspects(state)
        for side in ("positive", "neutral", "negative")
        if getattr(row, side)
    }


def test_every_query_answers_on_postgresql_as_on_sqlite(state, postgres_url, tmp_path):
    """A copy is migrated, so that each engine starts from the same rows."""
    copy = shutil.copytree(state, tmp_path / "copy")
    app(["migrate", "--state", str(copy), "--database", postgres_url], standalone_mode=False)
    questions = [
        *(getattr(aspectstream, name) for name in QUERIES),
        aspectstream.strengths,
        partial(aspectstream.search, "it stopped charging"),
        partial(aspectstream.aspects, by="month"),
        partial(aspectstream.aspects, by="region"),
        partial(aspectstream.compare, "stars", "1-3", "4-5", category="headphones", problems=True),
        partial(aspectstream.compare, "quarter", "2026Q2", "2026Q3", category="headphones"),
        lambda **given: aspectstream.report(tmp_path / "r.html", **given).read_text("utf-8"),
    ]
    for wanted in ({}, {"since": "2026-02-01", "where": {"region": ["CA", "NY", "TX"]}}):
        for ask in questions:
            expected = list(ask(state=copy, **wanted))
            assert list(ask(database=postgres_url, **wanted)) == expected != [], (ask, wanted)


def test_a_notebook_shows_reviewers_words_as_text():
    shown = aspectstream.tag(["<script>alert(1)</script> Nice lid."] * 30)._repr_html_()
    assert "<script>" not in shown
    assert "&lt;script&gt;" in shown
    assert (shown.count("<tr>"), "30 rows" in shown) == (21, True)


def test_an_earlier_lexicon_may_be_a_path(frame, tmp_path, downloaded_encoder):
    path = tmp_path / "lexicon.json"
    path.write_text('{"category": "audio", "language": "en", "aspects": [{"name": "stamina"}]}')
    built = aspectstream.build_lexicon(frame[frame["category"] == "headphones"], previous=path)
    assert "stamina" in [aspect.name for aspect in built.aspects]


@pytest.mark.parametrize("name", sorted(set(aspectstream.__all__) - {"UserError"}))
def test_an_unknown_keyword_is_refused_with_the_known_ones(name):
    function = getattr(aspectstream, name)
    with pytest.raises(UserError, match=rf"{name}\(\) has no keyword 'colour'") as refusal:
        function(colour="red")
    assert list(inspect.signature(function).parameters)[-1] in str(refusal.value)


def test_other_mistakes_name_their_cause(frame, tmp_path):
    with pytest.raises(UserError, match="Did you mean 'product'"):
        aspectstream.aspects(products=["p1"])
    with pytest.raises(UserError, match="state is a DataFrame"):
        aspectstream.aspects(frame)
    with pytest.raises(UserError, match="A LazyFrame cannot be read"):
        aspectstream.run(pl.LazyFrame({"text": ["Good"]}), state=tmp_path)
    with pytest.raises(UserError, match="state=FOLDER"):
        aspectstream.run(frame, tmp_path)
    with pytest.raises(UserError, match="'SKU' have lost digits"):
        aspectstream.tag(awkward().assign(SKU=[12345678901234567, None, 1, 2]))
    with pytest.raises(UserError, match="two columns named 'text'"):
        aspectstream.tag(frame[["text", "text"]])


def test_comparisons_and_reports_are_what_the_commands_give(state, tmp_path):
    rows = aspectstream.compare("stars", (1, 2), 5.0, state, category="headphones", problems=True)
    assert set(pd.DataFrame(rows)["kind"]) == {"aspect", "problem"}
    wanted, file = Filter(category="headphones"), tmp_path / "rows.parquet"
    reports.compare("1-2", "5", "stars", Settings(state), wanted, problems=True, output=file)
    assert pl.read_parquet(file).equals(rows.to_polars())
    exporting.aspects(Settings(state), Filter(), "month", file)
    assert pl.read_parquet(file).equals(aspectstream.aspects(state, by="month").to_polars())
    reports.summary(Settings(state), Filter(), ["tavrin-pulse-anc"], file)
    assert pl.read_parquet(file).equals(
        aspectstream.summary(state, product="tavrin-pulse-anc").to_polars()
    )
    page = aspectstream.report(tmp_path / "r.html", state, category="headphones").read_text("utf-8")
    assert "What to fix first" in page
    with pytest.raises(UserError, match=r"end it in \.html or \.xlsx"):
        aspectstream.report(tmp_path / "r.pdf", state)
