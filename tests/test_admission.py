"""Which version of a review counts, whichever way it comes in."""

import random
from collections import Counter
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from ingesting import ask, deletion, put, stored

from aspectstream.processors import times
from aspectstream.processors.decoding.limits import MAX_CATEGORIES
from aspectstream.processors.events import Review
from aspectstream.processors.ingest import erased
from aspectstream.processors.ingest.admit import Revision, Submission
from aspectstream.processors.queries.overview import categories


def day(number):
    return number and datetime(2026, 1, number, tzinfo=UTC)


def review(review_id="a", text="Good.", category="bags", **fields):
    return Review(review_id=review_id, text=text, category=category, **fields)


def statuses(database, given, **arrival):
    return [each.status for each in put(database, given, **arrival).admissions]


class Model:
    """The rules for one review, as the manual gives them, for versions in order of arrival."""

    def __init__(self):
        self.content = self.created_at = self.latest_update = self.deleted_at = None
        self.known = self.deleted_live = False

    def hear(self, sent, from_file, arrived):
        if sent.user_id == "erased" and not sent.deleted:
            return "withheld"
        created_at = self.created_at if sent.deleted else sent.created_at or self.created_at
        content = None if sent.deleted else (sent.text, sent.user_id, sent.updated_at)
        same = self.known and (content, created_at) == (self.content, self.created_at)
        puts_back = self.known and content and not self.content
        if sent.updated_at and self.latest_update and sent.updated_at < self.latest_update:
            return "withheld" if puts_back else "unchanged" if same else "stale"
        if puts_back and from_file and self.deleted_live:
            deleted_at = max(self.deleted_at, self.latest_update or self.deleted_at)
            if not sent.updated_at or sent.updated_at <= deleted_at:
                return "withheld"

        is_new = content and not self.content
        if is_new and not created_at and not from_file:
            created_at = arrived
        self.deleted_live = sent.deleted and (self.deleted_live or not from_file)
        self.known, self.content, self.created_at = True, content, created_at
        self.deleted_at = arrived
        self.latest_update = max(filter(None, [sent.updated_at, self.latest_update]), default=None)
        return "unchanged" if same else "new" if is_new else "edited" if content else "deleted"


@pytest.mark.parametrize("seed", range(2))
def test_admission_follows_a_plain_model_in_batches_of_any_size(any_database, seed, monkeypatch):
    rng, models, seen = random.Random(seed), {}, Counter()
    clock = SimpleNamespace(now=times.to_micros(day(15)))
    monkeypatch.setattr(times, "now", lambda: clock.now)
    with any_database.write() as db:
        erased.mark(db, ["erased"])
    for lap in range(80):
        clock.now += times.SECOND
        way = rng.choice(["file", "http", "kafka"])
        batch, expected = [], []
        for position in range(rng.choice([1, 4, 20])):
            sent = review(
                str(lap // 2 + rng.randrange(6)),
                rng.choice(["Good.", "Bad."]),
                user_id=rng.choice(["ann"] * 9 + ["erased"]),
                created_at=day(rng.choice([None, None, 1, 2])),
                updated_at=day(rng.choice([None, None, None, 10, 11, 20, 21])),
                deleted=rng.random() < 0.3,
            )
            revision = None if way == "http" else Revision(clock.now, position)
            batch.append(Submission(sent, revision, from_file=way == "file"))
            model = models.setdefault(sent.review_id, Model())
            expected.append(model.hear(sent, way == "file", times.from_micros(clock.now)))
        assert statuses(any_database, batch) == expected
        seen.update(expected)
        held = stored(any_database)
        assert {at: (r.text, r.user_id, r.updated_at, r.created_at) for at, r in held.items()} == {
            at: (*model.content, model.created_at) for at, model in models.items() if model.content
        }
        if way != "http":
            put(any_database, batch)
            assert stored(any_database) == held, "a redelivery changed something"
    assert len(seen) == 6


def test_versions_with_no_updated_at_give_one_result_in_any_order_of_delivery(any_database):
    rng, expected, deliveries = random.Random(0), {}, []
    for position in range(200):
        sent = review(str(rng.randrange(40)), f"Version {position}.", deleted=rng.random() < 0.3)
        expected[sent.review_id] = None if sent.deleted else sent.text
        deliveries += [Submission(sent, Revision(times.to_micros(day(1)), position))] * 2
    rng.shuffle(deliveries)
    for start in range(0, len(deliveries), 25):
        put(any_database, deliveries[start : start + 25])
    found = {at: each.text for at, each in stored(any_database).items()}
    assert found == {at: text for at, text in expected.items() if text}


def test_a_deletion_removes_a_version_dated_in_the_future_in_either_order(any_database):
    future = datetime(2090, 1, 1, tzinfo=UTC)
    for review_id, step in (("a", 1), ("b", -1)):
        sent = review(review_id, updated_at=future), deletion(review_id)
        order = [Submission(each, Revision(times.now(), at)) for at, each in enumerate(sent)][
            ::step
        ]
        for each in order * 2:
            put(any_database, [each])
    assert stored(any_database) == {}


@pytest.mark.parametrize("arrival", [{}, {"from_file": True}, {"sent_at": times.to_micros(day(9))}])
def test_an_undated_edit_keeps_the_date(any_database, arrival):
    put(any_database, [review(created_at=day(1))], **arrival)
    assert statuses(any_database, [review(), review(text="Bad.")], **arrival) == [
        "unchanged",
        "edited",
    ]
    [edited] = stored(any_database).values()
    assert (edited.text, edited.created_at) == ("Bad.", day(1))


def test_the_limit_on_categories_holds_within_a_batch_and_stops_no_deletion(any_database):
    sent = [review(str(number), category=f"c{number}") for number in range(MAX_CATEGORIES + 400)]
    assert statuses(any_database, sent) == ["new"] * MAX_CATEGORIES + ["rejected"] * 400
    [refused] = put(any_database, [review("more", category="one more")]).admissions
    assert "'one more' is new" in refused.reason
    assert statuses(any_database, [review("known", category="C7")]) == ["new"]

    assert statuses(any_database, [deletion("0"), deletion("unheard of")]) == ["deleted"] * 2
    assert stored(any_database, category="c1").keys() == {"1"}
    assert len(ask(any_database, categories)) == MAX_CATEGORIES - 1
    assert statuses(any_database, sent[-2:]) == ["new", "rejected"]
