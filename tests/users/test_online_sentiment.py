import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ingesting import taggers
from music_shop import TAUGHT

from aspectstream.models.sentiment.emotions import CAPACITY, Cooccurrence
from aspectstream.models.sentiment.learner import Learner
from aspectstream.models.sentiment.prequential import PrequentialState
from aspectstream.models.sentiment.rating import refined_rating
from aspectstream.models.sentiment.weights import Adjuster, Example, correctness
from aspectstream.models.tagger.reading import POLARITIES
from aspectstream.processors.feedback.learning import learner_statuses

SURELY_NEGATIVE = (0.98, 0.01, 0.01)
examples = st.builds(
    Example,
    st.sampled_from(["bass", "case"]),
    st.sampled_from(["filthy", "not filthy", "very loud and filthy", "great", ""]),
    st.sampled_from([SURELY_NEGATIVE, (0.2, 0.5, 0.3), (0.0, 0.0, 1.0)]),
    st.sampled_from(POLARITIES),
)


@pytest.fixture(scope="module")
def demo_rows(demo_reviews):
    rows = map(json.loads, demo_reviews.read_text().splitlines())
    return [{"review_id": row["review_id"], "text": row["text"]} for row in rows]


def polarities(tagged):
    return [mention.polarity for review in tagged for mention in review.mentions]


def test_twenty_corrections_teach_one_category_a_word_and_little_else(shop, demo_rows):
    before = polarities(shop.add(*demo_rows))
    assert shop.slang_polarities().count("positive") <= 3
    shop.teach_slang()
    shop.learn()

    taught = shop.slang_polarities()
    assert taught.count("positive") >= 0.9 * len(taught) >= 8
    after = shop.tag(*demo_rows)
    assert sum(map(str.__ne__, before, polarities(after))) <= 0.02 * len(before)
    assert after[0].sentiment == "music/en@1"
    stored = shop.numbers()[0]
    assert [stored[each.review_id].mentions for each in after] == [each.mentions for each in after]
    here, hotel = shop.tag(
        {"review_id": "a", "text": "The sound is filthy."},
        {"review_id": "b", "text": "The room is filthy.", "category": "hotels"},
    )
    assert (here.polarity, hotel.polarity, hotel.sentiment) == ("positive", "negative", None)


def test_the_dictionary_grows_with_the_reviews_and_is_published_only_with_weights(small_shop):
    texts = ["I love the crisp sound.", "Awful, muddy sound."] * 100
    small_shop.add(*({"review_id": str(at), "text": text} for at, text in enumerate(texts)))
    small_shop.learn()
    assert small_shop.corpus.sentiment_version == 0
    small_shop.teach_slang()
    small_shop.learn()
    emotions = small_shop.sentiment().emotions
    assert emotions["crisp"] > 0 > emotions["muddy"]
    assert "sound" not in emotions
    before = small_shop.dump()
    small_shop.learn()
    assert small_shop.dump() == before


def test_weights_that_would_do_worse_are_withheld(small_shop):
    small_shop.teach_slang("a")
    small_shop.teach_slang("b")
    small_shop.learn()
    small_shop.teach_slang("c", polarity="negative")
    small_shop.learn()
    with small_shop.database.read() as db:
        [standing] = learner_statuses(db).values()
    assert (standing.version, standing.scored, standing.withheld) == (1, 60, True)
    assert small_shop.slang_polarities().count("positive") >= 8


def test_corrections_go_with_their_reviews_and_are_unlearnt(small_shop):
    untaught = small_shop.slang_polarities()
    small_shop.teach_slang()
    small_shop.learn()
    small_shop.add(*({"review_id": f"t{at}", "deleted": True} for at in range(len(TAUGHT))))
    small_shop.learn()
    assert small_shop.slang_polarities() == untaught
    assert small_shop.sentiment().weights == {}


