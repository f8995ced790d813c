from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count

import ingesting
import numpy as np
import pytest
from ingesting import ask, finish_reassigning
from kettles import SAID, ids, put, review
from msgspec.structs import replace

import aspectstream
from aspectstream.models.discovery.align_versions import align_versions
from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.discovery.growth import Growth
from aspectstream.models.discovery.options import MULTILINGUAL_ENCODER
from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.edits import AddAspect, Merge
from aspectstream.models.lexicon.lexicon import Aspect, Baseline, Lexicon
from aspectstream.models.problems.definitions import fit_definition
from aspectstream.processors import curation
from aspectstream.processors.alerts.detection import detect_in_history
from aspectstream.processors.defining import add_aspect, refit_definitions
from aspectstream.processors.queries.alerts import all_alerts
from aspectstream.processors.queries.aspects import category_view
from aspectstream.processors.queries.problems import problems
from aspectstream.processors.queries.trends import all_weekly, trends
from aspectstream.processors.queries.versions import lexicon_of, versions
from aspectstream.processors.users.erasure import erase

LEAKS = AddAspect("leaks", ["Water drips from it.", "It leaves a puddle."])


def define(encoding, edit):
    lexicon = add_aspect(encoding, "kettles", None, edit)
    finish_reassigning(encoding.database)
    return lexicon


def complaining(database, name):
    return {
        review_id
        for review_id, each in ingesting.stored(database).items()
        if any(name in (m.aspect, m.sub_aspect) and m.polarity == "negative" for m in each.mentions)
    }


def test_it_is_counted_in_history_and_in_the_stream_beside_the_aspects_of_terms(kettles):
    of_lids = complaining(kettles.database, "lid")
    define(kettles, LEAKS)
    assert complaining(kettles.database, "leaks") == ids("leak")
    assert complaining(kettles.database, "lid") == of_lids != set()
    put(kettles.database, [review("new", "Dripping water, always.", 2), review("no", "Ugly.", 2)])
    assert complaining(kettles.database, "leaks") == {"new", *ids("leak")}
    [trend] = ask(kettles.database, trends, ["leaks"])
    assert sum(week.negative for week in trend.weeks) == 7
    assert "leaks" in [row.aspect for row in ask(kettles.database, problems, kettles)]


def test_it_learns_the_wordings_of_later_reviews_once(sqlite_kettles):
    database = sqlite_kettles.database
    define(sqlite_kettles, LEAKS)
    key = ingesting.corpus_of(database, "kettles").key
    assert refit_definitions(sqlite_kettles, key) is None
    put(database, [review("later", "Sadly liquid seeps out underneath.", 2)])
    assert "later" not in complaining(database, "leaks")
    [definition] = refit_definitions(sqlite_kettles, key).aspects[-1].definitions
    finish_reassigning(database)
    assert complaining(database, "leaks") == {"later", *ids("leak")}
    assert definition.examples == LEAKS.examples
    assert refit_definitions(sqlite_kettles, key) is None


def test_rejecting_and_accepting_sharpen_it(sqlite_kettles):
    database, steam = sqlite_kettles.database, "Steam leaks from the spout."
    put(database, [review("steam", steam, 2), review("wet", "The worktop ends up soaked.", 2)])
    define(sqlite_kettles, LEAKS)
    assert "steam" in complaining(database, "leaks")
    more = AddAspect("Leaks", ["The worktop ends up soaked."], [steam])
    [definition] = define(sqlite_kettles, more).aspects[-1].definitions
    assert complaining(database, "leaks") == {"wet", *ids("leak")}
    assert (len(definition.examples), definition.rejected) == (3, [steam])


def test_a_sub_aspect_leaves_out_its_opposite(sqlite_kettles):
    define(sqlite_kettles, AddAspect("too short", ["The cord is short."], aspect="cord"))
    assert complaining(sqlite_kettles.database, "too short") == ids("short")
    [cord] = [a for a in ask(sqlite_kettles.database, category_view).aspects if a.aspect == "cord"]
    assert (cord.negative, [(s.name, s.negative) for s in cord.sub_aspects]) == (
        7,
        [("too short", 4)],
    )


def test_a_sub_aspect_has_its_own_trend_and_its_own_weekly_rows(kettles):
    database = kettles.database
    define(kettles, AddAspect("too short", ["The cord is short."], aspect="cord"))
    product = ingesting.stored(database)[min(ids("short"))].product_id
    for wanted in ({}, {"product": product}, {"stars": "1-5"}):
        whole, part = ask(database, trends, ["cord", "Too short"], **wanted)
        assert ask(database, partial(trends, sub_aspect="too short"), ["cord"], **wanted) == [part]
        assert (whole.sub_aspect, part.aspect, part.sub_aspect) == (None, "cord", "too short")
        assert [sum(week.negative for week in each.weeks) for each in (whole, part)] == [7, 4]
    for by_product in (True, False):
        counted = Counter()
        for row in ask(database, partial(all_weekly, by_product=by_product)):
            counted[row.aspect, row.sub_aspect] += row.negative
        assert (counted["cord", None], counted["cord", "too short"]) == (7, 4)
    with pytest.raises(UserError, match="no sub-aspect 'too short'"):
        ask(database, partial(trends, sub_aspect="too short"), ["lid"])


