"""Small categories take the aspects of the shop as a whole, and later learn their own."""

import json
from collections import Counter
from itertools import count

import pytest
from ingesting import corpus_of, lexicon_of, publish, put, stored, text_saying

import aspectstream
from aspectstream.models.discovery.corpus import require_min_corpus
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.adoption import adopt_ids
from aspectstream.models.lexicon.edits import Rename
from aspectstream.processors import curation, lexicons
from aspectstream.processors.events import Review
from aspectstream.processors.ingest import erased
from aspectstream.processors.queries.versions import lexicon_of as stored_lexicon
from aspectstream.processors.queries.versions import versions
from aspectstream.processors.retraining import borrowing, learning
from aspectstream.processors.users.erasure import erase
from aspectstream.streams.runtime.agent import Agent
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.settings import Schedule, Settings

COMMON = "+price -size +colour -box =label +weight -smell"
_numbers = count()


@pytest.fixture
def builds(monkeypatch):
    """Stands in for discovery: each term is an aspect. It lists the categories that were built."""
    built = []

    def build(texts, category, options, previous=None, report=None):
        require_min_corpus(texts, category)
        built.append(category)
        aspects = {f"a{n}": [term] for n, term in enumerate(texts.term_counts, 1)}
        lexicon = lexicon_of(category, aspects, method="default")
        return adopt_ids(lexicon, previous) if previous else lexicon

    for module in (borrowing, learning):
        monkeypatch.setattr(module, "build", build)
    return built


def send(database, category, reviews, said, **fields):
    def review(number):
        aside = "".join(chr(ord("a") + int(digit)) for digit in str(number))
        text = f"{text_saying(f'{COMMON} {said}')} {aside}"
        return Review(review_id=str(number), category=category, text=text, **fields)

    put(database, [review(next(_numbers)) for _ in range(reviews)])


def tend(database):
    agent = Agent(Pipeline(database, Settings()), BuildOptions(), Schedule())
    agent.slow_tasks()
    agent.follow_changes()


def ids_in(database, category, version=None):
    with database.read() as db:
        return {each.name: each.id for each in stored_lexicon(db, category, "en", version).aspects}


def causes(database, category):
    with database.read() as db:
        return [row.cause for row in versions(db, category) if row.version]


@pytest.fixture
def shop(any_database, builds):
    send(any_database, "bags", 20, "-zip")
    send(any_database, "lamps", 20, "+bulb")
    tend(any_database)
    return any_database


def test_they_share_one_build_and_a_newcomer_needs_none(shop, builds):
    assert ids_in(shop, "bags") == ids_in(shop, "lamps") and "bulb" in ids_in(shop, "bags")
    send(shop, "hats", 1, "-zip")
    send(shop, "hats", 1, "", language="zh")
    for _ in range(2):
        tend(shop)
    assert len(builds) == 1 and causes(shop, "bags") == causes(shop, "hats") == ["borrowed"]
    [hat] = stored(shop, category="hats", language="en").values()
    assert all(each.aspect == each.term for each in hat.mentions)


def test_they_follow_the_shop_as_it_grows_but_an_edited_one_stays(shop):
    before, lamps = ids_in(shop, "bags"), corpus_of(shop, "lamps")
    with shop.write() as db:
        curation.edit(db, lamps, Rename("bulb", "light"))
    send(shop, "hats", 60, "-brim")
    send(shop, "mugs", 60, "-handle")
    tend(shop)
    assert ids_in(shop, "bags").items() > before.items() and "brim" in ids_in(shop, "bags")
    assert causes(shop, "lamps") == ["borrowed", "edited"]


def test_one_that_has_enough_reviews_learns_its_own_and_keeps_its_ids(shop):
    borrowed = ids_in(shop, "bags")
    send(shop, "bags", 79, "-strap")
    tend(shop)
    assert causes(shop, "bags") == ["borrowed"]
    send(shop, "bags", 1, "-strap")
    for _ in range(2):
        tend(shop)
    own = ids_in(shop, "bags")
    assert causes(shop, "bags") == ["borrowed", "enough reviews"]
    assert own["zip"] == borrowed["zip"] and own["strap"] not in borrowed.values()
    assert "bulb" not in own and ids_in(shop, "bags", 1) == borrowed


def test_a_lone_category_and_a_shops_own_list_borrow_nothing(database, builds):
    send(database, "bags", 40, "-zip")
    tend(database)
    publish(database, lexicon_of("lamps", {"a1": ["bulb"]}))
    send(database, "lamps", 20, "+bulb")
    tend(database)
    assert builds == ["bags"] and list(ids_in(database, "lamps")) == ["bulb"]
    asked = [corpus_of(database, name).key for name in ("bags", "lamps")]
    borrowing.lend(database, "en", BuildOptions(), asked)
    assert causes(database, "bags") == ["first lexicon", "borrowed"]
    assert causes(database, "lamps") == [lexicons.FROM_FILE]


def test_a_shop_with_too_few_reviews_says_so_once(database, builds):
    for _ in range(2):
        send(database, "bags", 3, "-zip")
        send(database, "lamps", 3, "+bulb")
        tend(database)
    with database.read() as db:
        [attempt] = versions(db, "bags")
    assert "Too few reviews in the whole shop" in attempt.reason and not builds


def test_an_erased_users_word_leaves_the_categories_that_borrowed_it(any_database, builds):
    send(any_database, "bags", 120, "-zip")
    send(any_database, "bags", 1, "+zelda +bulb", user_id="ann")
    send(any_database, "lamps", 20, "+bulb")
    tend(any_database)
    assert {"zelda", "bulb"} < ids_in(any_database, "lamps").keys()
    erase(any_database, "ann", lambda letter: set())
    assert {"zelda", "bulb", "zip"} & ids_in(any_database, "lamps").keys() == {"bulb", "zip"}


def test_nothing_is_lent_that_was_learnt_before_an_erasure(database, monkeypatch):
    candidates = [{"a1": ["zip"]}, {"a1": ["zelda"]}]

    def slow_build(*_):
        with database.write() as db:
            erased.mark(db, ["ann"])
        return lexicon_of("product", candidates.pop())

    monkeypatch.setattr(borrowing, "build", slow_build)
    for category in ("bags", "lamps"):
        send(database, category, 1, "-zip")
    borrowing.lend(database, "en", BuildOptions())
    assert list(ids_in(database, "bags", 1)) == ["zip"]


def test_run_lends_and_a_later_run_graduates(tmp_path, demo_reviews, downloaded_encoder):
    rows = [json.loads(line) for line in demo_reviews.read_text("utf-8").splitlines()]
    state, seen, first = tmp_path / "state", Counter(), []
    for row in rows:
        seen[row["category"]] += 1
        first += [row] * (seen[row["category"]] <= 40)

    def run(name, some):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in some))
        labels = {
            each.lexicon for each in aspectstream.run(tmp_path / name, state=state).categories
        }
        return labels, {(r.category, r.aspect): r.aspect_id for r in aspectstream.aspects(state)}

    labels, borrowed = run("first.jsonl", first)
    assert labels == {"headphones/en@1", "coffee-makers/en@1"}
    labels, own = run("more.jsonl", [row for row in rows if row["category"] == "headphones"])
    assert "headphones/en@2" in labels
    for name in ("sound", "battery", "price"):
        assert own["headphones", name] == borrowed["headphones", name]
