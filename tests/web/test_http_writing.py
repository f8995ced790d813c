import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from web_server import PRODUCT, TOKEN, encoded, eventually, lexicon_for, metric, new_category, ok

from aspectstream.models.errors import UnavailableError
from aspectstream.processors.events import Review
from aspectstream.streams.files.options import RecordOptions
from aspectstream.streams.records.reader import RecordReader
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings
from aspectstream.streams.web.bodies import MAX_BATCH_BYTES, MAX_RECORDS, records_in
from aspectstream.streams.web.feed import MOST_KEPT, Feed
from aspectstream.streams.web.intake import Intake

TEXT = "The battery life is superb but the sound is awful."


def polarities(review):
    return {mention["aspect"]: mention["polarity"] for mention in review["mentions"]}


def reasons(reply):
    return [(each["position"], each["reason"]) for each in reply.json()["rejected"]]


def test_a_review_gets_an_id_and_a_date_and_is_counted_before_the_reply(api):
    review = {"category": new_category(api, "one"), "product_id": "one", "text": TEXT}
    [review_id] = ok(api.post("/v1/reviews", content=json.dumps(review, indent=2)))["review_ids"]
    stored = ok(api.get(f"/v1/reviews/{review_id}"))
    assert stored["created_at"]
    assert polarities(stored) == {"battery": "positive", "sound": "negative"}
    assert ok(api.get("/v1/products/one/aspects"))["reviews"] == 1


def test_an_edit_with_no_date_stays_in_its_reviews_week(api):
    review = {"review_id": "dated", "category": new_category(api, "dated"), "text": TEXT}
    ok(api.post("/v1/reviews", json=review | {"created_at": "2026-03-01T10:00:00Z"}))
    ok(api.post("/v1/reviews", json=review | {"text": "The sound is superb."}))
    stored = ok(api.get("/v1/reviews/dated"))
    assert (stored["created_at"], stored["text"]) == (
        "2026-03-01T10:00:00Z",
        "The sound is superb.",
    )


@pytest.mark.parametrize("frame", ["\n".join, lambda lines: f"[{','.join(lines)}]"])
def test_a_batch_keeps_its_good_records_and_names_the_bad(api, frame):
    lines = [
        '{"text": "Half a pair \\ud83d and a NUL \\u0000.", "rating": NaN}',
        '{"review_id": "eleven", "rating": 11}',
        "7",
        '{"deleted": true}',
        '{"rating": 4}',
    ]
    receipt = ok(api.post("/v1/reviews", content=frame(lines)))
    assert receipt["accepted"] == 2
    named = [(each["position"], each["review_id"]) for each in receipt["rejected"]]
    assert named == [(2, "eleven"), (3, None), (4, None)]
    first, *rejected, last = receipt["review_ids"]
    assert rejected == [None] * 3
    assert ok(api.get(f"/v1/reviews/{first}"))["text"].startswith("Half a pair")
    assert ok(api.get(f"/v1/reviews/{last}"))["rating"] == 4


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"[{", b"\xff\x00", b"[" * 100_000])
def test_a_body_with_nothing_usable_is_no_success(api, body):
    reply = api.post("/v1/reviews", content=body)
    assert reply.status_code == 422
    assert reply.json()["detail"]


def test_a_review_that_was_taken_down_is_put_back_by_a_post_and_not_by_a_file(api):
    review = {"review_id": "gone", "product_id": "gone", "text": TEXT, "updated_at": "2020-01-01"}
    review["category"] = new_category(api, "moderated")
    ok(api.post("/v1/reviews", json=review))
    before = ok(api.get("/v1/reviews/gone")), ok(api.get("/v1/products/gone/aspects"))
    ok(api.delete("/v1/reviews/gone"))
    assert api.get("/v1/products/gone/aspects").status_code == 404
    assert ok(api.post("/v1/imports", json=review))["withheld"] == 1
    assert api.get("/v1/reviews/gone").status_code == 404
    ok(api.post("/v1/reviews", json=review))
    assert (ok(api.get("/v1/reviews/gone")), ok(api.get("/v1/products/gone/aspects"))) == before


def test_versions_are_judged_in_order_and_stale_ones_are_counted(api):
    batch = [
        {"review_id": "a", "rating": 1, "updated_at": "2020-02-01T00:00:00Z"},
        {"review_id": "a", "rating": 2, "updated_at": "2020-01-01T00:00:00Z"},
        {"review_id": "b", "deleted": True},
        {"review_id": "b", "rating": 3},
    ]
    before = metric(api, "stale_records_total")
    reply = api.post("/v1/reviews", json=batch)
    [(position, reason)] = reasons(reply)
    assert (position, "later version" in reason, ok(reply)["stale"]) == (2, True, 1)
    assert [ok(api.get(f"/v1/reviews/{at}"))["rating"] for at in "ab"] == [1, 3]
    alone = api.post("/v1/reviews", json=batch[1])
    assert (alone.status_code, alone.json()["stale"]) == (422, 1)
    assert metric(api, "stale_records_total") == before + 2
    ok(api.post("/v1/reviews", json={"review_id": "a", "rating": 4}))
    assert ok(api.get("/v1/reviews/a"))["rating"] == 4


