"""A lexicon change is applied to the stored findings, a step at a time, while others write."""

import json
import logging

import pytest
from ingesting import (
    ask,
    by_tagger,
    corpus_of,
    deletion,
    finish_reassigning,
    lexicon_of,
    no_network,
    publish,
    put,
    stored,
    taggers,
    text_saying,
)
from msgspec.structs import replace
from sqlalchemy import event

import aspectstream
from aspectstream.models.lexicon.edits import AddTerm, Merge, RemoveTerm, Rename
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.tagger.reading import Finding, Reading
from aspectstream.models.tagger.tagger import Tagger
from aspectstream.processors import curation
from aspectstream.processors.decoding import review_from
from aspectstream.processors.events import Review
from aspectstream.processors.ingest import reassign
from aspectstream.processors.ingest.extract import Extraction
from aspectstream.processors.queries.aspects import all_aspects, category_view, product_view
from aspectstream.processors.queries.profiles import all_profiles
from aspectstream.processors.queries.reviews import review_page
from aspectstream.processors.queries.trends import all_weekly
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.settings import Settings

ZIP = lexicon_of("bags", {"a1": ["zip"]})
HEADPHONES = Lexicon(
    category="headphones",
    aspects=[
        Aspect(name="sound", terms=["bass", "audio"], opinions=["muffled", "tinny"]),
        Aspect(name="battery", terms=["charge"]),
        Aspect(name="comfort", terms=["fit", "pads"], opinions=["comfortable", "uncomfortable"]),
        Aspect(name="overall", terms=["headphones", "earbuds"]),
    ],
)


def review(number, said="+zip", **fields):
    defaults = {"product_id": "p", "category": "bags", "text": text_saying(said)}
    return Review(review_id=str(number), **defaults | fields)


def begin(database, lexicon=ZIP):
    """Publish, and return the steps of the reassignment, none of which has been taken."""
    with database.write() as db:
        curation.load(db, lexicon)
    return reassign.reassign(database, corpus_of(database, "bags").key, no_network)


def edit(database, change):
    with database.write() as db:
        corpus = corpus_of(database, "headphones")
        return curation.edit(db, corpus, change) if change else curation.roll_back(db, corpus)


def figures(database):
    return [
        ask(database, query) for query in (all_aspects, all_weekly, all_profiles, category_view)
    ]


def counts(database):
    return [(row.positive, row.negative) for row in ask(database, all_aspects)]


@pytest.fixture
def headphones(any_database, demo_reviews):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    put(
        any_database, [review_from(r, "") for r in rows if r["category"] == "headphones"], by_tagger
    )
    publish(any_database, HEADPHONES)
    return any_database


def test_a_lexicon_change_never_runs_the_network(headphones, monkeypatch):
    monkeypatch.setattr(Tagger, "read", no_network)
    pipeline, seen = Pipeline(headphones, Settings()), [counts(headphones)]
    for change in (
        AddTerm("sound", "pads"),
        RemoveTerm("battery"),
        Merge("comfort", "sound"),
        None,
    ):
        edit(headphones, change)
        pipeline.catch_up()
        seen.append(counts(headphones))
        assert seen[-1] != seen[-2]


def test_a_rename_changes_no_count_and_rewrites_no_tag(headphones):
    before, statements = ask(headphones, all_aspects), []
    assert any(m.term == "case" for r in stored(headphones).values() for m in r.mentions)
    event.listen(headphones._engine, "before_cursor_execute", lambda *on: statements.append(on[2]))
    edit(headphones, Rename("battery", "case"))
    assert not corpus_of(headphones, "headphones").updating
    finish_reassigning(headphones)
    assert statements and not any(
        "review_tags" in each or "_totals (" in each for each in statements
    )

    renamed = [replace(row, aspect=row.aspect.replace("battery", "case")) for row in before]
    assert ask(headphones, all_aspects) == renamed != before
    names = {m.aspect for each in stored(headphones).values() for m in each.mentions}
    assert names == {"sound", "case", "comfort", "overall", None}


