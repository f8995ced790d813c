import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import msgspec
import pytest
from ingesting import ask, deletion, finish_reassigning, made_up, stored, taggers
from msgspec.structs import replace
from shop import ASPECTS, MONDAY, lexicon, phases, publish, record, review, stream
from sqlalchemy import delete, select

import aspectstream
from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.edits import Merge, Rename
from aspectstream.processors import corpora, curation, times
from aspectstream.processors.alerts import detection, records
from aspectstream.processors.alerts.detection import detect_in_history
from aspectstream.processors.database import schema
from aspectstream.processors.feedback.correcting import correct
from aspectstream.processors.queries.alerts import acknowledge, alert_page, all_alerts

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
    for size in (7, 800):
        publish(database := open_database())
        record(database, reviews, live=True, size=size)
        outcomes.append(alerts(database))
    publish(database := open_database())
    record(database, random.Random(0).sample(reviews, len(reviews)))
    assert alerts(database) == []

    assert (detect_in_history(database), detect_in_history(database)) == (2, 0)
    assert outcomes == [alerts(database)] * 2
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


@pytest.mark.parametrize(("excluded", "news"), [(["glue"], []), ([], ["glue"])])
def test_a_term_that_the_shop_removed_is_not_news(database, excluded, news):
    publish(database, excluded=excluded)
    record(database, stream((300, USUAL), (100, {"-glue": 0.3})), live=True)
    assert [alert.term for alert in alerts(database)] == news


def test_a_term_spreading_over_many_products_is_one_alert_for_the_category(sqlite_tents):
    said = phases((600, USUAL), (600, USUAL | {"-glue": 0.1}))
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


def hours(days):
    return 24 * days


def burst(count, said, start=300, **fields):
    """Reviews that all say the same, each by another person unless `user_id` is given."""
    return [review(n, said, **{"user_id": f"u{n}"} | fields) for n in range(start, start + count)]


def raised(database, said="-zip", count=8):
    record(database, stream((300, USUAL)) + burst(count, said), live=True)
    [alert] = alerts(database)
    return alert


@pytest.mark.parametrize("said", ["-zip", "-glue"])
@pytest.mark.parametrize(
    "author",
    [
        {"user_id": "ann"},
        {"user_id": None, "aside": "We took it to the lakes in May, and it rained."},
    ],
    ids=["one user", "one text"],
)
def test_one_persons_words_raise_nothing_however_often_they_come(sqlite_tents, said, author):
    record(sqlite_tents, stream((300, USUAL)) + burst(30, said, **author), live=True)
    record(sqlite_tents, burst(10, said, 330, user_id="bob"), live=True)
    assert alerts(sqlite_tents) == []
    record(sqlite_tents, burst(12, said, 340), live=True)
    [alert] = alerts(sqlite_tents)
    cited = stored(sqlite_tents)
    people = {cited[each].user_id for each in alert.review_ids}
    assert len(people) == alert.count == len(alert.review_ids) > 3


def test_one_review_under_many_ids_on_many_products_is_no_new_complaint(sqlite_tents):
    said = "+poles +fabric =price -glue"
    repeats = [review(n, said, user_id=f"u{n}", product_id=f"p{n}") for n in range(300, 320)]
    record(sqlite_tents, stream((300, USUAL)) + repeats, live=True, size=7)
    assert alerts(sqlite_tents) == []


def test_a_new_word_is_news_only_as_a_complaint_about_something(sqlite_tents):
    record(sqlite_tents, stream((300, USUAL), (40, {"+glue": 1, "=tarp": 1, "-6": 1, "-junk": 1})))
    assert detect_in_history(sqlite_tents) == 0


def test_a_word_that_comes_in_with_a_new_product_is_no_new_complaint(sqlite_tents):
    stove = stream((60, {"-burner": 0.3}), start=600, product_id="stove")
    record(sqlite_tents, stream((600, USUAL)) + stove)
    assert detect_in_history(sqlite_tents) == 0


def test_one_defect_under_several_aspects_is_one_alert_that_names_one(sqlite_tents):
    alert = raised(sqlite_tents, "-overall -zip -price -glue", count=20)
    assert alert.title == "Complaints about fabric (“zip”) are up"
    assert f"up to {alert.at:%Y-%m-%d}" in alert.message and alert.complaints == 20