def test_an_erased_user_is_gone_and_stays_gone(shop, api):
    review = {"user_id": "eve/1", "rating": 2, "text": "The harpsichord is awful."}
    [review_id] = ok(api.post("/v1/reviews", json=review))["review_ids"]
    assert ok(api.delete("/v1/users/eve%2F1"))["reviews"] == 1
    assert api.get(f"/v1/reviews/{review_id}").status_code == 404
    assert api.get("/v1/users/eve%2F1/profile").status_code == 404
    for path in shop.settings.state.glob("state.sqlite*"):
        assert not re.search(b"eve/1|harpsichord", path.read_bytes())
    again = api.post("/v1/reviews", json=review)
    assert ("erased" in reasons(again)[0][1], again.json()["withheld"]) == (True, 1)


def test_posts_that_share_a_commit_each_get_their_own_receipt(api):
    def post(number):
        batch = [{"review_id": f"many-{number}", "product_id": "many", "rating": 3}, {}]
        return ok(api.post("/v1/reviews", json=batch))["review_ids"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(post, range(64))) == [[f"many-{n}", None] for n in range(64)]
    assert ok(api.get("/v1/products/many/aspects"))["reviews"] == 64


@pytest.mark.parametrize("name", ["Inn/Suites, Zürich", "a/aspects", "100%2F", "酒店 #1?", ".."])
def test_any_id_can_be_named_in_a_path(api, name):
    fields = dict.fromkeys(["review_id", "product_id", "user_id", "category"], name)
    ok(api.post("/v1/reviews", json=fields | {"rating": 5}))
    part = encoded(f" {name}" if name == ".." else name)
    assert ok(api.get(f"/v1/reviews/{part}"))["review_id"] == name
    assert ok(api.get(f"/v1/products/{part}/aspects"))["product_id"] == name
    assert ok(api.get(f"/v1/categories/{part}/aspects"))["category"] == name
    assert ok(api.get(f"/v1/users/{part}/profile"))["user_id"] == name


def test_tagging_stores_nothing(viewer):
    review = {"review_id": "passing", "category": "headphones", "text": TEXT}
    tagged = ok(viewer.post("/v1/tag", json=review))
    assert polarities(tagged) == {"battery": "positive", "sound": "negative"}
    batch = ok(viewer.post("/v1/tag", json=[{}, review]))
    assert (batch["reviews"], batch["rejected"][0]["position"]) == ([tagged], 1)
    assert viewer.get("/v1/reviews/passing").status_code == 404


def test_feedback_corrects_a_review_and_names_what_it_cannot_use(api):
    review = {"review_id": "wrong", "category": new_category(api, "feedback"), "text": TEXT}
    ok(api.post("/v1/reviews", json=review))
    given = {"review_id": "wrong", "start": 4, "end": 16, "polarity": "negative"}
    reply = api.post("/v1/feedback", json=[given | {"review_id": "absent"}, given])
    assert (ok(reply)["accepted"], reasons(reply)[0][0]) == (1, 1)
    assert polarities(ok(api.get("/v1/reviews/wrong")))["battery"] == "negative"


def test_stored_tags_follow_new_weights_unasked_so_a_rename_changes_no_number(api):
    def numbers():
        view = ok(api.get("/v1/categories/slang/aspects"))
        return not view["updating"] and [each | {"aspect": None} for each in view["aspects"]]

    about = {"category": new_category(api, "slang"), "text": "The bass is filthy."}
    ok(api.post("/v1/reviews", json=[about | {"review_id": f"slang{at}"} for at in range(30)]))
    untaught = numbers()
    spans = [{"review_id": f"slang{at}", "start": 4, "end": 8} for at in range(20)]
    ok(api.post("/v1/feedback", json=[each | {"polarity": "positive"} for each in spans]))
    eventually(lambda: polarities(ok(api.get("/v1/reviews/slang29"))) == {"sound": "positive"})
    taught, lexicon = eventually(numbers), "/v1/categories/slang/lexicon"
    ok(api.post(f"{lexicon}/edits", json={"edit": "rename", "aspect": "sound", "name": "tone"}))
    assert numbers() == taught != untaught
    ok(api.post(f"{lexicon}/rollback"))
    assert eventually(numbers) == taught
    ok(api.post("/v1/feedback", json=[each | {"polarity": None} for each in spans]))
    eventually(lambda: numbers() == untaught)


def test_an_edit_to_a_lexicon_reaches_its_reviews_and_can_be_rolled_back(api):
    review = {"review_id": "edited", "category": new_category(api, "edits"), "text": TEXT}
    ok(api.post("/v1/reviews", json=review))
    lexicon = "/v1/categories/edits/lexicon"
    rename = {"edit": "rename", "aspect": "battery", "name": "power"}
    assert ok(api.post(f"{lexicon}/edits", json=rename))["version"] == 2
    assert ok(api.get(f"{lexicon}/diff"))["changed"][0]["old_name"] == "battery"
    eventually(lambda: "power" in polarities(ok(api.get("/v1/reviews/edited"))))
    assert ok(api.post(f"{lexicon}/rollback"))["aspects"][0]["name"] == "battery"
    assert [row["live"] for row in ok(api.get(f"{lexicon}/versions"))] == [False, False, True]
    assert api.post(f"{lexicon}/edits", json={"edit": "paint"}).status_code == 422