def test_tags_do_not_depend_on_the_batch(small_shop, demo_rows):
    small_shop.teach_slang()
    small_shop.learn()
    together = small_shop.tag(*demo_rows[:20])
    assert [small_shop.tag(row)[0] for row in demo_rows[:20]] == together


def test_with_no_weights_the_tagger_is_agreed_with(demo_rows):
    texts = [row["text"] for row in demo_rows[:100]]
    plain, adjusted = taggers().get("en").read(texts), taggers().get("en").read(texts)
    Adjuster({}, {}).adjust(zip(adjusted, texts, strict=True))
    assert sum(len(reading.findings) for reading in plain) > len(texts)
    for ours, theirs in zip(adjusted, plain, strict=True):
        assert [each.polarity for each in ours.findings] == [f.polarity for f in theirs.findings]
        expected = [finding.score for finding in theirs.findings]
        assert [each.score for each in ours.findings] == pytest.approx(expected, abs=0.01)


@given(st.lists(examples, max_size=20), examples)
def test_published_weights_answer_as_the_learner_does(taught, asked):
    learner = Learner({}, Cooccurrence())
    for example in taught:
        learner.learn(example)
    resumed = Learner(learner.weights, Cooccurrence())
    [published] = correctness(Adjuster(learner.weights, learner.emotions), [asked])
    assert published == learner.learn(asked) == resumed.learn(asked)
    assert resumed.weights == learner.weights


@given(st.lists(examples, max_size=30), st.integers(1, 10))
def test_weights_that_pass_never_do_worse_on_the_examples_so_far(taught, step):
    state, seen, live = PrequentialState(), Cooccurrence(), Adjuster({}, {})
    for stop in range(step, len(taught) + 1, step):
        if state.update(taught[:stop], seen, live):
            before, live = live, Adjuster(state.weights, seen.emotions())
            assert sum(correctness(live, taught[:stop])) >= sum(correctness(before, taught[:stop]))
        assert state.scored == stop


def test_a_run_of_surprises_is_counted_once_as_drift():
    state, seen, live = PrequentialState(), Cooccurrence(), Adjuster({}, {})
    taught = [Example("case", f"word{at}", SURELY_NEGATIVE, "negative") for at in range(300)]
    state.update(taught, seen, live)
    assert (state.drifts, state.right) == (0, 300)
    taught += [Example(f"t{at}", f"new{at}", SURELY_NEGATIVE, "positive") for at in range(40)]
    state.update(taught, seen, live)
    state.update(taught, seen, live)
    assert (state.drifts, state.right) == (1, 300)


def test_a_few_corrections_do_not_overturn_a_word_that_everyone_uses():
    seen = Cooccurrence()
    seen.add(["Great case"] * 2000)
    learner = Learner({}, seen)
    sarcasm = Example("case", "great", (0.01, 0.01, 0.98), "negative")
    assert not any(learner.learn(sarcasm) for _ in range(20))


def test_the_dictionary_is_bounded_and_keeps_what_is_common():
    seen = Cooccurrence()
    for at in range(3 * CAPACITY):
        seen.add([f"love crisp w{at}" if at % 2 else f"awful muddy w{at}"])
        assert len(seen.words) <= CAPACITY
    assert seen.emotions()["crisp"] > 0 > seen.emotions()["muddy"]


@given(st.none() | st.integers(1, 5), st.floats(-1, 1), st.floats(-1, 1))
def test_a_refined_rating_keeps_the_stars_and_rises_with_the_tone(stars, tone, other):
    low, high = (refined_rating(stars, each) for each in sorted([tone, other]))
    assert (stars or 1) + 0.09 < low <= high < (stars or 5) + 0.91


def test_tagging_imports_nothing_heavy():
    check = """
import sys, aspectstream.processors.ingest.store
sys.exit(", ".join({"river", "scipy", "sklearn"} & set(sys.modules)) or None)
"""
    subprocess.run([sys.executable, "-c", check], check=True)
