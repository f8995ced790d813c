import os
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest
from ingesting import finish_reassigning, put, text_saying
from music_shop import reviews_of

from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.lexicon.edits import RemoveTerm
from aspectstream.processors import curation, dead_letters, lexicons, times
from aspectstream.processors.dead_letters import DeadLetter
from aspectstream.processors.ingest.admit import Revision
from aspectstream.processors.queries.alerts import all_alerts
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.queries.profiles import all_profiles
from aspectstream.processors.users.erasure import Erased
from aspectstream.processors.users.fitting import refit
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.runtime import erasing
from aspectstream.streams.runtime.erasing import expire_unusable_records
from aspectstream.streams.runtime.importing import import_files
from aspectstream.streams.runtime.pipeline import open_pipeline


def review(review_id, user_id, text, **more):
    return {"review_id": review_id, "user_id": user_id, "product_id": "p", "text": text, **more}


def add_made_up(shop, *said):
    """Each is a user and what they say, as `text_saying` takes it, an hour after the last."""
    first, start = len(shop.numbers()[0]), datetime(2026, 1, 1, tzinfo=UTC)
    rows = [
        review(f"m{at}", user, text_saying(words), created_at=start + timedelta(hours=at))
        for at, (user, words) in enumerate(said, first)
    ]
    put(shop.database, reviews_of(rows))


def run(shop, name, *lines):
    """Import a CSV file with these lines."""
    path = shop.settings.state.with_name(name)
    path.write_text("\n".join(lines) + "\n")
    with open_pipeline(shop.settings) as pipeline:
        return import_files(pipeline, [path], ReadOptions(category="music"), BuildOptions())


def keep_letters(shop, *records):
    """Each is a Kafka record's key and value."""
    letters = [
        DeadLetter(source="reviews/0", position=at, reason="unusable", original=value, key=key)
        for at, (key, value) in enumerate(records)
    ]
    with shop.database.write() as db:
        dead_letters.keep(db, letters)


def letters_left(shop):
    with shop.database.read() as db:
        return [letter.position for letter in dead_letters.all_letters(db)]


def rejected_rows(shop):
    files = sorted(shop.settings.rejects_folder.glob("*.csv"))
    return [row for path in files for row in path.read_text("utf-8-sig").splitlines()[1:]]


@pytest.fixture
def shop(shop):
    shop.publish(sound="sound", price="price")
    shop.add(review("a", "ann", "Great sound. The price is fair."), review("b", "bob", "Lovely."))
    return shop


def test_nothing_of_an_erased_user_is_left_or_comes_back(shop):
    before, untaught = shop.numbers(), shop.slang_polarities()
    shop.teach_slang(user_id="zelda", product_id="p")
    theirs = review("z", "zelda", "My xylophone sounds great.", extra={"order": "quixotic"})
    shop.add(theirs)
    shop.learn()
    refit(shop.database)
    keep_letters(shop, (None, b'{"user_id": "zelda", "te'), (None, b'{"user_id": "zeldo"'))
    assert {"learners", "review_contents"} <= shop.holding("xylophone")
    assert shop.dump()["recommender"]

    assert shop.erase("zelda") == Erased(reviews=21, dead_letters=1)
    shop.add(theirs, review("y", "zelda", "A xylophone."))
    unsigned = review("z", None, "My xylophone, with no name.")
    shop.add(unsigned, from_file=True, revision=Revision(times.now(), 1))

    for trace in ("zelda", "xylophone", "filthy", "quixotic"):
        assert shop.holding(trace) == set()
    assert letters_left(shop) == [1]
    assert not shop.dump()["recommender"]
    assert (shop.numbers(), shop.slang_polarities()) == (before, untaught)
    assert [each.user_id for each in shop.ask(all_profiles)] == ["ann", "bob"]
    assert shop.erase("zelda") == Erased()


def test_erasing_one_user_keeps_what_others_taught(shop):
    shop.teach_slang(user_id="bob")
    shop.learn()
    taught = shop.slang_polarities()
    shop.erase("ann")
    assert shop.slang_polarities() == taught
    assert taught.count("positive") >= 8


def test_alerts_lose_their_quotes_and_one_that_needed_them_goes(shop):
    shop.publish(sound="sound xylophone", price="price")
    add_made_up(shop, *[("ann", "+sound +price")] * 200)
    add_made_up(shop, ("zelda", "-xylophone -kazoo"), *[(f"u{n}", "-sound") for n in range(3)])
    add_made_up(shop, *[(user, "-price") for user in ("zelda", "u0", "u1", "bob")])
    assert [each.aspect for each in shop.ask(all_alerts)] == ["sound", "price"]
    assert {"alerts", "detectors"} <= shop.holding("xylophone")
    assert "detectors" in shop.holding("kazoo")

    shop.erase("zelda")
    assert [each.count for each in shop.ask(all_alerts)] == [3, 3]
    assert shop.holding("kazoo") == set()
    # The shop listed this word itself.
    assert {name for name in shop.holding("xylophone") if "sqlite" not in name} == {"lexicons"}
    shop.erase("bob")
    [left] = shop.ask(all_alerts)
    assert {shop.get(each.review_id).user_id for each in left.evidence} == {"u0", "u1", "u2"}


