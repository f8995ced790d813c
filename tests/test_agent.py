"""Versions, curation, and when the agent retrains."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from ingesting import ask, corpus_of, publish, stored

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.edits import AddTerm, Rename
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors import corpora, curation, lexicons
from aspectstream.processors.events import Review
from aspectstream.processors.ingest import erased
from aspectstream.processors.ingest.admit import Submission
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.retraining import learning, sample
from aspectstream.processors.retraining.sample import Sample
from aspectstream.processors.retraining.triggers import Triggers
from aspectstream.streams.runtime.agent import Agent
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.settings import Schedule, Settings

WEEK = timedelta(days=7)


@pytest.fixture
def headphones(database, demo_reviews, downloaded_encoder):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    texts = [row["text"] for row in rows if row["category"] == "headphones"]
    send(database, texts, category="headphones")
    return database


def send(database, texts, first=0, category="bags"):
    sent = (Review(review_id=str(n), category=category, text=t) for n, t in enumerate(texts, first))
    with closing(Pipeline(database, Settings())) as pipeline:
        pipeline.ingest(list(map(Submission, sent)))


def agent_of(database, **schedule):
    return Agent(Pipeline(database, Settings()), BuildOptions(), Schedule(**schedule))


def do_duties(agent):
    agent.slow_tasks()
    agent.follow_changes()


def about(database, query, category="bags"):
    with database.read() as db:
        return query(db, corpora.CorpusIndex(db).find(category, "en"))


def edit(database, change, category="bags"):
    with database.write() as db:
        return curation.edit(db, corpora.CorpusIndex(db).find(category, "en"), change)


def retrain(database, category="bags"):
    return learning.retrain(database, corpus_of(database, category).key, BuildOptions(), "test")


def bags(*names):
    return Lexicon(category="bags", aspects=[Aspect(name=name) for name in names])


def wording(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def test_a_sample_is_bounded_and_counts_copies_once(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_SIZE", 100)
    texts, copies = [wording(n) for n in range(500)], [f"BUY now{'!' * n}" for n in range(500)]
    one, other = Sample(), Sample()
    for text, reverse in zip(texts + copies, copies + texts[::-1], strict=True):
        one.offer(text, text)
        other.offer(reverse, reverse)
    assert one.items() == other.items() and len(one) == 100
    assert sum(text.startswith("BUY") for text in one.items()) <= 1


def test_a_sample_favours_weighty_reviews(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_SIZE", 200)
    drawn = Sample()
    for n in range(2000):
        drawn.offer(wording(n), n % 2, 1 + 3 * (n % 2))
    assert drawn.items().count(1) > 2.5 * drawn.items().count(0)


def test_rival_publishers_take_different_numbers_and_lose_no_edit(any_database):
    publish(any_database, bags("zip"))
    terms = [f"slider{wording(number)}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(lambda term: edit(any_database, AddTerm("zip", term)), terms)
    assert sorted(lexicon.version for lexicon in made) == list(range(2, 14))
    assert set(about(any_database, lexicons.live).aspects[0].terms) >= set(terms)


def test_a_published_file_never_changes_what_an_id_means(database):
    first, second = publish(database, bags("zip", "strap")), publish(database, bags("price", "zip"))
    ids = [{aspect.name: aspect.id for aspect in each.aspects} for each in (first, second)]
    assert ids[1]["zip"] == ids[0]["zip"] and ids[1]["price"] not in ids[0].values()


def test_each_trigger_fires_and_a_steady_stream_fires_none(any_database):
    triggers, now = Triggers(WEEK, after_reviews=1000), datetime.now(UTC)

    def cause(reviews, at):
        return about(any_database, lambda db, corpus: triggers.cause(db, corpus, reviews, at))

    send(any_database, ["Great zip."] * 400)
    assert cause(400, now) == "first lexicon"
    publish(any_database, bags("zip"))
    assert cause(400, now + 2 * WEEK) is None

    send(any_database, ["Great zip."] * 100, first=400)
    assert cause(500, now) is None
    assert cause(500, now + 2 * WEEK) == "schedule"
    assert cause(1400, now) == "new reviews"
    send(any_database, ["Great zip, but the smell is awful."] * 100, first=500)
    assert cause(600, now) == "coverage fell"


def test_the_agent_learns_and_reassigns_and_edits_survive(headphones):
    do_duties(agent := agent_of(headphones, retrain_after=40))
    assert {review.lexicon for review in stored(headphones).values()} == {"headphones/en@1"}
    renamed = edit(headphones, Rename("battery", "stamina"), "headphones")

    causes = ("smell", "odor", "chemical smell", "plastic smell")
    news = [f"The {cause} is awful, {wording(n)}." for n in range(15) for cause in causes]
    send(headphones, news, first=1000, category="headphones")
    do_duties(agent)
    live = about(headphones, lexicons.live, "headphones")
    assert live.version == 3 and not corpus_of(headphones, "headphones").updating
    [stamina] = (aspect.id for aspect in renamed.aspects if aspect.name == "stamina")
    assert {aspect.id: aspect.name for aspect in live.aspects}[stamina] == "stamina"
    [smell] = (aspect.id for aspect in live.aspects if "smell" in aspect.terms)
    assert smell not in {aspect.id for aspect in renamed.aspects}


def test_a_worse_candidate_is_refused_and_the_reason_kept(headphones, monkeypatch):
    live = retrain(headphones, "headphones").lexicon
    lump = Aspect(id="a1", name="all", terms=[t for each in live.aspects for t in each.terms])
    monkeypatch.setattr(learning, "build", lambda *_: Lexicon(category="x", aspects=[lump]))
    assert retrain(headphones, "headphones").lexicon is None
    assert about(headphones, lexicons.live, "headphones") == live
    assert "did worse" in about(headphones, lexicons.history, "headphones")[-1].reason


def test_a_retraining_that_is_overtaken_publishes_nothing(any_database, monkeypatch):
    def slow_build(*_):
        publish(any_database, bags("strap"))
        return bags("zip")

    send(any_database, ["Great zip."])
    monkeypatch.setattr(learning, "build", slow_build)
    assert retrain(any_database).lexicon is None
    assert [aspect.name for aspect in about(any_database, lexicons.live).aspects] == ["strap"]


def test_nothing_learnt_from_a_user_who_was_erased_meanwhile_is_published(database, monkeypatch):
    candidates = [bags("zip"), bags("zip", "zelda")]

    def slow_build(*_):
        with database.write() as db:
            erased.mark(db, ["ann"])
        return candidates.pop()

    send(database, ["Great zip."])
    monkeypatch.setattr(learning, "build", slow_build)
    assert [aspect.name for aspect in retrain(database).lexicon.aspects] == ["zip"]
    assert len(about(database, lexicons.history)) == 1


def test_a_failed_retraining_leaves_the_agent_working(database, monkeypatch, caplog):
    send(database, ["Great zip."] * 40)
    monkeypatch.setattr(learning, "build", lambda *_: 1 / 0)
    do_duties(agent := agent_of(database))
    do_duties(agent)
    with database.write() as db:
        curation.load(db, bags("zip"))
    do_duties(agent)
    assert caplog.text.count("Could not retrain bags/en") == caplog.text.count("Could not") == 1
    assert [row.positive for row in ask(database, all_aspects)] == [40]


def test_curation_from_the_command_line(database, command):
    send(database, ["Great zip.", "Awful handle.", "Lovely strap."])
    publish(database, bags("zip", "strap"))

    def totals():
        return {row.aspect: row.positive + row.negative for row in ask(database, all_aspects)}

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
