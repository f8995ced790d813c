"""Previews, imports that nobody waits for, and their rejected rows."""

import os
from datetime import timedelta

import pytest
from web_server import eventually, new_category, ok

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.errors import UserError
from aspectstream.processors.ingest import erased
from aspectstream.processors.queries.versions import versions
from aspectstream.processors.retraining import learning
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.runtime import import_reports
from aspectstream.streams.runtime.import_reports import Imported
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings
from aspectstream.streams.web.uploads import Upload

TWO_TEXTS_AND_VAGUE_DATES = """date,what went well for you,what went badly for you
01/02/2024,The sound is rich and clear.,The battery is flat by noon.
03/04/2024,The price is more than fair.,The fit is far too tight here.
"""


def imported(api, file, **query):
    started = ok(api.post("/v1/imports", params=query | {"wait": False}, content=file))
    assert started["state"] == "running"
    address = f"/v1/imports/{started['id']}"
    eventually(lambda: ok(api.get(address))["state"] != "running")
    # The report is saved just before the server is free for the next file.
    eventually(lambda: api.post("/v1/imports", content="").status_code != 429)
    return address, ok(api.get(address))


def test_each_question_is_settled_by_its_own_answer_and_nothing_is_stored(api):
    query, labels = {"category": "previewed"}, []

    def preview():
        return ok(api.post("/v1/imports/preview", params=query, content=TWO_TEXTS_AND_VAGUE_DATES))

    refusal = api.post("/v1/imports", content=TWO_TEXTS_AND_VAGUE_DATES).json()
    assert "--column" in refusal["detail"] and refusal["question"] == preview()["question"]
    while question := (shown := preview())["question"]:
        assert "--" not in question["text"] and len(shown["columns"]) == 3
        answer = [each for each in question["answers"] if not each["needs_name"]][-1]
        query[answer["option"]] = answer["values"]
        labels.append(answer["label"])
    assert labels == ["join them", "read the month first"]
    first = shown["reviews"][0]
    assert first["text"] == "The sound is rich and clear.\nThe battery is flat by noon."
    assert first["created_at"].startswith("2024-01-02")
    assert api.get("/v1/categories/previewed/aspects").status_code == 404


def test_every_rejected_row_is_explained_until_its_author_is_erased(api, shop):
    rows = [f"rejected-{n},ten,Row {n} is bad." for n in range(41)]
    file = "\n".join(["user_id,rating,text", *["good,8,The sound is great."] * 50, *rows])
    address, report = imported(api, file, name="rows.csv", category=new_category(api, "rejecting"))
    assert (report["state"], report["new"], report["rejected"]) == ("done", 50, 41)
    assert report["options"] == {"category": ["rejecting"], "rating_scale": ["10"]}
    assert report["categories"] == {"rejecting": 50} and report in ok(api.get("/v1/imports"))
    first = ok(api.get(f"{address}/rejects", params={"limit": 40}))
    last = ok(api.get(f"{address}/rejects", params={"offset": first["next"]}))
    listed = first["rows"] + last["rows"]
    assert [(row["line"], row["start"]) for row in listed] == list(enumerate(rows, 52))
    assert all("ten" in row["reason"] for row in listed) and last["next"] is None

    ok(api.delete("/v1/users/rejected-7"))
    with connect(shop.settings) as database, database.write() as db:
        erased.mark(db, ["rejected-8"])  # As an erasure on another machine would.
    kept = api.get(f"{address}/rejects/file").text.splitlines()[1:]
    assert kept == rows[:7] + rows[9:]
    assert [row["line"] for row in ok(api.get(f"{address}/rejects"))["rows"]][6:8] == [58, 61]
    again = api.post("/v1/imports", params={"category": "rejecting"}, content=file)
    assert ok(again)["notes"] and str(shop.settings.state) not in again.text


def test_a_failure_is_reported_until_an_erasure_and_never_to_a_viewer(api, viewer):
    address, report = imported(api, TWO_TEXTS_AND_VAGUE_DATES)
    assert report["state"] == "failed" and "what went well" in report["error"]
    for path in ("/v1/imports", address, f"{address}/rejects", f"{address}/rejects/file"):
        assert viewer.get(path).status_code == 403
    assert api.get(f"{address}/rejects").status_code == 404
    ok(api.delete("/v1/users/anyone"))
    assert "what went well" not in api.get(address).text


def test_an_import_whose_server_died_ends_and_leaves_no_file(database, monkeypatch, tmp_path):
    monkeypatch.setattr(import_reports, "gettempdir", lambda: tmp_path)
    with database.write() as db:
        (folder := tmp_path / f"{import_reports.upload_prefix(db)}x").mkdir()
        (folder / "a.csv").touch()
        os.utime(folder / "a.csv", (0, 0))
        import_reports.save(db, report := Imported(name="a.csv"))
        assert import_reports.find(db, report.id).state == "running"
        import_reports.drop_abandoned_uploads(db)
        assert folder.exists()
        later = import_reports.now() + timedelta(minutes=3)
        monkeypatch.setattr(import_reports, "now", lambda: later)
        assert import_reports.find(db, report.id).error == import_reports.INTERRUPTED
        import_reports.drop_abandoned_uploads(db)
        assert not folder.exists()


@pytest.mark.parametrize("reviews", [60, 500], ids=["borrowing", "learning"])
def test_a_missing_encoder_is_given_as_the_reason_and_is_tried_again(
    database, demo_reviews, tmp_path, monkeypatch, reviews
):
    attempts = []

    def no_encoder(*arguments):
        attempts.append(arguments)
        raise UserError(f"Could not load the encoder {tmp_path}/minilm.")

    for module in (learning.__name__, learning.__name__.replace(".learning", ".borrowing")):
        monkeypatch.setattr(f"{module}.build", no_encoder)
    file = tmp_path / "reviews.jsonl"
    file.write_bytes(b"".join(demo_reviews.read_bytes().splitlines(keepends=True)[:reviews]))
    pipeline, reason = Pipeline(database, Settings(tmp_path)), "Could not load the encoder minilm."
    for _ in range(2):
        attempts.clear()
        report = Upload(pipeline, Imported(name="a")).run(file, ReadOptions(), BuildOptions())
        assert attempts and set(report.failures) == {reason}
    with database.read() as db:
        assert [row.reason for row in versions(db)] == [reason, reason]
