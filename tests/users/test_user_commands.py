import json

import pytest
from music_shop import TAUGHT, UNSEEN


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def stocked(command, tmp_path):
    lexicon = {"category": "general", "aspects": [{"name": "bass"}]}
    command("lexicon", "publish", write(tmp_path / "lexicon.json", [lexicon]))
    rows = [
        {
            "review_id": at,
            "user_id": f"user{at % 4}",
            "product_id": f"p{at % 7}",
            "text": case["text"],
        }
        for at, case in enumerate(TAUGHT)
    ]
    rows += [{"review_id": f"new{at}", "text": case["text"]} for at, case in enumerate(UNSEEN[:5])]
    rows.append({"user_id": "user0", "text": "Unusable xylophone", "rating": "many"})
    command("run", path := write(tmp_path / "reviews.jsonl", rows))
    return path


def test_feedback_has_published_when_it_exits_so_a_rename_changes_no_number(
    command, stocked, tmp_path
):
    spans = [{"review_id": at, "polarity": "positive", **case} for at, case in enumerate(TAUGHT)]
    done = command("feedback", write(tmp_path / "fixes.jsonl", [*spans, {"review_id": 1}]))
    assert "line 21" in done.stderr
    assert "20 applied, 1 refused" in done.stderr
    assert "version 1" in done.stderr

    def scores():
        return [row | {"aspect": None} for row in command("export", "aspects").rows]

    corrected = scores()
    assert {row["sentiment"] for row in command("export", "reviews").rows} == {"general/en@1"}
    command("lexicon", "rename", "general", "bass", "low end")
    assert scores() == corrected
    command("lexicon", "rollback", "general")
    assert scores() == corrected

    labelled = [{"text": c["text"], "terms": [c | {"polarity": "positive"}]} for c in UNSEEN]
    path = write(tmp_path / "labelled.jsonl", labelled)
    [taught] = command("evaluate", path, "--category", "general", "--json").rows
    assert taught["polarity"]["accuracy"] >= 0.9
    untaught = command("evaluate", path).stdout
    assert "10 labelled terms" in untaught
    assert "positive read as negative" in untaught


def test_profiles_recommendations_and_erasure(command, stocked, tmp_path):
    def traces():
        files = (path for path in (tmp_path / ".aspectstream").rglob("*") if path.is_file())
        return {path.parent.name for path in files if b"user0" in path.read_bytes()}

    lists = {row["user_id"]: row["products"] for row in command("recommend", "--all").rows}
    assert sorted(lists) == ["user0", "user1", "user2", "user3"]
    assert {product["product_id"] for product in lists["user0"]} == {"p3", "p6"}
    assert traces() == {".aspectstream", "rejected"}

    assert "5 reviews, 1 rejected" in command("erase", "user0").stderr
    assert not traces()
    command("run", stocked, write(tmp_path / "copy.jsonl", [{"user_id": "user0", "rating": 0.1}]))
    assert not traces()
    assert sorted(row["user_id"] for row in command("export", "profiles").rows) == sorted(lists)[1:]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["recommend"], "--all"),
        (["evaluate", "bad.jsonl"], "line 1"),
        (["feedback", "bad.jsonl"], "no state"),
    ],
)
def test_a_mistake_ends_in_one_line(command, tmp_path, words, cause):
    write(
        tmp_path / "bad.jsonl",
        [{"text": "Hi", "terms": [{"start": 0, "end": 9, "polarity": "neutral"}]}],
    )
    [line] = command(*words, status=2).stderr.splitlines()
    assert cause in line