def test_an_edit_and_its_inverse_restore_every_number(headphones):
    before = figures(headphones)
    for change, inverse in (
        (RemoveTerm("comfortable"), AddTerm("comfort", "comfortable")),
        (RemoveTerm("bass"), AddTerm("sound", "bass")),
        (AddTerm("battery", "case"), RemoveTerm("case")),
        (AddTerm("sound", "headphones"), AddTerm("overall", "headphones")),
        (Rename("overall", "all"), Rename("all", "overall")),
        (Merge("overall", "sound"), None),
    ):
        for each, restores in ((change, False), (inverse, True)):
            edit(headphones, each)
            finish_reassigning(headphones)
            assert (figures(headphones) == before) == restores, each


def test_an_unfinished_reassignment_says_so_and_carries_on(any_database, monkeypatch):
    monkeypatch.setattr(reassign, "_STEP", 4)
    put(any_database, map(review, range(10)))
    assert next(begin(any_database)) == 4
    for query in (category_view, product_view, review_page):
        assert ask(any_database, query, product="p").updating
    labels = [each.lexicon for each in stored(any_database).values()]
    assert labels == ["bags/en@1"] * 4 + [None] * 6 and counts(any_database) == [(4, 0)]

    key = corpus_of(any_database, "bags").key
    assert list(reassign.reassign(any_database, key, no_network)) == [4, 2]
    assert not ask(any_database, category_view).updating and counts(any_database) == [(10, 0)]
    assert {each.lexicon for each in stored(any_database).values()} == {"bags/en@1"}


def test_commands_and_python_warn_of_an_unfinished_reassignment(database, command, caplog):
    put(database, [review(1)])
    begin(database)
    assert "bags/en: updating" in command("export", "aspects").stderr
    with caplog.at_level(logging.WARNING):
        aspectstream.aspects(database.path.parent)
    assert "bags/en: updating" in caplog.text


def before_the_next_write(database, monkeypatch, act):
    """Act after a step has read its reviews, and before it writes their tags."""

    def write():
        monkeypatch.undo()
        act()
        return database.write()

    monkeypatch.setattr(database, "write", write)


def test_a_slow_step_undoes_no_edit_or_deletion(any_database, monkeypatch):
    put(any_database, map(review, range(4)))
    steps = begin(any_database)
    meanwhile = [review(0, "-zip"), deletion("1"), review(2, category="coats"), review(4)]
    before_the_next_write(any_database, monkeypatch, lambda: put(any_database, meanwhile))
    list(steps)
    assert counts(any_database) == [(2, 1)] and not corpus_of(any_database, "bags").updating


@pytest.mark.parametrize("review_id", [1, 2], ids=["edited", "replaced by another"])
def test_a_slow_step_gives_no_review_the_tags_of_other_words(any_database, monkeypatch, review_id):
    """Under the first lexicon neither text has a mention, and their stored tags are the same."""

    def put_implicit(number, word):
        finding = Finding(0, len(word), word, word, True, "negative", -0.9, 0.9, 0, (0, len(word)))
        found = Extraction(
            "en", taggers().label("en"), text=Reading([finding], [finding.sentence], -0.9)
        )
        put(any_database, [review(number, text=word)], lambda _: [found])

    def meanwhile():
        put(any_database, [deletion("1")] * (review_id != 1))
        put_implicit(review_id, "ugly")

    put_implicit(1, "overpriced")
    publish(any_database, ZIP)
    steps = begin(
        any_database, replace(ZIP, aspects=[Aspect(name="price", opinions=["overpriced"])])
    )
    before_the_next_write(any_database, monkeypatch, meanwhile)
    list(steps)
    assert stored(any_database)[str(review_id)].mentions == [] == counts(any_database)


def test_a_version_that_is_published_in_mid_step_is_the_one_applied(any_database, monkeypatch):
    put(any_database, [review(1, "+zip -strap")])
    steps, straps = begin(any_database), lexicon_of("bags", {"a2": ["strap"]})
    before_the_next_write(any_database, monkeypatch, lambda: begin(any_database, straps))
    list(steps)
    assert [(row.aspect, row.negative) for row in ask(any_database, all_aspects)] == [("strap", 1)]
