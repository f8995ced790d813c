import random

import ingesting
import pytest
from ingesting import ask
from kettles import SAID, ids, put, review, reviews, stock
from sqlalchemy import select

from aspectstream.models.discovery import encoder
from aspectstream.models.errors import UserError
from aspectstream.processors.database.schema import clause_groups, clause_vectors
from aspectstream.processors.encoding import Encoding, NoEncoderError
from aspectstream.processors.queries.problems import problems, pros_and_cons
from aspectstream.processors.queries.recap import recap_corpora
from aspectstream.processors.queries.selection import Selection


def listed(encoding, side="negative", **wanted):
    return ask(encoding.database, problems, encoding, side, **wanted)


def rows_of(database, table):
    with database.read() as db:
        return db.execute(select(table)).all()


@pytest.fixture
def go_offline(monkeypatch):
    def refuse(_, adapted):
        raise UserError("Could not download the encoder.")

    return lambda: monkeypatch.setattr(encoder, "load_encoder", refuse)


def test_wordings_join_opposites_do_not_and_bare_disappointment_is_no_problem(kettles):
    found = listed(kettles)
    kinds = ("beep", "fire", "leak", "long", "short")
    assert sorted(map(sorted, (row.review_ids for row in found))) == [sorted(ids(k)) for k in kinds]
    [short] = [row for row in found if set(row.review_ids) == ids("short")]
    assert "short" in short.name and (short.aspect, short.aspect_id) == ("cord", "a1")
    others = [each.rating for each in reviews() if each.review_id not in ids("short")]
    assert (short.reviews, short.share) == (4, round(4 / len(reviews()), 5))
    assert short.stars_lost == round(sum(others) / len(others) - 3, 2)
    stored = ingesting.stored(kettles.database)
    for row in found:
        assert row.quotes == [stored[at].text for at in row.review_ids[: len(row.quotes)]]


def test_a_rare_fire_outranks_a_common_quibble(sqlite_kettles):
    assert set(listed(sqlite_kettles)[0].review_ids) == ids("fire")


def test_strengths_leave_out_bare_approval(sqlite_kettles):
    [strength] = listed(sqlite_kettles, "positive")
    assert set(strength.review_ids) == ids("quick") and strength.stars_lost < 0


def test_the_filter_and_the_list_of_what_has_no_aspect(sqlite_kettles):
    middling = [set(row.review_ids) for row in listed(sqlite_kettles, stars="2-3")]
    assert ids("leak") in middling and ids("fire") not in middling
    assert listed(sqlite_kettles, stars=5) == listed(sqlite_kettles, since="2030-01-01") == []
    with sqlite_kettles.database.read() as db:
        unfiled = list(problems(Selection.of(db), sqlite_kettles, no_aspect=True, top=2))
    assert set(unfiled[0].review_ids) == ids("fire")
    assert [row.aspect for row in unfiled] == [None, None]


def test_neither_the_order_of_arrival_nor_what_is_kept_changes_the_answer(kettles, open_database):
    first, other = listed(kettles), Encoding(open_database())
    shuffled = random.Random(0).sample(reviews(), len(reviews()))
    stock(other.database, shuffled[:30])
    listed(other)
    put(other.database, shuffled[30:])
    assert listed(other) == first == listed(kettles)


def test_a_second_asking_needs_no_encoder_and_a_first_says_that_it_does(kettles, go_offline):
    first = listed(kettles)
    go_offline()
    assert listed(kettles) == first
    with pytest.raises(NoEncoderError, match="needs a sentence encoder"):
        listed(kettles, "positive")


def test_vectors_go_with_their_review_and_groups_hold_no_words(kettles):
    assert not rows_of(kettles.database, clause_vectors)
    listed(kettles)
    before = len(rows_of(kettles.database, clause_vectors))
    put(kettles.database, [ingesting.deletion("leak-0"), review("leak-1", "Love it.", 5)])
    assert len(rows_of(kettles.database, clause_vectors)) == before - 2
    assert ids("leak") - {"leak-0", "leak-1"} in [set(row.review_ids) for row in listed(kettles)]
    assert all(b"leak" not in row.groups for row in rows_of(kettles.database, clause_groups))