FAULT_TOLD_MANY_WAYS = ["-leak", "-drip", "-puddle", "-spill", "-leakage"]


def test_a_fault_told_in_many_words_is_one_alert_that_follows_its_reviews(tents):
    publish(tents, ASPECTS | {"a1": ["poles", "leak", "drip"], "a3": ["price", "puddle"]})
    told = [review(300 + 3 * n, said) for n, said in enumerate(FAULT_TOLD_MANY_WAYS)]
    usual = [
        each for each in stream((320, USUAL)) if each.review_id not in {t.review_id for t in told}
    ]
    record(tents, sorted(usual + told, key=lambda each: each.created_at), live=True)
    [alert] = alerts(tents)
    assert (alert.title, alert.kind, alert.open) == (
        "Complaints about leaks are up",
        "complaint",
        True,
    )
    assert (alert.product_id, alert.aspect, alert.complaints) == ("dome", None, len(told))

    with tents.write() as db:
        curation.edit(db, corpora.get(db, 1), Merge("poles", into="fabric"))
    finish_reassigning(tents)
    assert alerts(tents) == [alert]
    record(tents, [deletion(each.review_id) for each in told], live=True)
    assert alerts(tents) == [] and told[-1].review_id not in repr(rows_of(tents, schema.detectors))


def test_a_fault_that_was_as_common_before_it_had_a_detector_is_no_news(sqlite_tents):
    usual = USUAL | dict.fromkeys(FAULT_TOLD_MANY_WAYS, 0.04)
    record(sqlite_tents, stream((400, usual)), live=True)
    with sqlite_tents.write() as db:
        db.execute(delete(schema.detectors).filter_by(kind="fault"))
    record(sqlite_tents, stream((100, usual), start=400, seed=1), live=True)
    assert alerts(sqlite_tents) == []


def test_two_defects_in_different_reviews_are_two_alerts(sqlite_tents):
    raised(sqlite_tents)
    record(sqlite_tents, burst(8, "-pegs", 308), live=True)
    assert [alert.aspect for alert in alerts(sqlite_tents)] == ["fabric", "poles"]


def test_a_title_leaves_out_a_word_that_names_nothing(sqlite_tents):
    alert_id = raised(sqlite_tents).id
    with sqlite_tents.read() as db:
        alert = records.one(db, alert_id)[1].changed(term="awful")
    assert alert.title == "Complaints about fabric are up" and "awful" not in alert.message


def test_a_days_reviews_that_are_only_sorted_by_their_stars_are_no_rise(sqlite_tents):
    day = {"created_at": MONDAY + timedelta(days=20)}
    sorted_day = stream((200, {"+poles": 1}), (8, {"-price": 1}), start=300, **day)
    record(sqlite_tents, stream((300, USUAL)) + sorted_day + stream((50, USUAL), start=600))
    assert detect_in_history(sqlite_tents) == 0


@pytest.mark.parametrize(
    ("chances", "stars", "apart", "titles"),
    [
        ({"-price": 0.8, "-overall": 0.8}, 2, 1, ["far more complaints about price"]),
        ({"-zip": 0.5}, 2, 1, ["far more complaints about fabric (“zip”)"]),
        (USUAL, 2, 1, []),
        ({"-price": 0.35}, 5, 1, []),
        ({"-price": 0.6}, 2, hours(30), []),
    ],
    ids=["far worse", "in one word", "as usual", "but content", "no longer new"],
)
def test_a_new_product_is_compared_with_its_category(tents, chances, stars, apart, titles):
    record(tents, stream((300, USUAL | {"-overall": 0.1})), live=True)
    sayings = phases((30, chances), seed=3).values()
    new = [
        review(300 + n * apart, at, product_id="yurt", rating=stars) for n, at in enumerate(sayings)
    ]
    record(tents, new, live=True, size=7)
    found = alerts(tents)
    assert len(found) == len(titles) == to_be_sent(tents)
    for alert, title in zip(found, titles, strict=True):
        assert (alert.kind, alert.product_id, alert.open) == ("new_product", "yurt", True)
        assert title in alert.title and alert.count <= 10 and 0 < alert.usual_rate < 0.1


