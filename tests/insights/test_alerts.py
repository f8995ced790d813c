import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from shop import ASPECTS, deletion, phases, publish, record, review, revised, stream

from aspectstream.processors.alerts import judging, records
from aspectstream.processors.alerts.judging import judge_history
from aspectstream.processors.queries.alerts import alert_page, all_alerts
from aspectstream.processors.store.interface import Collection
from aspectstream.processors.store.transaction import transact

USUAL = {"+poles": 0.4, "-zip": 0.01, "-fabric": 0.15, "-price": 0.05, "=bag": 0.05}
FAULTY = USUAL | {"-zip": 0.3}


def alerts(store):
    return list(all_alerts(store))


def to_be_sent(store):
    return len(list(store.documents(Collection.WEBHOOK_QUEUE)))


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


def test_history_in_any_order_gives_the_alerts_of_live_reviews_in_any_batches(open_store):
    reviews, outcomes = two_products(), []
    for size in (1, 37, 800):
        publish(store := open_store())
        record(store, reviews, live=True, size=size)
        outcomes.append(alerts(store))
    publish(store := open_store())
    record(store, random.Random(0).sample(reviews, len(reviews)))
    assert alerts(store) == []

    assert (judge_history(store), judge_history(store)) == (2, 0)
    assert outcomes == [alerts(store)] * 3
    assert to_be_sent(store) == 0


def test_judging_history_resumes_and_can_be_shared(open_store, monkeypatch):
    whole, resumed, shared = stores = [open_store() for _ in range(3)]
    for store in stores:
        publish(store)
        record(store, two_products())
    judge_history(whole)
    monkeypatch.setattr(judging, "_HISTORY_BATCHES", (50,) * 100)

    commit, allowed = resumed.commit, iter(range(12))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(resumed, "commit", lambda change: next(allowed) >= 0 and commit(change))
        judge_history(resumed)
    judge_history(resumed)
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(judge_history, [shared] * 3)) == 2
    assert alerts(resumed) == alerts(shared) == alerts(whole)


def test_redeliveries_edits_and_retags_are_not_fresh_complaints(tents):
    reviews = stream((300, USUAL))
    record(tents, reviews, live=True)
    record(tents, [review(300, "-zip")] * 30, live=True, size=1)
    record(tents, [revised(review(number, "-zip")) for number in range(270, 300)], live=True)
    publish(tents)
    record(tents, [review(number, "-zip", version=2) for number in range(240, 270)], live=True)
    judge_history(tents)
    assert alerts(tents) == []


def test_undated_reviews_raise_nothing_until_they_are_dated(embedded_tents):
    record(embedded_tents, stream((300, USUAL), (100, FAULTY), created_at=None), live=True)
    assert judge_history(embedded_tents) == 0 and alerts(embedded_tents) == []
    record(embedded_tents, list(map(revised, stream((300, USUAL), (100, FAULTY)))))
    assert judge_history(embedded_tents) == 1


def test_reviews_from_before_the_first_lexicon_are_judged_once_it_is_applied(sqlite_store):
    record(sqlite_store, stream((300, USUAL), (100, FAULTY), version=0), live=True)
    assert judge_history(sqlite_store) == 0
    publish(sqlite_store)
    record(sqlite_store, stream((300, USUAL), (100, FAULTY))[::-1], live=True)
    assert judge_history(sqlite_store) == 1
    assert to_be_sent(sqlite_store) == 0


@pytest.mark.parametrize("retagged", [False, True])
@pytest.mark.parametrize(
    "aspects",
    [
        ASPECTS | {"a5": ["smell"]},
        ASPECTS | {"a3": ["price", "smell"]},
        {"a1": ["poles"], "a2": ["fabric", "zip"]},
    ],
    ids=["new aspect", "merged", "retired"],
)
def test_a_new_lexicon_is_not_a_change_of_opinion(embedded_tents, aspects, retagged):
    usual = USUAL | {"-smell": 0.3, "+price": 0.3}
    record(embedded_tents, stream((400, usual)), live=True)
    publish(embedded_tents, aspects)
    if retagged:
        record(embedded_tents, stream((400, usual), aspects=aspects, version=2))
    later = stream(
        (300, usual), (60, usual | FAULTY), seed=1, start=400, aspects=aspects, version=2
    )
    record(embedded_tents, later, live=True, size=20)
    assert [alert.term for alert in alerts(embedded_tents)] == ["zip"]


