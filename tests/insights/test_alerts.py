import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import pytest
from ingesting import ask, deletion, finish_reassigning
from msgspec.structs import replace
from shop import ASPECTS, lexicon, phases, publish, record, review, stream
from sqlalchemy import select

from aspectstream.processors import curation
from aspectstream.processors.alerts import detection, records
from aspectstream.processors.alerts.detection import detect_in_history
from aspectstream.processors.database import schema
from aspectstream.processors.queries.alerts import alert_page, all_alerts

USUAL = {"+poles": 0.4, "-zip": 0.01, "-fabric": 0.15, "-price": 0.05, "=bag": 0.05}
FAULTY = USUAL | {"-zip": 0.3}


def rows_of(database, table):
    with database.read() as db:
        return db.execute(select(table)).all()


def page(database, wanted=None, **options):
    return ask(database, partial(alert_page, **options), **wanted or {})


def alerts(database):
    return ask(database, all_alerts)


def to_be_sent(database):
    return len(rows_of(database, schema.webhook_deliveries))


def two_products():
    reviews = stream((300, USUAL), (100, FAULTY), product_name="Dome 2")
    others = stream((300, USUAL), (100, USUAL | {"-glue": 0.3}), seed=1, product_id="tunnel")
    reviews += [replace(each, review_id=f"t{each.review_id}") for each in others]
    return sorted(reviews, key=lambda each: (each.created_at, each.review_id))


def test_a_defect_and_a_new_term_each_raise_one_alert_with_evidence(tents):
    reviews = two_products()
    record(tents, reviews, live=True)
    complaint, term = sorted(alerts(tents), key=lambda alert: alert.kind)

    assert (complaint.product_id, complaint.aspect, complaint.term) == ("dome", "fabric", "zip")
    assert complaint.open and complaint.count <= 10 and complaint.message.startswith("Dome 2: ")
    assert {each.sentence for each in complaint.evidence} == {"The zip is bad."}
    assert [each.review_id for each in complaint.evidence] == complaint.review_ids
    assert (
        complaint.at
        == next(r for r in reviews if r.review_id == complaint.review_ids[-1]).created_at
    )
    assert (term.kind, term.product_id, term.term, term.aspect) == (
        "new_term",
        "tunnel",
        "glue",
        None,
    )
    assert to_be_sent(tents) == 2


def test_history_in_any_order_gives_the_alerts_of_live_reviews_in_any_batches(open_database):
    reviews, outcomes = two_products(), []
    for size in (3, 37, 800):
        publish(database := open_database())
        record(database, reviews, live=True, size=size)
        outcomes.append(alerts(database))
    publish(database := open_database())
    record(database, random.Random(0).sample(reviews, len(reviews)))
    assert alerts(database) == []

    assert (detect_in_history(database), detect_in_history(database)) == (2, 0)
    assert outcomes == [alerts(database)] * 3
    assert to_be_sent(database) == 0


def test_detection_in_history_resumes_and_can_be_shared(open_database, monkeypatch):
    whole, resumed, shared = databases = [open_database() for _ in range(3)]
    for database in databases:
        publish(database)
        record(database, two_products())
    detect_in_history(whole)
    monkeypatch.setattr(detection, "_HISTORY_BATCH", 50)

    write, allowed = resumed.write, iter(range(12))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(resumed, "write", lambda: next(allowed) >= 0 and write())
        detect_in_history(resumed)
    detect_in_history(resumed)
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(detect_in_history, [shared] * 3)) == 2
    assert alerts(resumed) == alerts(shared) == alerts(whole)


def test_redeliveries_edits_and_reassignments_are_not_fresh_complaints(tents):
    reviews = stream((300, USUAL))
    record(tents, reviews, live=True)
    record(tents, [review(300, "-zip")] * 30, live=True, size=1)
    record(tents, [review(number, "-zip") for number in range(270, 300)], live=True)
    record(tents, [review(number, "-flap") for number in range(240, 270)], live=True)
    publish(tents, ASPECTS | {"a2": ["fabric", "zip", "flap"]})
    detect_in_history(tents)
    assert alerts(tents) == []


def test_undated_reviews_raise_nothing_until_they_are_dated(sqlite_tents):
    record(sqlite_tents, stream((300, USUAL), (100, FAULTY), created_at=None))
    assert detect_in_history(sqlite_tents) == 0 and alerts(sqlite_tents) == []
    record(sqlite_tents, stream((300, USUAL), (100, FAULTY)))
    assert detect_in_history(sqlite_tents) == 1


def test_reviews_from_before_the_first_lexicon_are_tested_once_it_is_applied(database):
    record(database, stream((300, USUAL), (100, FAULTY)), live=True)
    assert detect_in_history(database) == 0
    publish(database)
    assert detect_in_history(database) == 1
    assert to_be_sent(database) == 0