def test_a_new_product_that_is_bad_in_many_ways_is_caught_by_its_ratings(tents):
    record(tents, stream((300, USUAL), rating=4), live=True)
    said = ["-poles", "+price", "-price", "+poles", "-fabric", "+poles", "-tarp", "+price"] * 3
    new = [
        review(300 + n, at, product_id="yurt", rating=1 if "-" in at else 5)
        for n, at in enumerate(said)
    ]
    record(tents, new, live=True, size=7)
    [alert] = alerts(tents)
    assert (alert.title, alert.open) == ("A new product is rated far worse than its category", True)
    assert alert.message.startswith("yurt: 8 of the 15 reviews") and alert.complaints == 12

    record(tents, [replace(each, rating=4) for each in new], live=True)
    assert alerts(tents) == []


def test_an_alert_lapses_as_its_category_moves_on_and_a_further_rise_is_news(sqlite_tents):
    record(sqlite_tents, stream((300, USUAL), (200, FAULTY)), live=True)
    for days, status in ((170, "open"), (200, "lapsed")):
        record(sqlite_tents, [review(hours(days), "+poles", product_id="tunnel")], live=True)
        assert [alert.status for alert in alerts(sqlite_tents)] == [status]
    record(sqlite_tents, stream((100, FAULTY), start=hours(201), seed=1), live=True)
    assert [alert.status for alert in alerts(sqlite_tents)] == ["lapsed"]
    record(sqlite_tents, burst(20, "-zip", hours(210)), live=True)
    assert [alert.status for alert in alerts(sqlite_tents)] == ["lapsed", "open"]


def test_an_alert_lapses_although_its_own_category_has_no_later_review(sqlite_tents, monkeypatch):
    assert raised(sqlite_tents).open
    with monkeypatch.context() as patch:
        patch.setattr(times, "now", lambda: times.to_micros(MONDAY + timedelta(days=1200)))
        assert [alert.status for alert in alerts(sqlite_tents)] == ["lapsed"]
    record(sqlite_tents, [review(hours(200), "+price", category="pans", product_id="wok")])
    assert [alert.status for alert in alerts(sqlite_tents)] == ["lapsed"]


def test_an_acknowledged_alert_stays_so_and_is_not_raised_again(sqlite_tents, tmp_path):
    alert, state = raised(sqlite_tents), tmp_path / ".aspectstream"
    with pytest.raises(UserError, match="no alert 'other'"):
        acknowledge(sqlite_tents, [alert.id, "other"])
    assert alerts(sqlite_tents) == [alert]
    handled = aspectstream.acknowledge(alert.id, state)
    record(sqlite_tents, burst(20, "-zip", 308), live=True)
    [later] = aspectstream.alerts(state, status="acknowledged")
    assert (later.open, later.acknowledged_at, later.complaints) == (
        False,
        handled.acknowledged_at,
        28,
    )
    assert not aspectstream.alerts(state, status="open")


def by_deleting(database, review_id):
    record(database, [deletion(review_id)], live=True)


def by_editing(database, review_id):
    record(database, [review(int(review_id[1:]), "+zip")], live=True)


def by_moving(database, review_id):
    record(database, [review(int(review_id[1:]), "-zip", product_id="tunnel")], live=True)


def by_correcting(database, review_id):
    said = {"review_id": review_id, "field": "text", "start": 4, "end": 7, "polarity": "positive"}
    with database.write() as db:
        assert correct(db, taggers(), [msgspec.json.encode(said)]) == []


@pytest.mark.parametrize("take_back", [by_deleting, by_editing, by_moving, by_correcting])
def test_an_alert_shrinks_and_is_withdrawn_with_its_complaints(tents, take_back):
    alert = raised(tents, count=4)
    first, *others = alert.review_ids
    take_back(tents, first)
    [smaller] = alerts(tents)
    assert smaller.review_ids == [each.review_id for each in smaller.evidence] == others
    assert smaller.count == smaller.complaints == 3
    assert smaller.message.startswith(f"dome: 3 of the {smaller.out_of} reviews")
    take_back(tents, others[0])
    assert alerts(tents) == rows_of(tents, schema.alert_reviews) == [] and not to_be_sent(tents)

    record(tents, burst(1, "-zip", 308), live=True)
    assert alerts(tents) == []
    record(tents, burst(10, "-zip", 309), live=True)
    assert [each.open for each in alerts(tents)] == [True]