def test_an_upload_is_read_as_run_reads_a_file(api):
    file = f"SKU;Stars;Review Body\nup;4,5;{TEXT}\nup;many;Fine.\n"
    query = {"name": "../my export.csv", "category": new_category(api, "uploads")}
    report = ok(api.post("/v1/imports", params=query, content=file))
    assert (report["new"], report["rejected"]) == (1, 1)
    assert any("line 3" in note for note in report["notes"])
    assert ok(api.post("/v1/imports", params=query, content=file))["unchanged"] == 1
    assert ok(api.get("/v1/products/up/reviews"))["reviews"][0]["rating"] == 4.5


def test_bodies_are_limited_whether_or_not_they_declare_a_size(api):
    over = b" " * (MAX_BATCH_BYTES + 1)
    for body in (over, iter([over]), b"{}\n" * (MAX_RECORDS + 1)):
        assert api.post("/v1/reviews", content=body).status_code == 413


def test_a_server_with_its_fill_of_posts_answers_429_and_still_reads(shop, api):
    head = (
        f"POST /v1/reviews HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Length: {MAX_BATCH_BYTES}\r\nExpect: 100-continue\r\n\r\n"
    )
    with ExitStack() as slow_senders:
        for _ in range(4):
            sender = socket.create_connection((api.base_url.host, api.base_url.port))
            slow_senders.enter_context(sender).sendall(head.encode())
            assert b"100 Continue" in sender.recv(100)
        refused = api.post("/v1/reviews", json={"review_id": "later", "rating": 5})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert api.get("/v1/reviews/later").status_code == 404
        ok(api.get(f"/v1/products/{PRODUCT}/aspects"))
    eventually(lambda: api.post("/v1/reviews", json={"rating": 5}).is_success)


def test_intake_passes_on_a_failure_and_then_recovers(database, monkeypatch):
    def away():
        raise UnavailableError("The database is away.")

    intake, records = (
        Intake(Pipeline(database, Settings()), RecordReader(RecordOptions())),
        records_in(b'{"rating": 5}'),
    )
    with monkeypatch.context() as meanwhile, pytest.raises(UnavailableError):
        meanwhile.setattr(database, "write", away)
        intake.accept(records)
    assert intake.accept(records).accepted == 1


def test_a_follower_that_falls_behind_is_told_how_much_it_missed():
    feed = Feed()
    feed.add(list(range(MOST_KEPT + 5)))
    assert feed.since(0, 2) == (MOST_KEPT + 5, MOST_KEPT + 3, [MOST_KEPT + 3, MOST_KEPT + 4])
    assert feed.since(0, 10**6).skipped == 5
    assert feed.since(None, 10).reviews == []
    assert sum(feed.per_second()) == MOST_KEPT + 5


def test_odd_text_and_huge_numbers_break_no_route_and_no_view(shop, api):
    longest = "".join(chr(0x20000 + at * 7919 % 40_000) for at in range(500))
    odd = ["a\0b", "\ud800", longest, 10**30, -1e308, {"a\0": ["\0"]}]
    review = {"review_id": "odd", "category": new_category(api, "odd"), "text": TEXT}
    fields = [*Review.__struct_fields__, "other"]
    correction = {"review_id": "odd", "start": 4, "end": 16, "polarity": "neutral", "term": None}
    lexicon = "/v1/categories/odd/lexicon"
    for value in odd:
        aspect = {"id": value, "name": value, "terms": [value, "sound"]}
        for method, path, body in (
            ("POST", "/v1/reviews", [review | {name: value} for name in fields] + [review]),
            ("POST", "/v1/feedback", [correction | {name: value} for name in correction]),
            ("POST", f"{lexicon}/edits", {"edit": "add-term", "aspect": "sound", "term": value}),
            ("POST", f"{lexicon}/edits", {"edit": "rename", "aspect": "a1", "name": value}),
            ("POST", f"{lexicon}/rollback", {"version": value}),
            ("PUT", lexicon, {"category": "odd", "aspects": [aspect]}),
            ("POST", "/v1/reviews", {"category": "odd", "product_id": value, "text": TEXT}),
            ("PUT", lexicon, lexicon_for("odd") | {"next_id": value}),
        ):
            reply = api.request(method, path, content=json.dumps(body))
            assert reply.status_code in (200, 422), (path, ascii(value)[:20], reply.text)
    ok(api.post("/v1/reviews", json=review | {"text": "The so\0und is aw\0ful.", "a\0": "\0"}))
    with connect(shop.settings) as database, database.read() as db:
        for view in ("reviews", "mentions", "verdicts"):
            assert db.exec_driver_sql(f"SELECT * FROM {view} WHERE category = 'odd'").all()
