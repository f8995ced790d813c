"""The state remembers a shop's own tagger, so that ours never silently takes its place."""

import shutil
from contextlib import closing

import pytest
from ingesting import by_tagger, lexicon_of, publish, put, stored
from msgspec.structs import replace

from aspectstream.models.errors import UserError
from aspectstream.models.tagger.card import BUNDLED, Card
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.admit import Submission
from aspectstream.streams.runtime import own_models
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.settings import Settings


@pytest.fixture
def model(tmp_path):
    """It finds every term neutral, so its tags can be told from ours."""
    folder = shutil.copytree(BUNDLED / "en", tmp_path / "model")
    replace(Card.load(folder), neutral_bias=50).save(folder)
    return folder


def review(review_id):
    return Review(review_id=review_id, category="bags", text="Great zip.")


def add(database, review_id, model=None):
    """As a new process would, with or without --model."""
    own_models._card.cache_clear()
    with closing(Pipeline(database, Settings(model=model and [model]))) as pipeline:
        pipeline.adopt_taggers()
        pipeline.ingest([Submission(review(review_id))])
        pipeline.catch_up()


def tags(database):
    mentions = [(r.model, m) for r in stored(database).values() for m in r.mentions]
    return [(label, m.aspect, m.polarity) for label, m in mentions if not m.implicit]


def test_a_new_model_reads_the_stored_reviews_again_and_is_remembered(any_database, model):
    publish(any_database, lexicon_of("bags", {"a1": ["zip"]}))
    put(any_database, [review("1")], by_tagger)
    add(any_database, "2", model)
    add(any_database, "3")
    assert tags(any_database) == [(Card.load(model).label, "zip", "neutral")] * 3

    add(any_database, "4", BUNDLED / "en")
    add(any_database, "5")
    assert tags(any_database) == [(Card.load(BUNDLED / "en").label, "zip", "positive")] * 5


@pytest.mark.parametrize("fate", ["gone", "changed"])
def test_a_model_that_is_not_where_it_was_is_asked_for(database, model, tmp_path, fate):
    add(database, "1", model)
    add(database, "2")
    label, moved = Card.load(model).label, shutil.copytree(model, tmp_path / "moved")
    if fate == "gone":
        shutil.rmtree(model)
    else:
        replace(Card.load(model), neutral_bias=0).save(model)
    with pytest.raises(UserError, match=f"{label}, which is no longer in .* Give --model"):
        add(database, "3")
    assert list(stored(database)) == ["1", "2"]
    add(database, "3", moved)
    add(database, "4")
    assert tags(database) == [(label, None, "neutral")] * 4


def test_a_running_service_takes_up_a_model_that_was_retrained_in_its_folder(database, model):
    add(database, "1", model)
    with closing(Pipeline(database, Settings())) as service:
        service.ingest([Submission(review("2"))])
        replace(Card.load(model), neutral_bias=0).save(model)
        add(database, "3", model)
        service.adopt_taggers()
        service.ingest([Submission(review("4"))])
        service.catch_up()
    assert tags(database) == [(Card.load(model).label, None, "positive")] * 4


def test_commands_need_the_model_only_to_read_new_words(command, database, model, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text(f"review_id,category,text\n{name},bags,Great zip.\n")
    (tmp_path / "bags.json").write_bytes(lexicon_of("bags", {"a1": ["zip"]}).to_json())
    label = Card.load(model).label
    command("run", "a.csv", "--model", "model")
    command("run", "b.csv")
    shutil.rmtree(model)
    own_models._card.cache_clear()  # A new process would not remember the folder.
    assert "--model" in command("run", "c.csv", status=2).stderr
    command("lexicon", "publish", "bags.json")
    assert tags(database) == [(label, "zip", "neutral")] * 2
