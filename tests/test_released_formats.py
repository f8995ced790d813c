"""What a release stored opens, whole, in this one. Never regenerate these files: add a folder.

`format-2` is 0.1.0's small state, as the last version to write format 2 migrated and updated it.
`format-4` is one product of the demo, with live reviews, corrections, an added sub-aspect, a
deletion, an erasure, the vectors of its clauses, and an alert that the webhook has yet to accept.
`format-5` is the same product with an aspect defined by meaning, corrections of each kind, an
acknowledged alert and an open one. Its `lexicon.json`, in format 2, has facets and that definition.
All the reviews are model-written.
"""

import gzip
import json
import lzma
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from operator import itemgetter
from pathlib import Path

import pytest
from sqlalchemy import select

import aspectstream
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.lexicon import Lexicon
from aspectstream.models.tagger.card import BUNDLED, Card
from aspectstream.processors import corpora, corrections, lexicons
from aspectstream.processors.alerts import deliveries
from aspectstream.processors.alerts.deliveries import Reply
from aspectstream.processors.database import schema
from aspectstream.processors.database.migrations import FORMAT
from aspectstream.processors.feedback.learning import learner_statuses
from aspectstream.streams.cli import app
from aspectstream.streams.runtime import own_models
from aspectstream.streams.runtime.agent import Agent
from aspectstream.streams.runtime.pipeline import open_pipeline
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Schedule, Settings

RELEASED = Path(__file__).parent / "released"
SHOP = RELEASED / "0.1.0" / "shop"
"""What 0.1.0 made of `reviews.jsonl`, live edits and deletions, an erasure and `feedback.jsonl`.

Most of `headphones` was tagged before its weights were published. `coffee-makers` has a lexicon
that its reviews have yet to be tagged by, and a second spelling with a lexicon of its own.
"""
EXPORTS = ("reviews", "aspects", "weekly", "alerts", "profiles")
ERASED_USER = "u128"
TODAYS_TAGGER = Card.load(BUNDLED / "en").label
KILLED_IN = """
import os, signal, sys
from aspectstream.streams.cli import app
from aspectstream.streams.runtime.format_1 import importer

step = getattr(importer, sys.argv[1])

def fatal(db, *arguments):
    db.exec_driver_sql("PRAGMA cache_size = 1")  # So that its pages reach the disk.
    step(db, *arguments)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(importer, sys.argv[1], fatal)
app(["export", "alerts", "--state", sys.argv[2]])
"""


