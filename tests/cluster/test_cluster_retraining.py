"""The retrainer and the workers together, on a stream whose subject changes."""

import json
from itertools import product

import pytest
from rig import until

from aspectstream.processors import corpora, lexicons
from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster


def live_lexicon(db):
    [corpus] = corpora.in_use(db)
    return corpus.lexicon_version and lexicons.version(db, corpus, corpus.lexicon_version)


def smell_in(lexicon):
    return next((aspect for aspect in lexicon.aspects if "smell" in aspect.terms), None)


def test_a_new_theme_becomes_an_aspect_that_running_workers_use(
    rig, headphones, downloaded_encoder
):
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
    rig.produce(headphones)
    rig.settle()
    retrainer = rig.start("retrainer", "--retrain-after", len(news))
    first = until(lambda: retrainer.ready() and rig.query(live_lexicon), "a lexicon")
    assert not smell_in(first)

    rig.produce(news)
    smell = until(lambda: retrainer.ready() and smell_in(rig.query(live_lexicon)), "the aspect")
    rig.produce([{"review_id": "last", "category": "headphones", "text": "The smell is bad."}])
    rig.settle()
    until(lambda: not worker.metric("updating"), "earlier reviews to be reassigned")

    assert smell.id not in {aspect.id for aspect in first.aspects}
    last = next(each for each in rig.records(Topic.TAGGED) if each.key == b"last")
    assert json.loads(last.value)["mentions"][0]["aspect_id"] == smell.id
    assert rig.reviews()["new-0"]["mentions"][0]["aspect_id"] == smell.id
    sent = {row["review_id"] for row in headphones + news} | {"last"}
    assert {row["review_id"] for row in rig.export("reviews")} == sent
    retrainer.stop()
    worker.stop()
