import gzip
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.processors.decoding.pseudonyms import pseudonym
from aspectstream.processors.events import Rejected
from aspectstream.streams.files.authors import authors_of, authors_of_row
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.files.reading import open_reviews
from aspectstream.streams.files.rejects import RejectsFile, erase_user, expire_rejects

EVENT = '{"review_id": "5", "rating": 4, "text": "Ask u105, a@b.example", "user_id": "7"}'
ADDRESS = {"Ann@shop.example", pseudonym("ann@shop.example")}
UUID = "550e8400-e29b-41d4-a716-446655440000"


def avro(*strings):
    return b"\0\0\0\0\x07" + b"".join(bytes([2 * len(each)]) + each.encode() for each in strings)


@pytest.mark.parametrize(
    "record",
    [
        EVENT.encode(),
        EVENT[:-2].encode(),
        EVENT.replace("Ask", 'a 5" lid').encode(),
        EVENT.replace('"', "'").encode(),
        EVENT.replace("Ask", "café").encode("cp1252"),
        *(EVENT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32-le")),
        *(b"\0\0\0\0" + bytes([schema]) + EVENT.encode() for schema in b'\x01"{\n'),
        gzip.compress(EVENT.encode(), mtime=0),
        json.dumps(EVENT).encode(),
        json.dumps({"payload": EVENT}).encode(),
        b'{"payload": {"after": {"author": {"name": "Ann B.", "id": 7}, "id": 5}}}',
        b'[{"customerId": 7.0, "rating": 5}]',
        b'{"user_id": "\\u0037", "author": "john"}',
        b"[" * 100_000 + b'{"user_id": 7',
    ],
    ids=lambda record: repr(record[:24]),
)
def test_only_the_user_s_field_counts(record):
    assert authors_of(record, key=b"kettle") == {"7"}


@pytest.mark.parametrize(
    ("record", "key", "authors"),
    [
        (b'{"email": "Ann@shop.example"}', b"9", ADDRESS),
        (b'{"user_id": 7, "billing": {"to": "<Ann@shop.example>"}}', None, {"7", *ADDRESS}),
        (b'{"username": "bob", "text": "Ask u105"}', None, {"bob"}),
        (b'{"author": "John", "rating": 5, "text": "Good"}', None, set()),
        (b'{"user_id": null, "rating": 5}', b"7", {"7"}),
        (b'{"review_id": "r1001", "product_id": "k1", "rating": 9}', b"k1", set()),
        (b'{"kunde": "u105", "n": 12}', None, {"u105"}),
        (b"", b'{"user_id": 7}', {"7"}),
        (b"", avro("7"), {"7"}),
        (b"not JSON", b'"7"', {"7"}),
        (b"5 stars, 12 days, disappointing lid. Ann@shop.example.", None, ADDRESS),
        (avro("5", "u1", "Very good"), None, {"u1"}),
        (avro("12", "kettlefan", "Good"), None, {"kettlefan"}),
    ],
)
def test_other_signs_of_an_author(record, key, authors):
    assert authors_of(record, key) == authors


def test_a_length_that_looks_like_a_letter_does_not_hide_an_id():
    assert UUID in authors_of(avro(UUID[::-1], UUID, "The lid leaks over the counter"))


@pytest.mark.parametrize(
    ("header", "row", "authors"),
    [
        (b"id,user_id,rating,text", b"1,7,5,Ask u105", {"7"}),
        (b"id,user_id,rating,text", b"1,7,5,Too,wide", {"7"}),
        (b"id,rating,text,user_id", b"1,5,Too,wide,7", {"7"}),
        (b"id,user_id,rating,text", b"1,5,Good", set()),
        (b"title,rating,user_id,text", b"Too,wide,5,u105,Good", {"u105"}),
        (b"author,text", b"Ann B.,Ask u105", set()),
        (b"row;stars;text", b"1;5;Good", set()),
        (b"\xef\xbb\xbfuser_id\ttext\tphone\r\n", b'7\t"a\nb"\tAnn@shop.example', {"7", *ADDRESS}),
    ],
)
def test_a_row_s_author(header, row, authors):
    assert authors_of_row(row, header) == authors


@given(st.binary() | st.text('{}[]":,\\ \0\nu7@.').map(str.encode))
def test_any_bytes_give_ids_that_can_be_stored(record):
    found = authors_of(record, record) | authors_of_row(record, b"user_id,text")
    assert all(each and each.encode() and "\0" not in each for each in found)


def keep_rejects(path, content, **options):
    """The file of rejects, and the authors of each row in it."""
    path.write_text(content)
    with open_reviews(path, ReadOptions(**options)) as file:
        rows = [row for _, row in file.records() if isinstance(row, Rejected)]
        with RejectsFile(path.with_name("rejected"), file) as rejects:
            for row in rows:
                rejects.add(row)
        return rejects.path, list(map(file.authors_of, rows))


@pytest.mark.parametrize(
    ("column", "flags"), [("user_id", None), ("Kunde", ["user_id=kunde"]), ("user", None)]
)
def test_a_short_id_takes_no_one_else_s_rows(tmp_path, column, flags):
    content = f"nr,{column},rating,text\n5,1,x,Good\n2,2,5,Too,wide\n3,5,x,Good\n"
    path, authors = keep_rejects(tmp_path / "a.csv", content, column=flags)
    assert authors == [{"1"}, {"2"}, {"5"}]
    assert erase_user(path.parent, "5") == 1
    assert path.read_text().splitlines()[1:] == ["5,1,x,Good", "2,2,5,Too,wide"]


def test_an_address_erases_its_rows_in_any_case(tmp_path):
    path, authors = keep_rejects(tmp_path / "a.jsonl", '{"email": "Ann@shop.example", "te')
    assert authors == [ADDRESS]
    assert erase_user(path.parent, "ANN@shop.example") == 1


def test_only_our_own_old_files_expire(tmp_path):
    content = "who,rating\n1,x\n2,x\n"
    old, _ = keep_rejects(tmp_path / "old.csv", content, column=["user_id=who", "text="])
    folder = old.parent
    (folder / "sales-20250101.csv").write_text(content)
    for path in folder.iterdir():
        os.utime(path, (1000, 1000))
    new, _ = keep_rejects(tmp_path / "new.jsonl", "{")
    assert erase_user(folder, "1") == 1

    assert (expire_rejects(folder, 1000), expire_rejects(folder, 1001)) == (0, 1)
    left = {new.name, new.with_suffix(".reasons.txt").name, "sales-20250101.csv"}
    assert {path.name for path in folder.iterdir()} == left
    assert expire_rejects(tmp_path / "missing", 1001) == 0