@pytest.mark.parametrize("under", [None, "lid"])
def test_it_raises_its_own_alert_when_its_complaints_rise_and_not_before(sqlite_kettles, under):
    database = sqlite_kettles.database

    def arrive(name, texts, day):
        dates = (datetime(2026, 6, day, tzinfo=UTC) + timedelta(minutes=n) for n in count())
        sent = [review(f"{name}{n}", text, 2) for n, text in enumerate(texts)]
        ingesting.put(
            database,
            [replace(each, created_at=next(dates)) for each in sent],
            ingesting.by_tagger,
            from_file=False,
        )

    usual = ["Lovely kettle."] * 19 + ["The lid leaks water."]
    detect_in_history(database)
    arrive("before", usual * 6, 1)
    define(sqlite_kettles, AddAspect("leaks", LEAKS.examples, aspect=under))
    arrive("after", usual * 5, 2)
    assert ask(database, all_alerts) == []
    arrive("rising", usual[-2:] * 12, 3)
    alert = ask(database, all_alerts)[-1]
    assert (alert.aspect, alert.sub_aspect) == (("lid", "leaks") if under else ("leaks", None))
    assert alert.open and alert.title.startswith("Complaints about leaks")


def test_it_survives_retraining_and_a_merge(sqlite_kettles):
    defined = define(sqlite_kettles, LEAKS)
    fresh = Lexicon(
        category="kettles", method="default", aspects=[Aspect(name="spout", terms=["spout"])]
    )
    later = align_versions(defined, fresh, Growth(Baseline(), {"spout": 50}), 25)
    [leaks] = [aspect for aspect in later.aspects if aspect.name == "leaks"]
    assert (leaks.id, leaks.definitions) == (
        defined.aspects[-1].id,
        defined.aspects[-1].definitions,
    )
    corpus = ingesting.corpus_of(sqlite_kettles.database, "kettles")
    with sqlite_kettles.database.write() as db:
        curation.edit(db, corpus, Merge("leaks", into="lid"))
    finish_reassigning(sqlite_kettles.database)
    assert complaining(sqlite_kettles.database, "lid") >= ids("leak")


def test_an_erased_users_sentence_leaves_every_version(sqlite_kettles):
    quoted = SAID["leak"][1][4]
    assert "puddle" in define(sqlite_kettles, AddAspect("leaks", [quoted])).to_json().decode()
    erase(sqlite_kettles.database, "leak-4", lambda _: set())
    with sqlite_kettles.database.read() as db:
        kept = lexicon_of(db, "kettles").to_json().decode() + str(list(versions(db)))
    assert "puddle" not in kept and "leaks" in kept


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (AddAspect(" ?"), "a word or a phrase"),
        (AddAspect("leaks", ["x" * 2000]), "up to 500 texts"),
        (AddAspect("leaks", ["..."]), "no letters"),
        (AddAspect("leaks", ["wet"], ["wet"]), "both"),
        (AddAspect("leaks", aspect="handle"), "no aspect 'handle'"),
    ],
)
def test_a_mistake_names_its_cause(sqlite_kettles, edit, cause):
    with pytest.raises(UserError, match=cause):
        define(sqlite_kettles, edit)


def test_the_function_counts_it_and_tagging_then_needs_no_encoder(sqlite_kettles, tmp_path):
    state = tmp_path / ".aspectstream"
    lexicon = aspectstream.add_aspect(
        "kettles", "leaks", state, examples=LEAKS.examples, terms="gasket"
    )
    assert complaining(sqlite_kettles.database, "leaks") == ids("leak")
    tagged = aspectstream.tag(["Awful, it leaks water everywhere.", "The gasket is bad."], lexicon)
    assert all("leaks" in [m.aspect for m in each.mentions] for each in tagged)


def test_a_korean_aspect_does_not_take_in_other_complaints(downloaded_encoder):
    subjects = ["허리가", "기장이", "소매가", "어깨가", "밑단이", "주머니가", "원단이", "색깔이"]
    faults = [
        "너무 작아요",
        "생각보다 커요",
        "많이 얇네요",
        "별로예요",
        "이상해요",
        "불편해요",
    ]
    others = [f"{subject} {fault}" for subject in subjects for fault in faults]
    zips = ["지퍼가 자꾸 걸려요", "지퍼가 안 올라가요", "지퍼 불량이네요"]
    clauses, model = [*zips, *others], load_encoder(MULTILINGUAL_ENCODER)
    examples = ["지퍼가 한 번 만에 고장났어요", "지퍼가 터졌어요"]
    sides = np.full(len(clauses), -1, np.float32)
    definition = fit_definition(
        "지퍼 고장", examples, [], clauses, sides, model.word_pieces, model.embed
    )
    assert list(filter(definition.covers, clauses)) == zips
