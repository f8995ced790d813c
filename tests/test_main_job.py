"""`run`, `tag`, `export` and the Python functions, as a user meets them."""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

import aspectstream
from aspectstream.streams.runtime.pipeline import Pipeline

BAGS = {"category": "bags", "aspects": [{"name": "zip"}, {"name": "strap", "terms": ["handle"]}]}


def review(review_id, text, **more):
    return {"review_id": review_id, "product_id": "p", "category": "bags", "text": text} | more


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def file(tmp_path):
    def write(name, *rows):
        (tmp_path / name).write_text(lines(*rows))
        return tmp_path / name

    return write


def counts(rows):
    return {row["aspect"]: (row["positive"], row["negative"]) for row in rows}


def test_run_learns_aspects_and_a_second_run_changes_nothing(
    command, demo_reviews, downloaded_encoder
):
    first = command("run", demo_reviews)
    assert "500 new" in first.stderr
    assert all(word in first.stdout for word in ("headphones", "battery", "sound", "taste", "█"))
    asked = (("export", "reviews"), ("export", "aspects"), ("lexicon", "list"))
    before = [command(*words).rows for words in asked]
    mentions = [mention for row in before[0] for mention in row["mentions"]]
    assert sum(bool(mention["aspect"]) for mention in mentions) > 0.75 * len(mentions) > 750

    second = command("run", demo_reviews)
    assert "500 already stored" in second.stderr
    assert second.stdout == first.stdout
    assert [command(*words).rows for words in asked] == before


def test_too_few_reviews_still_report_terms(command, file):
    summary = command("run", file("few.jsonl", review("1", "The zip is terrible."))).stdout
    assert "Too few reviews" in summary
    assert "The zip is terrible." in summary


def test_edits_deletions_and_repeats_count_once(command, file):
    command("lexicon", "publish", file("bags.json", BAGS))
    old = file("old.jsonl", review("1", "Great zip."), review("2", "Great handles."))
    new = file("new.jsonl", review("1", "Terrible zip."), {"review_id": "2", "deleted": True})
    assert "2 new, 1 edited, 1 deleted" in command("run", old, new).stderr
    assert counts(command("export", "aspects").rows) == {"zip": (0, 1)}

    later = file("later.jsonl", review("2", "Great handles."), review("3", "Great zip."))
    report = "2 new, 1 stale (a later version is stored), 1 deleted earlier"
    assert report in command("run", old, later).stderr
    assert counts(command("export", "aspects").rows) == {"zip": (1, 1), "strap": (1, 0)}


def test_reviews_with_no_ids_stay_apart_and_are_imported_once(tmp_path):
    with (tmp_path / "shop.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("text", "rating"), ("Good", 5), ("Good", 5), ("Bad", 1)])
    (tmp_path / "again.csv.gz").write_bytes(gzip.compress((tmp_path / "shop.csv").read_bytes()))
    for name in ("shop.csv", "again.csv.gz"):
        aspectstream.run(tmp_path / name, state=tmp_path / "state")
    stored = aspectstream.reviews(tmp_path / "state")
    assert sorted(each.text for each in stored) == ["Bad", "Good", "Good"]


def test_an_interrupted_run_is_finished_by_running_it_again(command, file, tmp_path, monkeypatch):
    command("lexicon", "publish", file("bags.json", BAGS), "--state", "state")
    many = file("many.jsonl", *(review(str(number), "Great zip.") for number in range(3500)))
    ingest_history = Pipeline.ingest_history

    def interrupted(self, batches):
        yield next(ingest_history(self, batches))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Pipeline, "ingest_history", interrupted)
        aspectstream.run(many, state=tmp_path / "state")
    report = aspectstream.run(many, state=tmp_path / "state").report
    assert 0 < report.new < 3500 == report.new + report.unchanged
    assert [row.positive for row in aspectstream.aspects(tmp_path / "state")] == [3500]


def test_reviews_are_kept_when_no_lexicon_can_be_learnt(command, demo_reviews):
    failed = command("run", demo_reviews, "--vectors", "missing.txt", status=2)
    assert "missing.txt" in failed.stderr
    assert len(command("export", "reviews").rows) == 500


def test_a_bad_row_is_shown_and_kept_and_stops_nothing(command, file, tmp_path):
    rows = review("1", "Great zip."), review("2", "Fine.", rating="many"), review("3", "Bad zip.")
    done = command("run", file("mixed.jsonl", *rows))
    assert "line 2" in done.stderr and "2 new, 1 rejected" in done.stderr
    [kept] = (tmp_path / ".aspectstream" / "rejected").glob("*.jsonl")
    assert json.loads(kept.read_text()) == rows[1]