def test_a_term_that_the_shop_removed_is_not_news(sqlite_store):
    publish(sqlite_store, excluded=["glue"])
    record(sqlite_store, stream((300, USUAL), (100, {"-glue": 0.3})), live=True)
    assert alerts(sqlite_store) == []


def test_a_term_spreading_over_many_products_is_one_alert_for_the_category(embedded_tents):
    said = phases((600, USUAL), (600, USUAL | {"=glue": 0.1}))
    record(
        embedded_tents, [review(n, each, product_id=f"p{n}") for n, each in said.items()], live=True
    )
    assert [(each.term, each.product_id) for each in alerts(embedded_tents)] == [("glue", None)]


def test_an_alert_closes_when_the_reviews_recover(tents):
    record(tents, stream((300, USUAL), (100, FAULTY)), live=True)
    assert len(alert_page(tents, only_open=True).alerts) == 1
    record(tents, stream((100, {"+poles": 1}), start=400), live=True)
    assert alert_page(tents, only_open=True).alerts == []
    record(tents, stream((100, FAULTY), start=500), live=True)
    assert [alert.open for alert in alerts(tents)] == [False, True]


def test_a_rebuild_in_another_order_repeats_no_alert(open_store):
    reviews = stream((300, USUAL), (100, FAULTY))
    publish(first := open_store())
    record(first, reviews[:300] + reviews[320:290:-1] + reviews[321:], live=True)
    [(_, stored)] = first.documents(Collection.ALERTS)

    publish(rebuilt := open_store())
    transact(rebuilt, lambda transaction: records.save(transaction, records.decode(stored)))
    record(rebuilt, reviews)
    assert judge_history(rebuilt) == 0
    assert alerts(rebuilt) == alerts(first)


def test_a_deleted_review_leaves_its_alerts(tents):
    reviews = {each.review_id: each for each in stream((300, USUAL), (100, FAULTY))}
    record(tents, list(reviews.values()), live=True)
    gone, *kept = alerts(tents)[0].review_ids
    record(tents, [deletion(reviews[gone])])
    [alert] = alerts(tents)
    assert alert.review_ids == [each.review_id for each in alert.evidence] == kept


def test_alerts_are_paged_and_filtered(tents):
    for at in range(5):
        record(tents, stream((150, {}), (10, {"-zip": 1}), start=200 * at, product_id=f"p{at}"))
    judge_history(tents)
    for filters in ({}, {"only_open": True}, {"category": "tents", "kind": "complaint"}):
        pages = [alert_page(tents, limit=2, **filters)]
        while pages[-1].next:
            pages.append(alert_page(tents, limit=2, cursor=pages[-1].next, **filters))
        listed = [[alert.product_id for alert in page.alerts] for page in pages]
        assert listed == [["p4", "p3"], ["p2", "p1"], ["p0"]]
    assert len(alert_page(tents, product_id="p3").alerts) == 1
    assert (
        alert_page(tents, kind="new_term").alerts == alert_page(tents, category="pans").alerts == []
    )


def test_a_deleted_review_leaves_neither_its_id_nor_its_rare_words_in_the_tests(tents):
    aspects = ASPECTS | {"a9": ["door", "flap"]}
    publish(tents, aspects)
    usual = [review(n, "-door -glue", aspects=aspects, version=2) for n in range(8)]
    theirs = [review(n, "-flap -glue +zelda", aspects=aspects, version=2) for n in (8, 9)]
    record(tents, usual + theirs, live=True)

    def traces():
        held = repr(list(tents.documents(Collection.WATCHES)))
        return {word for word in ("zelda", "flap", "r00008", "door", "glue") if word in held}

    assert len(traces()) == 5
    record(tents, list(map(deletion, theirs)), live=True)
    assert traces() == {"door", "glue"}
