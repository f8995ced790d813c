"""Invented reviews, model-written: a small file for each way in which real exports were misread."""

import csv
import io
import json
from pathlib import Path

import msgspec
import pytest
from reading_help import read

from aspectstream.streams.runtime.stateless import FixedTagging

FILES = Path(__file__).with_name("misread")
EXPECTED = json.loads((FILES / "expected.json").read_bytes())


@pytest.fixture(scope="module")
def tagging():
    return FixedTagging()


def tagged(tagging, path, name, content=None):
    found = read(path, content, column=EXPECTED[name].get("options", [])[1::2])
    return [json.loads(msgspec.json.encode(review)) for review in tagging.tag(found.reviews)]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_right_values(tagging, name):
    reviews = tagged(tagging, FILES / name, name)
    for review, expected in zip(reviews, map(dict, EXPECTED[name]["reviews"]), strict=True):
        terms = [mention["term"] for mention in review["mentions"] if not mention["implicit"]]
        polarities = {mention["term"]: mention["polarity"] for mention in review["mentions"]}
        assert all(part in review["text"] for part in expected.pop("text_contains", []))
        assert review.keys() >= set(expected.pop("has", []))
        assert review["language"] != expected.pop("not_language", None)
        assert not set(terms) & set(expected.pop("no_terms", []))
        assert terms == expected.pop("terms", terms)
        for term, polarity in expected.pop("mentions", {}).items():
            assert [p for found, p in polarities.items() if term in found] == [polarity]
        assert {field: review.get(field) for field in expected} == expected


def saved_again(name):
    """The file's text as other programs would write it."""
    text = (FILES / name).read_text("utf-8")
    yield text
    if name.endswith(".csv"):
        for delimiter in ";\t|":
            again = io.StringIO()
            csv.writer(again, delimiter=delimiter).writerows(csv.reader(io.StringIO(text)))
            yield again.getvalue()
    elif name.endswith(".json"):
        yield json.dumps(json.loads(text))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_reads_alike_however_it_is_saved(tmp_path, name):
    columns = EXPECTED[name].get("options", [])[1::2]
    expected = read(FILES / name, column=columns).reviews
    assert len(expected) == len(EXPECTED[name]["reviews"]) > 0
    code_page = {"korean": "cp949", "japanese": "cp932", "declared": "gbk"}.get(
        name.partition("-")[0], "utf-8" if name.startswith("foreign") else "cp1252"
    )
    for text in saved_again(name):
        for encoding in ("utf-8-sig", "utf-16", code_page):
            found = read(tmp_path / "saved", text.encode(encoding), column=columns)
            assert found.reviews == expected, (encoding, text)