def test_terms_that_only_they_used_leave_every_version_of_the_lexicon(shop):
    add_made_up(shop, ("zelda", "-xylophone -kazoo -theremin -strap"), ("bob", "+straps +sound"))
    shop.publish("default", sound="sound theremin", xylophone="xylophone strap", kazoo="kazoo")
    with shop.database.write() as db:
        curation.edit(db, shop.corpus, RemoveTerm("theremin"))
    finish_reassigning(shop.database)
    assert {"lexicons", "lexicon_history"} <= shop.holding("theremin")

    shop.erase("zelda")
    for trace in ("zelda", "xylophone", "kazoo", "theremin"):
        assert shop.holding(trace) == set()
    with shop.database.read() as db:
        assert [each.name for each in lexicons.live(db, shop.corpus).aspects] == ["sound", "strap"]
    counted = {row.aspect: (row.positive, row.negative) for row in shop.ask(all_aspects)}
    assert counted == {"sound": (2, 0), "strap": (1, 0)}


def test_a_categorys_only_author_leaves_no_name_of_an_aspect(small_shop):
    add_made_up(small_shop, ("zelda", "-xylophone"))
    small_shop.publish("default", xylophone="xylophone")
    assert "aspects" in small_shop.holding("xylophone")
    small_shop.erase("zelda")
    assert small_shop.holding("xylophone") == set()


def test_a_long_read_does_not_hold_up_an_erasure(small_shop, monkeypatch, caplog):
    monkeypatch.setattr(erasing, "_WAIT_SECONDS", 0.01)
    small_shop.add(review("z", "zelda", "A xylophone."))
    with small_shop.database.read() as db:
        db.exec_driver_sql("SELECT * FROM reviews").all()
        assert small_shop.erase("zelda").reviews == 1
    assert "Erase again" in caplog.text
    small_shop.erase("zelda")
    assert small_shop.holding("xylophone") == set()


def test_an_erased_users_review_does_not_come_back_in_a_version_that_names_no_user(shop):
    shop.add(review("hers", "zelda", "Good."))
    shop.erase("zelda")
    assert shop.add(review("hers", None, "Good, I think.")) == []
    assert (
        shop.add(review("hers", None, "Good.", updated_at=datetime(2090, 1, 1, tzinfo=UTC))) == []
    )


def test_a_name_is_no_user_so_erasing_john_spares_other_johns(shop):
    run(shop, "march.csv", "author,rating,text", "John,5,A lovely warm sound from this amp.")
    assert shop.erase("John") == Erased()
    later = run(shop, "april.csv", "author,rating,text", "John,1,The price is far too high here.")
    assert (later.new, later.withheld, len(shop.numbers()[0])) == (1, 0, 4)
    assert [each.user_id for each in shop.ask(all_profiles)] == ["ann", "bob"]


def test_an_address_is_erased_in_any_case_whether_it_was_imported_or_posted(shop):
    run(shop, "shop.csv", "email,rating,text", "Zelda@example.com,5,A lovely warm sound it has.")
    shop.add(review("posted", "ZELDA@example.com", "Good."))
    assert shop.erase("zelda@Example.com").reviews == 2
    assert shop.add(review("later", "Zelda@EXAMPLE.com", "Good.")) == []
    assert shop.holding("zelda") == set()


def test_a_short_id_takes_only_its_own_unusable_records(shop):
    good = [f"{number},amp,4,A lovely warm sound from amp {number}." for number in range(10, 20)]
    bad = ["5,amp,eleven,Theirs.", "6,5,eleven,Of product 5.", "7,amp,5,Too,many,cells"]
    run(shop, "shop.csv", "user_id,product_id,rating,text", *good, *bad)
    shop.add(review("9", "5", "Good."))
    keep_letters(
        shop,
        (None, b'{"user_id": 6, "rating": 5, "created_at": "never"}'),
        (b"9", b'{"review_id": "10", "product_id": "9", "user_id": "6", "rating": 50}'),
        (None, b'\0\0\0\0\7{"user_id": "5", "rating": 4}'),
        (b"5", b"\xff unreadable"),
        (b"9", b'{"rating": 50}'),
        (None, b'{"review_id": "9", "rating": 50}'),
    )
    assert rejected_rows(shop) == bad
    assert shop.erase("5") == Erased(reviews=1, dead_letters=5)
    assert (rejected_rows(shop), letters_left(shop)) == (bad[1:], [0, 1])


def test_the_marker_cannot_be_worked_out_from_the_id(shop, new_settings):
    other = type(shop)(new_settings())
    for each in (shop, other):
        each.erase("zelda")
    [ours], [theirs] = shop.dump()["erased_users"], other.dump()["erased_users"]
    other.close()
    assert ours != theirs
    for guess in (b"zelda", b"aspectstream user zelda"):
        assert shop.holding(sha256(guess).hexdigest()) == set()


def test_unusable_records_are_kept_only_for_their_retention(shop, monkeypatch):
    good = [f"ann,4,A lovely warm sound from amp {number}." for number in range(5)]
    for name in ("old", "new"):
        run(shop, f"{name}.csv", "user_id,rating,text", *good, f"ann,eleven,Is {name}.")
    long_ago = time.time() - 31 * 86_400
    for path in shop.settings.rejects_folder.glob("old*"):
        os.utime(path, (long_ago, long_ago))
    with monkeypatch.context() as then:
        then.setattr(times, "now", lambda: int(long_ago * times.SECOND))
        keep_letters(shop, (None, b"{"), (None, b"{"))
    keep_letters(shop, (None, b"{"))

    expire_unusable_records(shop.database, replace(shop.settings, keep_rejected_days=32))
    assert (len(rejected_rows(shop)), len(letters_left(shop))) == (2, 2)
    run(shop, "any.csv", "user_id,rating,text", *good)
    assert (rejected_rows(shop), letters_left(shop)) == (["ann,eleven,Is new."], [0])
    assert not list(shop.settings.rejects_folder.glob("old*"))