def test_a_review_that_is_deleted_during_a_query_leaves_no_vector(kettles):
    with kettles.database.read() as db:
        selection = Selection.of(db)
        put(kettles.database, [ingesting.deletion(each.review_id) for each in reviews()])
        assert list(problems(selection, kettles))
    assert not rows_of(kettles.database, clause_vectors)


def test_a_syndicated_review_counts_once_for_its_category(sqlite_kettles):
    text = "Water leaks out from under the lid every time that I pour a cup of tea from it."
    copies = [review(f"copy-{p}", text, 2, product_id=p, user_id="ann") for p in ("a", "b", "c")]
    put(sqlite_kettles.database, copies)
    [leak] = [row for row in listed(sqlite_kettles) if "leak-0" in row.review_ids]
    assert leak.reviews == len(ids("leak")) + 1


def test_pros_and_cons_are_the_strengths_and_problems(sqlite_kettles):
    sides = ask(sqlite_kettles.database, pros_and_cons, sqlite_kettles, product="steel")
    assert [each.name for each in sides.cons] == [row.name for row in listed(sqlite_kettles)]
    [pro] = sides.pros
    assert (pro.reviews, pro.out_of) == (12, len(reviews())) and pro.quote in SAID["quick"][1]
    assert pro.review_id in ids("quick")


def test_a_product_with_one_review_has_its_con(sqlite_kettles):
    put(sqlite_kettles.database, [review("only", "The spout rusts.", 2, product_id="new")])
    sides = ask(sqlite_kettles.database, pros_and_cons, sqlite_kettles, product="new")
    assert ([each.name for each in sides.cons], sides.pros) == (["the spout rusts"], [])


def test_the_recap_has_the_problems_and_does_without_an_encoder(sqlite_kettles, go_offline, caplog):
    [recap] = ask(sqlite_kettles.database, recap_corpora, sqlite_kettles)
    assert recap.problems == listed(sqlite_kettles)
    go_offline()
    put(sqlite_kettles.database, [review("late", "The spout rusts.", 2)])
    [recap] = ask(sqlite_kettles.database, recap_corpora, sqlite_kettles)
    assert recap.subjects and not recap.problems and "sentence encoder" in caplog.text


def test_a_complaint_that_the_tagger_missed_joins_a_problem_but_founds_none(sqlite_kettles):
    texts = ["Water is leaking from it.", *["I bought it for my office."] * 4]
    ingesting.put(sqlite_kettles.database, [review(f"m{n}", t, 3) for n, t in enumerate(texts)])
    members = [set(row.review_ids) for row in listed(sqlite_kettles)]
    assert {"m0", *ids("leak")} in members and not any("m1" in each for each in members)


def test_among_few_complaints_a_slight_likeness_makes_no_problem(sqlite_kettles):
    rusts = ["The spout rusts.", "There is rust on the spout.", "Its spout went rusty in a week."]
    others = [
        "The app nags me to make an account, which is annoying.",
        "The shop sent the wrong colour.",
        "Support was slow to answer me.",
        "The cord is stiff and awkward.",
        "The handle gets slippery.",
        "The manual is badly translated.",
        "The labels on the dial are hard to read.",
        "The base wobbles badly.",
        "The filter is impossible to replace.",
        "The box was crushed.",
        "The blue light is annoying at night.",
        "The timer forgets its settings.",
        "The glass scratches easily.",
        "The warranty is a joke.",
        "The beep is irritating.",
    ]
    written = [review(f"f{n}", t, 2, product_id="new") for n, t in enumerate(rusts + others)]
    put(sqlite_kettles.database, written)
    members = [set(row.review_ids) for row in listed(sqlite_kettles, product="new")]
    assert members == [{"f0", "f1", "f2"}]
