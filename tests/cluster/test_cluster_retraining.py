"""The retrainer and the workers together, on a stream whose subject changes."""

import json
from itertools import product

import pytest
from rig import until

from aspectstream.processors import lexicons, reviews
from aspectstream.processors.events import Shelf
from aspectstream.processors.retraining.retagging import stale_reviews
from aspectstream.streams.cluster.topics import Topic

pytestmark = pytest.mark.cluster

HEADPHONES = Shelf("headphones", "en")


def smell_in(lexicon):
    return next((aspect for aspect in lexicon.aspects if "smell" in aspect.terms), None)


def test_a_new_theme_becomes_an_aspect_that_running_workers_use(
    rig, demo_reviews, downloaded_encoder
):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    usual = [row for row in rows if row["category"] == "headphones"]
    wordings = product(
        ("smell", "odor", "chemical smell", "plastic smell"),
        ("awful", "terrible", "horrible", "unpleasant", "disgusting"),
        ("", " and it lingers", ", sadly"),
    )
    news = [
        {"review_id": f"new-{n}", "category": "headphones", "text": f"The {term} is {how}{end}."}
        for n, (term, how, end) in enumerate(wordings)
    ]
    worker = rig.start()
    rig.produce(usual)
    rig.settle()
    retrainer = rig.start("retrainer", "--retrain-after", len(news))
    first = until(lambda: retrainer.ready() and lexicons.live(rig.store, HEADPHONES), "a lexicon")
    assert not smell_in(first)

    rig.produce(news)
    smell = until(
        lambda: retrainer.ready() and smell_in(lexicons.live(rig.store, HEADPHONES)), "the aspect"
    )
    rig.produce([{"review_id": "last", "category": "headphones", "text": "The smell is bad."}])
    rig.settle()
    until(lambda: not stale_reviews(rig.store, HEADPHONES), "earlier reviews to be re-tagged")

    assert smell.id not in {aspect.id for aspect in first.aspects}
    by_worker = [reviews.decode(each.value) for each in rig.records(Topic.TAGGED) if each.headers]
    [last] = (review for review in by_worker if review.review_id == "last")
    assert last.mentions[0].aspect_id == smell.id
    sent = {row["review_id"] for row in usual + news} | {"last"}
    assert {row["review_id"] for row in rig.export("reviews")} == sent
    retrainer.stop()
    worker.stop()
