import pytest
from reading_help import as_csv, as_lines, read

from aspectstream.models.errors import UserError
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.files.reading import open_reviews
from aspectstream.streams.files.rejects import RejectsFile

NAMES = ["John", "john", "JOHN", "Ann B.", "张三", "Mary-Jane", "Christopher"]
RELEASED_IDS = {
    "John": "7bc3246a4e3288b1dfe8-1",
    "john": "d1ef28fde2b5f670fe72-1",
    "JOHN": "e5f72063e2f5a895dfda-1",
    "Ann B.": "0dbba2835e48eae338f8-1",
    "张三": "92fd9a05bdefc5bfc295-1",
    "Ann@example.com": "155890cc2fcc3ad48c3f-1",
    "buyer1": "c8c42ee84c4fef61f744-1",
    "": "ae7055e5c24d4771e0ef-1",
}
"""What release 0.1.0 gave the comment "Good" by each author."""


@pytest.fixture
def by(tmp_path):
    def by(name, users, **options):
        content = as_csv({name: users, "comment": ["Good"] * len(users)}, lineterminator="\n")
        return read(tmp_path / "a.csv", content, **options)

    return by


@pytest.mark.parametrize("column", ["author", "nickname", "Display Name", "userName", "email"])
def test_a_name_identifies_nobody(by, column):
    found = by(column, [*NAMES, "jennifer", "gamer12"])
    assert found.all("user_id") == [None] * 9
    assert found.all("extra") == [None] * 9
    assert f'Names in "{column}" are not used as user ids' in found.notes


def test_a_column_of_handles_identifies_all_but_the_names_in_it(by):
    handles = ["kettlefan", "ann_b", "buyer1", "TeaDrinker"]
    assert by("username", [*handles, *NAMES[:3]]).all("user_id") == [*handles, None, None, None]
    found = by("author", ["buyer1", "buyer2", "Anonymous"])
    assert found.all("user_id") == ["buyer1", "buyer2", None]
    assert "Names" not in found.notes


def test_a_column_of_ids_is_taken_at_its_word(by):
    assert by("user_id", NAMES).all("user_id") == NAMES
    assert by("author", NAMES, column=["user_id=author"]).all("user_id") == NAMES


def test_ids_stay_as_they_were_released(by, tmp_path):
    found = by("author", list(RELEASED_IDS))
    assert found.all("review_id") == list(RELEASED_IDS.values())
    assert set(found.all("user_id")) == {None, "u-71d4f55f72fa128d"}
    with open_reviews(tmp_path / "a.csv", ReadOptions()) as file:
        assert file.fingerprint == "f59993af7244f1f6d7c4"


def test_a_source_has_ids_of_its_own(tmp_path):
    path = tmp_path / "a.jsonl"
    events = [{"review_id": 1, "text": "Good"}, {"review_id": "2", "deleted": True}, {"text": "Ok"}]
    *_, made = read(path, as_lines(events)).all("review_id")
    assert read(path, source="etsy").all("review_id") == ["etsy:1", "etsy:2", made]

    prints = set()
    for source in (None, "ebay", "etsy"):
        with open_reviews(path, ReadOptions(source=source)) as file:
            prints.add(file.fingerprint)
            advice = RejectsFile(tmp_path, file).advice
    assert len(prints) == 3
    assert advice.endswith("with --source etsy.")


@pytest.mark.parametrize("source", ["", "a:b", "a\n", "x" * 101])
def test_a_source_needs_a_plain_name(tmp_path, source):
    with pytest.raises(UserError, match="--source"):
        read(tmp_path / "a.csv", "text\nGood\n", source=source)


@pytest.mark.parametrize(
    ("flags", "named"), [(None, False), (["review_id="], False), (["review_id=id"], True)]
)
def test_whether_the_id_column_was_named(tmp_path, flags, named):
    (tmp_path / "a.csv").write_text("id,text\n1,Good\n")
    with open_reviews(tmp_path / "a.csv", ReadOptions(column=flags)) as file:
        assert file.id_column_was_named is named
