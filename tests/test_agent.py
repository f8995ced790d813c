"""Versions, curation, re-tagging, and when the agent retrains."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.edits import AddTerm, Rename
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors import curation, lexicons
from aspectstream.processors.events import Review, Shelf
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.processors.retraining.learning import LexiconLearner
from aspectstream.processors.retraining.retagging import stale_batches, stale_reviews
from aspectstream.processors.retraining.sample import Sample
from aspectstream.processors.retraining.triggers import Triggers
from aspectstream.streams.jobs.agent import Agent
from aspectstream.streams.jobs.pipeline import Pipeline
from aspectstream.streams.learning_options import Schedule
from aspectstream.streams.settings import Settings
from aspectstream.streams.state.backend import connect

BAGS, HEADPHONES = Shelf("bags", "en"), Shelf("headphones", "en")
WEEK = timedelta(days=7)


@pytest.fixture
def pipeline(tmp_path):
    settings = Settings(state=tmp_path / ".aspectstream")
    with connect(settings, create=True) as backend:
        yield Pipeline(backend, settings)


@pytest.fixture
def headphones(pipeline, demo_reviews, downloaded_encoder):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    texts = [row["text"] for row in rows if row["category"] == "headphones"]
    send(pipeline, texts, category="headphones")
    return LexiconLearner(pipeline.taggers, BuildOptions())


def send(pipeline, texts, first=0, category="bags"):
    pipeline.backend.submit(
        [Review(review_id=str(n), category=category, text=t) for n, t in enumerate(texts, first)]
    )


def bags(*names):
    return Lexicon(category="bags", aspects=[Aspect(name=name) for name in names])


def wording(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def test_a_sample_is_bounded_and_counts_copies_once():
    reviews = [Review(review_id="", category="", text=wording(n)) for n in range(500)]
    copies = [Review(review_id="", category="", text=f"BUY now{'!' * n}") for n in range(500)]
    one, other = Sample(100), Sample(100)
    for review, reverse in zip(reviews + copies, copies + reviews[::-1], strict=True):
        one.offer(review)
        other.offer(reverse)
    assert one.texts() == other.texts() and len(one) == 100
    assert sum(text.startswith("BUY") for text in one.texts()) <= 1


def test_a_sample_favours_weighty_reviews():
    sample = Sample(200)
    for n in range(2000):
        sample.offer(
            Review(review_id="", category="", title=str(n % 2), text=wording(n)), 1 + 3 * (n % 2)
        )
    assert sample.texts().count("1") > 2.5 * sample.texts().count("0")


def test_rival_publishers_take_different_numbers_and_lose_no_edit(any_store):
    curation.load(any_store, bags("zip"))
    terms = [f"slider{wording(number)}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(lambda term: curation.edit(any_store, BAGS, AddTerm("zip", term)), terms)
    assert sorted(lexicon.version for lexicon in made) == list(range(2, 14))
    assert set(lexicons.live(any_store, BAGS).aspects[0].terms) >= set(terms)


def test_a_published_file_never_changes_what_an_id_means(sqlite_store):
    first = curation.load(sqlite_store, bags("zip", "strap"))
    second = curation.load(sqlite_store, bags("price", "zip"))
    ids = [{aspect.name: aspect.id for aspect in each.aspects} for each in (first, second)]
    assert ids[1]["zip"] == ids[0]["zip"] and ids[1]["price"] not in ids[0].values()


def test_a_slow_retag_undoes_no_edit_or_deletion(pipeline):
    send(pipeline, ["Great zip."] * 3)
    curation.load(pipeline.store, bags("zip"))
    [stale] = stale_batches(pipeline.store, BAGS)
    retagged = pipeline.tagging.process(stale)
    send(pipeline, ["Terrible zip."])
    pipeline.backend.submit([Review(review_id="1", category="bags", deleted=True)])
    pipeline.backend.record(retagged, live=False)
    assert [(row.positive, row.negative) for row in all_aspects(pipeline.store)] == [(1, 1)]
    assert stale_reviews(pipeline.store, BAGS) == 0


def test_a_retag_carries_on_from_where_it_stopped(pipeline):
    send(pipeline, ["Great zip."] * 1200)
    curation.load(pipeline.store, bags("zip"))
    first = next(stale_batches(pipeline.store, BAGS))
    pipeline.backend.record(pipeline.tagging.process(first), live=False)
    assert sum(map(len, stale_batches(pipeline.store, BAGS))) == 1200 - len(first) > 0
    pipeline.retag_all()
    assert {review.lexicon for review in all_reviews(pipeline.store)} == {"bags/en@1"}


def test_a_forgotten_model_does_not_replace_a_shops_own_tags(pipeline):
    review = Review(review_id="1", category="bags", text="Great zip.")
    review.receive(1, 1)
    [tagged] = pipeline.tagging.process([review])
    tagged.model = "en-5f0c9a21@1"
    pipeline.backend.record([tagged], live=False)
    curation.load(pipeline.store, bags("zip"))
    with pytest.raises(UserError, match="--model"):
        pipeline.retag_all()


def test_each_trigger_fires_and_a_steady_stream_fires_none(pipeline):
    send(pipeline, ["Great zip."] * 400)
    triggers, now = Triggers(pipeline.store, WEEK, after_reviews=1000), datetime.now(UTC)
    assert triggers.cause(BAGS, 400, now) == "first lexicon"
    curation.load(pipeline.store, bags("zip"))
    pipeline.retag_all()
    assert triggers.cause(BAGS, 400, now + 2 * WEEK) is None

    send(pipeline, ["Great zip."] * 100, first=400)
    assert triggers.cause(BAGS, 500, now) is None
    assert triggers.cause(BAGS, 500, now + 2 * WEEK) == "schedule"
    assert triggers.cause(BAGS, 1400, now) == "new reviews"
    send(pipeline, ["Great zip, but the smell is awful."] * 100, first=500)
    assert triggers.cause(BAGS, 600, now) == "coverage fell"


def test_the_agent_learns_and_retags_and_edits_survive(pipeline, headphones):
    agent = Agent(pipeline, BuildOptions(), Schedule(retrain_after=40))
    agent.slow_duties()
    assert {review.lexicon for review in all_reviews(pipeline.store)} == {"headphones/en@1"}
    renamed = curation.edit(pipeline.store, HEADPHONES, Rename("battery", "stamina"))

    causes = ("smell", "odor", "chemical smell", "plastic smell")
    news = [f"The {cause} is awful, {wording(n)}." for n in range(15) for cause in causes]
    send(pipeline, news, first=1000, category="headphones")
    agent.slow_duties()
    live = lexicons.live(pipeline.store, HEADPHONES)
    assert live.version == 3 and stale_reviews(pipeline.store, HEADPHONES) == 0
    [stamina] = (aspect.id for aspect in renamed.aspects if aspect.name == "stamina")
    assert {aspect.id: aspect.name for aspect in live.aspects}[stamina] == "stamina"
    [smell] = (aspect.id for aspect in live.aspects if "smell" in aspect.terms)
    assert smell not in {aspect.id for aspect in renamed.aspects}


def test_a_worse_candidate_is_refused_and_the_reason_kept(pipeline, headphones, monkeypatch):
    live = headphones.retrain(pipeline.store, HEADPHONES, "test").lexicon
    lump = Aspect(id="a1", name="all", terms=[t for each in live.aspects for t in each.terms])
    monkeypatch.setattr(LexiconLearner, "build", lambda *_: Lexicon(category="x", aspects=[lump]))
    assert headphones.retrain(pipeline.store, HEADPHONES, "test").lexicon is None
    assert lexicons.live(pipeline.store, HEADPHONES) == live
    assert "did worse" in lexicons.history(pipeline.store, HEADPHONES)[-1].reason


def test_a_retraining_that_is_overtaken_publishes_nothing(pipeline, monkeypatch):
    def slow_build(*_):
        curation.load(pipeline.store, bags("strap"))
        return bags("zip")

    monkeypatch.setattr(LexiconLearner, "build", slow_build)
    outcome = LexiconLearner(pipeline.taggers, BuildOptions()).retrain(pipeline.store, BAGS, "test")
    assert outcome.lexicon is None
    assert [aspect.name for aspect in lexicons.live(pipeline.store, BAGS).aspects] == ["strap"]


def test_a_failed_retraining_leaves_the_agent_working(pipeline, monkeypatch, caplog):
    send(pipeline, ["Great zip."] * 40)
    monkeypatch.setattr(LexiconLearner, "build", lambda *_: 1 / 0)
    agent = Agent(pipeline, BuildOptions(), Schedule())
    agent.slow_duties()
    curation.load(pipeline.store, bags("zip"))
    agent.slow_duties()
    assert caplog.text.count("Could not retrain bags/en") == 1
    assert [row.positive for row in all_aspects(pipeline.store)] == [40]


def test_curation_from_the_command_line(pipeline, command):
    send(pipeline, ["Great zip.", "Awful handle.", "Lovely strap."])
    curation.load(pipeline.store, bags("zip", "strap"))

    def totals():
        return {
            r["aspect"]: r["positive"] + r["negative"] for r in command("export", "aspects").rows
        }

    command("lexicon", "add-term", "bags", "strap", "handles")
    assert totals() == {"zip": 1, "strap": 2}
    command("lexicon", "merge", "bags", "zip", "strap")
    command("lexicon", "rename", "bags", "strap", "parts")
    command("lexicon", "remove-term", "bags", "handle")
    assert totals() == {"parts": 2}
    assert (
        json.loads(command("lexicon", "diff", "bags", 2, 3).stdout)["removed"][0]["name"] == "zip"
    )
    command("lexicon", "rollback", "bags", 2)
    assert totals() == {"zip": 1, "strap": 2}
    assert "just rolled back" in command("lexicon", "rollback", "bags", status=2).stderr
    assert json.loads(command("lexicon", "show", "bags").stdout)["version"] == 6
    assert [row["live"] for row in command("lexicon", "list").rows] == [False] * 5 + [True]
    assert "bags/en" in command("lexicon", "show", "shoes", status=2).stderr
