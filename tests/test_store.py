"""The conformance suite: what every back end must do."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from aspectstream.models.errors import UserError
from aspectstream.processors.store.interface import FORMAT, Change, Collection, pages
from aspectstream.processors.store.sqlite import SqliteStore
from aspectstream.processors.store.transaction import transact

REVIEWS, IMPORTS = Collection.REVIEWS, Collection.IMPORTS
AWKWARD = ["", " ", "'; DROP TABLE documents; --", '"', "*", "a\x1fb", "007", "7", "é", "😀", "%"]


def test_documents_come_back_byte_for_byte(any_store):
    stored = {name: bytes(range(256)) + name.encode() for name in AWKWARD}
    assert any_store.commit(Change(documents={REVIEWS: stored}))
    assert any_store.get(REVIEWS, [*stored, "absent"]) == [*stored.values(), None]
    assert dict(any_store.documents(REVIEWS)) == stored
    assert dict(any_store.documents(IMPORTS)) == {}
    assert any_store.get(REVIEWS, []) == []


def test_a_document_is_replaced_and_deleted(any_store):
    for value in (b"first", b"second", None):
        any_store.commit(Change(documents={REVIEWS: {"r": value}}))
        assert any_store.get(REVIEWS, ["r", "r"]) == [value, value]


def test_counters_add_up_and_forget_zeros(any_store):
    any_store.commit(Change(counts={"c": dict.fromkeys(AWKWARD, 2)}))
    any_store.commit(Change(counts={"c": {"*": -2, "7": 5}, "d": {"x": 0}}))
    expected = {name: 2 for name in AWKWARD if name != "*"} | {"7": 7}
    assert any_store.counts(["c", "d", "absent"]) == [expected, {}, {}]


def test_an_index_pages_in_code_point_order(any_store):
    entries = sorted([*AWKWARD[1:], "\uffff", "Z"])
    any_store.commit(Change(entries={"i": dict.fromkeys([*entries, "gone"], True)}))
    any_store.commit(Change(entries={"i": {"gone": False, "Z": True}, "j": {"x": False}}))
    assert any_store.entries("i", limit=100) == entries
    assert any_store.entries("i", after=entries[2], limit=3) == entries[3:6]
    assert any_store.entries("i", after=entries[3], limit=2, descending=True) == entries[2:0:-1]
    assert any_store.entries("j", limit=1) == []
    assert any_store.last_entries(["j", "i"], 2) == [[], entries[:-3:-1]]


@pytest.mark.parametrize("expected", [None, b"other"])
def test_a_failed_expectation_changes_nothing(any_store, expected):
    any_store.commit(Change(documents={IMPORTS: {"guard": b"actual"}}))
    change = Change(
        expected={REVIEWS: {"r": None}, IMPORTS: {"guard": expected}},
        documents={REVIEWS: {"r": b"x"}},
        counts={"c": {"f": 1}},
        entries={"i": {"e": True}},
    )
    assert not any_store.commit(change)
    assert any_store.get(REVIEWS, ["r"]) == [None]
    assert any_store.counts(["c"]) == [{}]
    assert any_store.entries("i", limit=1) == []


def test_a_large_change_is_stored_whole(any_store):
    names = [f"{number:05}" for number in range(12_345)]
    change = Change(
        expected={REVIEWS: dict.fromkeys(names)},
        documents={REVIEWS: dict.fromkeys(names, b"x")},
        counts={"c": dict.fromkeys(names, 1)},
        entries={"i": dict.fromkeys(names, True)},
    )
    assert any_store.commit(change)
    assert sorted(name for name, _ in any_store.documents(REVIEWS)) == names
    assert any_store.get(REVIEWS, names) == [b"x"] * len(names)
    assert sorted(any_store.counts(["c"])[0]) == names
    assert [entry for page in pages(any_store, "i") for entry in page] == names


def test_rival_transactions_lose_no_update(any_store):
    def increment(transaction):
        number = int(transaction.get(IMPORTS, "n") or 0) + 1
        transaction.put(IMPORTS, "n", b"%d" % number)
        assert transaction.get(IMPORTS, "n") == b"%d" % number
        return number

    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: transact(any_store, increment), range(100)))
    assert sorted(taken) == list(range(1, 101))


def test_state_from_a_newer_release_is_refused_untouched(tmp_path):
    path = tmp_path / "state.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer aspectstream"):
        SqliteStore(path)
    assert path.read_bytes() == before


def test_a_damaged_file_is_named(tmp_path):
    path = tmp_path / "state.sqlite"
    path.write_bytes(b"not a database, whatever its name" * 100)
    with pytest.raises(UserError, match=r"state\.sqlite: file is not a database"):
        SqliteStore(path)