def test_a_review_cannot_drive_the_terminal(command, file):
    sent = review("1", "The zip is terrible \x1b[2J [red]and[/red] &#27;[0m ugly.")
    summary = command("run", file("one.jsonl", sent)).stdout
    assert "[red]and[/red]" in summary and "\x1b" not in summary


def test_tag_keeps_order_and_applies_a_lexicon_to_any_category(command, file):
    sent = [{"title": "Awful handles", "text": f"Number {n}. Great zip."} for n in range(2500)]
    tagged = command("tag", file("in.jsonl", *sent), "--lexicon", file("bags.json", BAGS)).rows
    assert [row["text"] for row in tagged] == [row["text"] for row in sent]
    assert tagged[0]["lexicon"] == "bags/en@1" and tagged[0]["polarity"] == "mixed"
    found = {(each["field"], each["aspect"], each["polarity"]) for each in tagged[0]["mentions"]}
    assert found >= {("title", "strap", "negative"), ("text", "zip", "positive")}


def test_tag_scores_given_spans_in_their_order(command):
    spans = [{"start": 20, "end": 25}, {"start": 6, "end": 9}]
    [row] = command("tag", stdin=lines({"text": "Great zip but awful strap", "spans": spans})).rows
    found = [(each["term"], each["polarity"], each["aspect"]) for each in row["mentions"]]
    assert found == [("strap", "negative", None), ("zip", "positive", None)]


def test_tag_answers_a_pipe_that_stays_open():
    words = [Path(sys.executable).with_name("aspectstream"), "tag"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as tag:
        for text in ("Great zip.", "Awful strap."):
            tag.stdin.write(lines({"text": text}).encode())
            assert json.loads(tag.stdout.readline())["text"] == text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "absent.csv"], "absent.csv"),
        (["run", "--colour", "x"], "--colour"),
        (["tag", "--lexicon", "."], "directory"),
        (["export", "aspects", "--state", "typo"], "typo"),
        (["lexicon", "build", "x", "--method", "magic"], "adm-lda"),
        (["rnu"], "Did you mean 'run'?"),
        (["highlights", "--top", "0"], "1<=x<=50"),
        (["serve", "--retrain-hours", "nan"], "not a number"),
    ],
)
def test_a_mistake_ends_in_one_line(command, words, cause):
    [line] = command(*words, status=2).stderr.splitlines()
    assert cause in line


def test_settings_come_from_variables_too(command, file, tmp_path):
    command("run", file("one.jsonl", review("1", "Great zip.")), ASPECTSTREAM_STATE="elsewhere")
    assert len(list(aspectstream.reviews(tmp_path / "elsewhere"))) == 1


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "import aspectstream.streams.cli",
            {"numpy", "onnxruntime", "rich", "fastapi", "redis", "sqlalchemy"},
        ),
        (
            "import aspectstream; aspectstream.tag('Great zip.')",
            {"numba", "scipy", "river", "torch", "sqlalchemy"},
        ),
    ],
)
def test_quick_paths_load_nothing_heavy(code, unwanted):
    listing = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(listing, text=True).split())


def test_two_files_that_number_their_own_rows_do_not_overwrite_each_other(command, tmp_path):
    (tmp_path / "may.csv").write_text("id,review\n1,Great zip here\n2,Awful strap here\n")
    (tmp_path / "june.csv").write_text("id,review\n1,Lovely colour here\n2,Poor lining here\n")
    assert "--source NAME" in command("run", "may.csv", "june.csv", status=2).stderr
    command("run", "may.csv")
    command("run", "june.csv", status=2)
    assert "2 new" in command("run", "june.csv", "--source", "june").stderr
    assert len(command("export", "reviews").rows) == 4


def test_a_file_read_another_way_replaces_its_rows_or_is_refused(command, tmp_path):
    (tmp_path / "ids.csv").write_text("review_id,text\na,Great zip\n")
    for category in ("bags", "coats", "bags"):
        command("run", "ids.csv", "--category", category)
        assert [row["category"] for row in command("export", "reviews").rows] == [category]

    (tmp_path / "none.csv").write_text("text,thing\nAwful strap,p1\n")
    command("run", "none.csv")
    again = command("run", "none.csv", "--column", "product_id=thing", status=2)
    assert "count twice" in again.stderr