def test_an_alert_goes_when_a_reassignment_no_longer_reads_its_quotes_as_complaints(sqlite_tents):
    def lenient(reviews):
        return made_up(
            [replace(at, text=at.text and at.text.replace("bad.", "fine")) for at in reviews]
        )

    raised(sqlite_tents)
    with sqlite_tents.write() as db:
        corpora.publish(db, replace(corpora.get(db, 1), model="another"), reassign=True)
    finish_reassigning(sqlite_tents, lenient)
    assert alerts(sqlite_tents) == []


def test_later_complaints_raise_an_alert_in_place_of_one_that_is_withdrawn(sqlite_tents):
    alert = raised(sqlite_tents, count=30)
    record(sqlite_tents, list(map(deletion, alert.review_ids)), live=True)
    [later] = alerts(sqlite_tents)
    assert later.open and later.id != alert.id and later.count == 30 - alert.count


def test_an_edited_review_is_quoted_as_it_now_stands(sqlite_tents):
    publish(sqlite_tents, ASPECTS | {"a2": ["fabric", "zip", "seams"]})
    said = ["-zip", "-seams"] * 8
    record(
        sqlite_tents,
        stream((300, {})) + [review(n, at) for n, at in enumerate(said, 300)],
        live=True,
    )
    record(sqlite_tents, [review(300, "-fabric")], live=True)
    [alert] = alerts(sqlite_tents)
    assert alert.evidence[0] == records.Evidence("r00300", "The fabric is bad.")


@pytest.mark.parametrize("said", [["-pegs"], ["-pegs", "-poles"]], ids=["one word", "whole aspect"])
def test_an_alert_follows_its_aspect_through_a_rename_a_merge_and_a_rollback(tents, said):
    faulty = [review(n, said[n % len(said)]) for n in range(300, 310)]
    record(tents, stream((300, USUAL)) + faulty, live=True)
    [alert] = alerts(tents)

    def now_under(change, start):
        with tents.write() as db:
            corpus = corpora.get(db, 1)
            curation.edit(db, corpus, change) if change else curation.roll_back(db, corpus)
        finish_reassigning(tents)
        going_on = USUAL | dict.fromkeys(said, 0.4)
        record(tents, stream((80, going_on), start=start, seed=start), live=True)
        [current] = alerts(tents)
        assert (current.id, current.status) == (alert.id, "open")
        assert current.aspect in current.title and current.aspect in current.message
        return current.aspect

    assert now_under(Rename("poles", "frame"), 400) == "frame"
    assert now_under(Merge("frame", into="fabric"), 500) == "fabric"
    assert now_under(None, 600) == "frame"
    record(tents, stream((200, USUAL), start=700), live=True)
    assert [each.status for each in alerts(tents)] == ["recovered"]


def test_two_alerts_both_outlast_the_merging_of_their_aspects(sqlite_tents):
    raised(sqlite_tents)
    record(sqlite_tents, burst(8, "-pegs", 308), live=True)
    with sqlite_tents.write() as db:
        curation.edit(db, corpora.get(db, 1), Merge("poles", into="fabric"))
    finish_reassigning(sqlite_tents)
    record(sqlite_tents, stream((80, FAULTY | {"-pegs": 0.3}), start=400), live=True)
    assert [(each.aspect, each.open) for each in alerts(sqlite_tents)] == [("fabric", True)] * 2


def test_a_new_complaint_stays_open_once_the_lexicon_has_learnt_its_word(sqlite_tents):
    raised(sqlite_tents, "-glue")
    publish(sqlite_tents, ASPECTS | {"a5": ["glue"]})
    record(sqlite_tents, stream((700, {"-glue": 0.2}), start=400), live=True)
    assert [alert.open for alert in alerts(sqlite_tents) if alert.kind == "new_term"] == [True]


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
    theirs = [review(n, "-flap -glue -zelda") for n in (8, 9)]
    record(tents, usual + theirs, live=True)

    def traces():
        held = repr(rows_of(tents, schema.detectors))
        return {word for word in ("zelda", "flap", "r00008", "door", "glue") if word in held}

    assert len(traces()) == 5
    record(tents, [deletion(each.review_id) for each in theirs], live=True)
    assert traces() == {"door", "glue"}