class Shop:
    """Runs commands in this process."""

    def __init__(self, settings):
        self.settings, self.folder = settings, settings.state.parent
        self.flags = ["--state", str(settings.state)]
        self.flags += ["--database", settings.database] if settings.database else []

    def run(self, *words):
        app([*map(str, words), *self.flags], standalone_mode=False)

    def give(self, command, rows, *flags):
        (self.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.run(command, self.folder / "rows.jsonl", *flags)

    def export(self, kind):
        self.run("export", kind, "-o", self.folder / "export.jsonl")
        return list(map(json.loads, (self.folder / "export.jsonl").read_bytes().splitlines()))

    def exports(self):
        return {kind: self.export(kind) for kind in EXPORTS}

    def reviews(self):
        return {row["review_id"]: row for row in self.export("reviews")}

    def query(self, function, *arguments):
        with connect(self.settings) as database, database.read() as db:
            return function(db, *arguments)

    def corpus(self, category):
        return self.query(lambda db: corpora.CorpusIndex(db).find(category, "en"))

    def sql(self, statement, *values):
        """On the file as it is, with no migration."""
        with closing(sqlite3.connect(self.settings.state / "state.sqlite")) as db, db:
            return db.execute(statement, values).fetchall()


def unpacked(name):
    return lzma.decompress((SHOP / f"{name}.xz").read_bytes())


def as_exported_today(exports):
    """The same rows, with the profiles in order of id, and with a `clause` in every mention."""
    exports["profiles"].sort(key=itemgetter("user_id"))
    for review in exports["reviews"]:
        review["mentions"] = [{"clause": None} | mention for mention in review["mentions"]]
    return exports


def as_exported_then(exports, released):
    """Today's rows, without the fields of alerts and of weeks that the release did not have."""
    return exports | {
        kind: [{name: row[name] for name in released[kind][0]} for row in exports[kind]]
        for kind in ("alerts", "weekly")
    }


def headphones(exports):
    """The rows that merging the spellings of the other category must leave as they were."""

    def is_kept(row):
        if "category" in row:
            return row["category"] == "headphones"
        return not row["user_id"].startswith("c")

    return {kind: list(filter(is_kept, rows)) for kind, rows in exports.items()}


@pytest.fixture
def shop(tmp_path):
    (state := tmp_path / ".aspectstream").mkdir()
    (state / "state.sqlite").write_bytes(unpacked("state.sqlite"))
    (tmp_path / "reviews.jsonl").write_bytes(unpacked("reviews.jsonl"))
    return Shop(Settings(state))


@pytest.fixture(scope="module")
def released():
    """The release's own exports, with NUL mended."""
    exports = as_exported_today(json.loads(unpacked("exports.json")))
    [odd] = (row for row in exports["reviews"] if row["review_id"] == "nul")
    assert "\0" in odd["text"] and odd["extra"] == {"note": "a\0b"}
    odd |= {"text": odd["text"].replace("\0", "\ufffd"), "extra": {"note": "a\ufffdb"}}
    return exports


@pytest.fixture(params=sorted(folder.name for folder in RELEASED.iterdir()))
def release(request, tmp_path):
    (tmp_path / ".aspectstream").mkdir()
    stored = gzip.decompress((RELEASED / request.param / "state.sqlite.gz").read_bytes())
    (tmp_path / ".aspectstream" / "state.sqlite").write_bytes(stored)
    return RELEASED / request.param


def test_the_state_gives_the_exports_that_it_gave(release, command):
    stored = json.loads(gzip.decompress((release / "exports.json.gz").read_bytes()))
    for kind, rows in as_exported_today(stored).items():
        exported = command("export", kind).rows
        if kind == "weekly" and "sub_aspect" not in rows[0]:  # Those now have rows of their own.
            exported = [row for row in exported if not row["sub_aspect"]]
        pairs = zip(exported, rows, strict=True)
        assert rows and [{name: new[name] for name in old} for new, old in pairs] == rows


def test_the_state_keeps_its_markers_corrections_and_versions(release, command, tmp_path):
    again = [{"review_id": "deleted", "text": "Back."}, {"user_id": "erased", "text": "Back."}]
    (tmp_path / "again.jsonl").write_text("\n".join(map(json.dumps, again)))
    before = list(aspectstream.reviews(tmp_path / ".aspectstream"))
    command("run", "again.jsonl", "--category", "headphones")
    command("lexicon", "rollback", "headphones", 1)
    after = list(aspectstream.reviews(tmp_path / ".aspectstream"))
    assert [each.review_id for each in after] == [each.review_id for each in before]
    assert sum(each.corrections for each in after) == sum(each.corrections for each in before) > 0
    assert all(each.sentiment and each.lexicon == "headphones/en@3" for each in after)


@pytest.mark.parametrize("release", ["format-4"], indirect=True)
def test_format_4s_alerts_detectors_deliveries_and_vectors_carry_on(release, tmp_path):
    shop = Shop(Settings(tmp_path / ".aspectstream"))
    kept = ["alerts", "alert_reviews", "detectors"]
    kept += ["clause_vectors", "clause_groups"]
    before = [shop.sql(f"SELECT * FROM {table}") for table in kept]
    battery, microphone = shop.export("alerts")
    assert all(before) and [shop.sql(f"SELECT * FROM {table}") for table in kept] == before
    assert microphone["title"] == "Complaints about sound (“microphone”) are up"
    sent = []
    with connect(shop.settings) as database:
        deliveries.deliver(database, lambda alert: Reply(not sent.append(alert.id)))
    assert sent == [microphone["id"]]

    about = {"category": "headphones", "product_id": battery["product_id"], "rating": 1}
    more = about | {"created_at": "2026-10-01", "text": "The microphone is terrible."}
    shop.give("run", [more | {"review_id": f"more{n}"} for n in range(10)])
    shop.run("alerts", "ack", battery["id"])
    found = [(each["status"], each["complaints"]) for each in shop.export("alerts")]
    assert found == [("acknowledged", battery["complaints"]), ("open", microphone["count"] + 10)]
    assert "drains overnight" in {row["sub_aspect"] for row in shop.export("weekly")}

    gone, *staying = microphone["evidence"]
    shop.run("erase", shop.reviews()[gone["review_id"]]["user_id"])
    assert shop.export("alerts")[1]["evidence"] == staying


@pytest.mark.parametrize("release", ["format-5"], indirect=True)
def test_format_5s_alerts_and_defined_aspect_carry_on_with_either_engine(
    release, new_settings, tmp_path
):
    shop = Shop(Settings(tmp_path / ".aspectstream", new_settings().database))
    if shop.settings.database:
        shop.run("migrate")
    battery, microphone = shop.export("alerts")
    assert (battery["status"], microphone["status"]) == ("acknowledged", "open")
    sent = []
    with connect(shop.settings) as database:
        deliveries.deliver(database, lambda alert: Reply(not sent.append(alert.id)))
    assert sent == [microphone["id"]]

    about = {"category": "headphones", "product_id": battery["product_id"], "rating": 1}
    more = about | {"created_at": "2026-10-01", "text": "The microphone is terrible."}
    drained = more | {"review_id": "drained", "text": "The battery loses charge while it is off."}
    shop.give("run", [drained, *(more | {"review_id": f"more{n}"} for n in range(10))])
    found = [(each["id"], each["status"]) for each in shop.export("alerts")]
    assert found == [(battery["id"], "acknowledged"), (microphone["id"], "open")]
    assert shop.export("alerts")[1]["complaints"] == microphone["complaints"] + 10
    assert "drains overnight" in {m["aspect"] for m in shop.reviews()["drained"]["mentions"]}


def by_a_run(shop):
    shop.give("run", [{"review_id": "deleted", "text": "Back."}], "--category", "headphones")


def by_the_agent(shop):
    with open_pipeline(shop.settings) as pipeline:
        agent = Agent(pipeline, BuildOptions(), Schedule())
        agent._retrain_those_due = lambda: None
        agent.slow_tasks()
        assert shop.corpus("headphones").updating
        agent.follow_changes()


@pytest.mark.parametrize("catch_up", [by_a_run, by_the_agent])
@pytest.mark.parametrize("release", ["0.1.0", "format-2"], indirect=True)
def test_todays_tagger_reads_it_again_and_corrections_stay_in_force(release, tmp_path, catch_up):
    shop = Shop(Settings(tmp_path / ".aspectstream"))
    before, alerts = shop.reviews(), {alert["id"] for alert in shop.export("alerts")}
    assert {row["model"] for row in before.values()} == {"en@1"} != {TODAYS_TAGGER}
    assert shop.query(own_models.labels) == ()
    old_totals = shop.export("aspects")
    catch_up(shop)
    after = shop.reviews()
    assert after.keys() == before.keys() and not shop.corpus("headphones").updating
    assert {(row["model"], row["lexicon"]) for row in after.values()} == {
        (TODAYS_TAGGER, "headphones/en@2")
    }
    assert any(m["clause"] for row in after.values() for m in row["mentions"])
    assert alerts <= {alert["id"] for alert in shop.export("alerts")}

    corrected = [row for row in before.values() if row.get("corrections")]
    assert corrected
    for old in corrected:
        new = after[old["review_id"]]
        sure = [{m["polarity"] for m in r["mentions"] if m["confidence"] == 1} for r in (old, new)]
        assert new["corrections"] == old["corrections"] and sure[0] & sure[1]

    complaints = {
        (at, m["aspect"])
        for at, row in after.items()
        for m in row["mentions"]
        if m["polarity"] == "negative" and m["aspect"]
    }
    totals = shop.export("aspects")
    assert 0 < sum(row["negative"] for row in totals) <= len(complaints)
    assert totals != old_totals


def test_the_lexicon_still_tags():
    [review] = aspectstream.tag(["The batteries are awful."], SHOP.parent / "lexicon.json")
    assert [each.aspect for each in review.mentions] == ["stamina"]


def test_the_lexicon_in_format_2_still_tags_by_its_facets_and_its_definition():
    path = RELEASED / "format-5" / "lexicon.json"
    texts = ["It keeps disconnecting from my phone.", "It loses charge while it is off. Awful."]
    by_facet, by_definition = aspectstream.tag(texts, path)
    assert [each.aspect for each in by_facet.mentions] == ["connectivity"]
    assert "drains overnight" in [each.aspect for each in by_definition.mentions]


def test_the_lexicon_in_format_2_is_read_whole():
    stored = (RELEASED / "format-5" / "lexicon.json").read_bytes()
    then, now = json.loads(stored), json.loads(Lexicon.from_json(stored).to_json())
    assert then.pop("format") == 2 and then.items() <= now.items()


def test_a_shop_gives_the_exports_that_it_gave(shop, released):
    expected = headphones(released)
    assert all(expected.values())
    assert headphones(as_exported_then(shop.exports(), released)) == expected


def test_the_old_tables_go_and_the_release_would_refuse_the_folder(shop):
    assert shop.sql("PRAGMA user_version") == [(1,)]
    shop.export("alerts")
    assert shop.sql("PRAGMA user_version") == [(FORMAT,)]
    tables = {name for (name,) in shop.sql("SELECT name FROM sqlite_master")}
    assert "stored_reviews" in tables and tables.isdisjoint({"documents", "counts", "entries"})


@pytest.mark.parametrize("step", ["_import_detectors", "import_documents"])
def test_a_migration_that_is_killed_changes_nothing(shop, released, step):
    before = shop.sql("SELECT * FROM sqlite_master"), shop.sql("SELECT * FROM documents")
    words = [sys.executable, "-c", KILLED_IN, step, shop.settings.state]
    assert subprocess.run(words).returncode == -signal.SIGKILL
    assert (shop.settings.state / "state.sqlite-wal").stat().st_size
    assert (shop.sql("SELECT * FROM sqlite_master"), shop.sql("SELECT * FROM documents")) == before
    assert headphones(as_exported_then(shop.exports(), released)) == headphones(released)


def test_of_two_processes_that_open_it_at_once_one_migrates(shop, released):
    words = [Path(sys.executable).with_name("aspectstream"), "export", "reviews", *shop.flags]
    both = [subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in "ab"]
    [(first, said), (second, also_said)] = [process.communicate() for process in both]
    assert [process.returncode for process in both] == [0, 0], said + also_said
    assert first == second and len(first.splitlines()) == len(released["reviews"])
    assert (said + also_said).count(b"Migrating") == 1


def test_its_file_is_already_stored_and_undoes_no_edit_deletion_or_erasure(shop, command):
    before = {at: row.get("text") for at, row in shop.reviews().items()}
    assert before["r0001"].startswith("Edited") and before.keys().isdisjoint({"r0005", "r0013"})
    assert "already stored" in command("run", "reviews.jsonl").stderr
    assert {at: row.get("text") for at, row in shop.reviews().items()} == before


def test_a_later_file_is_ordered_against_the_old_versions(shop):
    stored = map(json.loads, unpacked("reviews.jsonl").splitlines())
    rows = {row["review_id"]: row | {"text": "Changed."} for row in stored}
    edits = [
        rows["r0001"],  # It was edited live, with no date.
        rows["r0003"] | {"updated_at": "2026-11-01T00:00:00Z"},  # Its edit is dated December.
        rows["r0005"],  # It was deleted live.
        rows["r0006"] | {"updated_at": "2040-01-01T00:00:00Z"},  # This very version was deleted.
        rows["r0008"] | {"review_id": "new", "user_id": ERASED_USER},
    ]
    shop.give("run", edits)
    after = shop.reviews()
    assert [at for at, row in after.items() if row.get("text") == "Changed."] == ["r0001"]


def test_spellings_become_one_category_under_the_fuller_ones_live_lexicon(shop, released):
    old = [row for row in released["reviews"] if row["category"].lower() == "coffee-makers"]
    new = [row for row in shop.export("reviews") if row["category"] != "headphones"]
    assert {row["review_id"] for row in new} == {row["review_id"] for row in old}
    assert {row["lexicon"] for row in new} == {"coffee-makers/en@5"}
    assert sum(row.get("corrections", 0) for row in new) == 3
    aspects = {(m["term"].lower(), m["aspect"]) for row in new for m in row["mentions"]}
    assert {("pot", None), ("lid", None), ("carafe", "carafe"), ("price", "price")} <= aspects
    assert aspects.isdisjoint({("pot", "carafe"), ("lid", "lid"), ("price", None)})

    corpus = shop.corpus("Coffee-Makers")
    history = shop.query(lexicons.history, corpus)
    assert [line.version for line in history] == [1, 2, 3, 4, 5] and corpus.updating
    assert history[3].reason == "From the category 'Coffee-Makers'. add-term lid spout"
    other, live = (shop.query(lexicons.version, corpus, number) for number in (4, 5))
    assert other.aspects[0].terms == ["lid", "spout"]
    ids = {aspect.name: aspect.id for aspect in live.aspects}
    assert other.aspects[0].id not in ids.values() and other.aspects[1].id == ids["carafe"]
    [alert] = (row for row in shop.export("alerts") if row["category"] == "coffee-makers")
    assert (alert["aspect_id"], alert["open"]) == (ids["carafe"], True)


def test_detectors_and_deliveries_carry_on(shop, released):
    # One review was stored as history and not yet tested. The other's corpus has no lexicon.
    untested = select(schema.untested_reviews.c.review_id)
    assert shop.query(lambda db: set(db.scalars(untested))) == {"untested", "korean"}
    sent = []
    with connect(shop.settings) as database:
        deliveries.deliver(database, lambda alert: Reply(not sent.append(alert.id)))
    assert sent == [alert["id"] for alert in released["alerts"][1:]]

    content = {"category": "headphones", "product_id": "orlume-studio-7", "text": "Nice colour."}
    later = {"created_at": "2026-12-20T00:00:00Z"}
    shop.give("run", [content | later | {"review_id": f"calm{n}"} for n in range(150)])
    is_open = {alert["aspect"]: alert["open"] for alert in shop.export("alerts") if alert["aspect"]}
    assert is_open == {"stamina": True, "carafe": True, "connectivity": False}


def test_weights_reach_the_older_reviews_and_then_an_edit_and_its_inverse_change_nothing(shop):
    assert shop.corpus("headphones").updating
    shop.run("run", shop.folder / "reviews.jsonl")
    before = shop.export("aspects")
    tagged = [row for row in shop.export("reviews") if row["lexicon"] == "headphones/en@3"]
    assert {row["sentiment"] for row in tagged} == {"headphones/en@1"}
    shop.run("lexicon", "remove-term", "headphones", "bass")
    assert shop.export("aspects") != before
    shop.run("lexicon", "add-term", "headphones", "sound", "bass")
    assert shop.export("aspects") == before


@pytest.mark.parametrize("polarity", [None, "positive"], ids=["withdrawn", "corrected back"])
def test_corrections_can_be_undone_and_are_then_unlearnt(shop, polarity):
    given = list(map(json.loads, (SHOP / "feedback.jsonl").read_text().splitlines()))
    assert sum(each.scored for each in shop.query(learner_statuses).values()) == 14
    shop.give("feedback", [each | {"polarity": polarity} for each in given])
    reviews = shop.reviews()
    for each in given:
        review = reviews[each["review_id"]]
        meant = [m for m in review["mentions"] if m["start"] == each["start"]]
        assert [m["polarity"] for m in meant if m["field"] == "text"] == ["positive"]
    assert not any("corrections" in row or "sentiment" in row for row in reviews.values())
    assert not shop.query(corrections.to_learn, shop.corpus("headphones").key)


@pytest.fixture
def own_model(shop, tmp_path):
    """The shop as it would be had it always given --model, with a copy of the bundled tagger."""
    folder = shutil.copytree(BUNDLED / "en", tmp_path / "model")
    relabel = "UPDATE documents SET value = CAST(replace(value, ?, ?) AS BLOB) WHERE collection = ?"
    shop.sql(relabel, '"model":"en@1"', f'"model":"{Card.load(folder).label}"', "reviews")
    return folder


def test_without_the_shops_tagger_it_opens_and_asks_for_that_later(shop, own_model, released):
    assert headphones(shop.exports())["aspects"] == headphones(released)["aspects"]
    coffee = [row for row in shop.export("reviews") if row["category"] == "coffee-makers"]
    aspects = {(m["term"].lower(), m["aspect"]) for row in coffee for m in row["mentions"]}
    assert ("carafe", "carafe") in aspects and aspects.isdisjoint(
        {("pot", "carafe"), ("lid", "lid")}
    )
    with pytest.raises(UserError, match="Give --model"):
        shop.give("run", [{"text": "Fine."}])
    shop.run("run", shop.folder / "reviews.jsonl", "--model", own_model)
    assert not shop.corpus("coffee-makers").updating
    assert shop.sql("SELECT count(*) FROM review_contents WHERE extraction IS NULL") == [(0,)]


def test_with_the_shops_tagger_it_remembers_that_and_reads_with_it(shop, own_model):
    shop.run("export", "alerts", "-o", shop.folder / "alerts.jsonl", "--model", own_model)
    shop.give("run", [{"review_id": "new", "text": "The sound is fine."}])
    assert shop.sql("SELECT count(*) FROM review_contents WHERE extraction IS NULL") == [(0,)]
    english = [row for row in shop.export("reviews") if row["language"] == "en"]
    assert {row["model"] for row in english} == {Card.load(own_model).label}


def tables_of(shop):
    def rows(db):
        return {
            table.name: sorted(db.execute(select(table)).all(), key=lambda row: repr(row[:4]))
            for table in schema.metadata.sorted_tables
        }

    return shop.query(rows)


def test_a_backup_is_a_state_folder_with_every_row(shop, tmp_path):
    shop.run("backup", tmp_path / "backup")
    assert tables_of(Shop(Settings(tmp_path / "backup"))) == tables_of(shop)
    with pytest.raises(UserError, match="exists already"):
        shop.run("backup", tmp_path / "backup")


def test_a_folder_goes_into_postgresql_and_comes_back_as_a_backup(shop, postgres_url, tmp_path):
    moved = Shop(Settings(shop.settings.state, postgres_url))
    moved.run("migrate")
    moved.run("backup", tmp_path / "backup")
    backup = Shop(Settings(tmp_path / "backup"))
    assert tables_of(moved) == tables_of(backup) == tables_of(shop)
    assert moved.exports() == backup.exports() == shop.exports()
    with pytest.raises(UserError, match="cannot be merged"):
        moved.run("migrate")

    for each in (moved, backup):
        each.run("export", "reviews", "--matching", "dreadful now", "-o", tmp_path / "found.jsonl")
        assert json.loads((tmp_path / "found.jsonl").read_bytes())["review_id"] == "r0001"
        each.give(
            "run", [{"review_id": "new", "text": "Hi."}, {"user_id": ERASED_USER, "text": "Hi."}]
        )
        assert each.reviews().keys() - shop.reviews().keys() == {"new"}