@pytest.mark.parametrize("reassigned_first", [False, True])
@pytest.mark.parametrize(
    "aspects",
    [
        ASPECTS | {"a5": ["smell"]},
        ASPECTS | {"a3": ["price", "smell"]},
        {"a1": ["poles"], "a2": ["fabric", "zip"]},
    ],
    ids=["new aspect", "merged", "retired"],
)
def test_a_new_lexicon_is_not_a_change_of_opinion(sqlite_tents, aspects, reassigned_first):
    usual = USUAL | {"-smell": 0.3, "+price": 0.3}
    record(sqlite_tents, stream((400, usual)), live=True)
    with sqlite_tents.write() as db:
        curation.load(db, lexicon(aspects))
    if reassigned_first:
        finish_reassigning(sqlite_tents)
    later = stream((300, usual), (60, usual | FAULTY), seed=1, start=400)
    record(sqlite_tents, later, live=True, size=20)
    finish_reassigning(sqlite_tents)
    detect_in_history(sqlite_tents)
    assert [alert.term for alert in alerts(sqlite_tents)] == ["zip"]
    assert to_be_sent(sqlite_tents) == 1


def test_a_term_that_the_shop_removed_is_not_news(database):
    publish(database, excluded=["glue"])
    record(database, stream((300, USUAL), (100, {"-glue": 0.3})), live=True)
    assert alerts(database) == []


def test_a_term_spreading_over_many_products_is_one_alert_for_the_category(sqlite_tents):
    said = phases((600, USUAL), (600, USUAL | {"=glue": 0.1}))
    record(
        sqlite_tents, [review(n, each, product_id=f"p{n}") for n, each in said.items()], live=True
    )
    assert [(each.term, each.product_id) for each in alerts(sqlite_tents)] == [("glue", None)]


def test_an_alert_closes_when_the_reviews_recover(tents):
    record(tents, stream((300, USUAL), (100, FAULTY)), live=True)
    assert len(page(tents, status="open").alerts) == 1
    record(tents, stream((100, {"+poles": 1}), start=400), live=True)
    assert page(tents, status="open").alerts == []
    record(tents, stream((100, FAULTY), start=500), live=True)
    assert [alert.open for alert in alerts(tents)] == [False, True]


def test_history_that_is_tested_again_in_another_order_repeats_no_alert(open_database):
    reviews = stream((300, USUAL), (100, FAULTY))
    publish(first := open_database())
    record(first, reviews[:300] + reviews[320:290:-1] + reviews[321:], live=True)
    [raised] = rows_of(first, schema.alerts)

    publish(rebuilt := open_database())
    with rebuilt.write() as db:
        records.save(db, raised.corpus_key, msgspec.json.decode(raised.alert, type=records.Alert))
    record(rebuilt, reviews)
    assert detect_in_history(rebuilt) == 0
    assert alerts(rebuilt) == alerts(first)


def test_a_deleted_review_leaves_its_alerts(tents):
    reviews = {each.review_id: each for each in stream((300, USUAL), (100, FAULTY))}
    record(tents, list(reviews.values()), live=True)
    gone, *kept = alerts(tents)[0].review_ids
    record(tents, [deletion(gone)])
    [alert] = alerts(tents)
    assert alert.review_ids == [each.review_id for each in alert.evidence] == kept
    record(tents, list(map(deletion, kept)))
    assert alerts(tents) == [] and to_be_sent(tents) == 0


def test_alerts_are_paged_and_filtered(tents):
    for at in range(5):
        record(tents, stream((150, {}), (10, {"-zip": 1}), start=200 * at, product_id=f"p{at}"))
    detect_in_history(tents)
    publish(tents, category="pans")
    for options in (
        {},
        {"status": "open"},
        {"wanted": {"category": "tents"}, "kind": "complaint"},
    ):
        pages = [page(tents, limit=2, **options)]
        while pages[-1].next:
            pages.append(page(tents, limit=2, cursor=pages[-1].next, **options))
        listed = [[alert.product_id for alert in each.alerts] for each in pages]
        assert listed == [["p4", "p3"], ["p2", "p1"], ["p0"]]
    assert len(page(tents, {"product": "p3"}).alerts) == 1
    assert [each.product_id for each in page(tents, {"until": "2026-01-25"}).alerts] == ["p1", "p0"]
    assert page(tents, kind="new_term").alerts == page(tents, {"category": "pans"}).alerts == []


def test_a_deleted_review_leaves_neither_its_id_nor_its_rare_words_in_the_detectors(tents):
    aspects = ASPECTS | {"a9": ["door", "flap"]}
    publish(tents, aspects)
    usual = [review(n, "-door -glue") for n in range(8)]
    theirs = [review(n, "-flap -glue +zelda") for n in (8, 9)]
    record(tents, usual + theirs, live=True)

    def traces():
        held = repr(rows_of(tents, schema.detectors))
        return {word for word in ("zelda", "flap", "r00008", "door", "glue") if word in held}

    assert len(traces()) == 5
    record(tents, [deletion(each.review_id) for each in theirs], live=True)
    assert traces() == {"door", "glue"}
