import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.curation import Merge, Rename, apply_edit
from aspectstream.models.lexicon.forms import normal_form
from aspectstream.models.lexicon.lexicon import Lexicon

FORMAT_ONE = b"""{"format": 1, "category": "tents", "language": "en", "version": 4,
 "method": "default", "next_id": 9, "excluded": ["guy"], "notes": ["thin"],
 "aspects": [{"id": "a2", "name": "frame", "terms": ["pole", "hub"], "opinions": ["bent"],
              "sub_aspects": [{"name": "hubs", "terms": ["hub"]}], "mentions": 12}],
 "changes": [{"kind": "merge", "before": ["a2", "a5"], "after": ["a2"]}],
 "edits": [{"edit": "merge", "aspect": "a5", "into": "a2"}],
 "baseline": {"mentions": 12, "terms": {"pole": 9}}}"""


def test_format_one_stays_readable():
    lexicon = Lexicon.from_json(FORMAT_ONE)
    assert lexicon.label == "tents/en@4"
    assert lexicon.edits == [Merge("a5", "a2")]
    assert lexicon.aspects[0].sub_aspects[0].name == "hubs"
    assert lexicon.new_id() == "a9"


def test_a_lexicon_survives_saving(clothes):
    edited = apply_edit(clothes, Rename("fit", "größe"))
    assert Lexicon.from_json(edited.to_json()) == edited


def test_missing_ids_never_collide_with_given_ones():
    data = b'{"category": "c", "aspects": [{"name": "x"}, {"id": "a1", "name": "y"}]}'
    assert [aspect.id for aspect in Lexicon.from_json(data).aspects] == ["a2", "a1"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a lexicon"),
        (b"[]", "not a lexicon"),
        (b'{"category": "\xff", "aspects": []}', "not a lexicon"),
        (b'{"category": "c"}', "aspects"),
        (b'{"category": "c", "aspects": [{"name": "x", "terms": "y"}]}', "terms"),
        (b'{"category": "c", "aspects": [{"name": " "}]}', "blank"),
        (b'{"category": "c", "aspects": [{"name": "x"}, {"name": "X"}]}', "name 'x'"),
        (b'{"category":"c","aspects":[{"id":"k","name":"x"},{"id":"k","name":"y"}]}', "id 'k'"),
        (b'{"format": 3, "something": "else"}', "Upgrade"),
    ],
)
def test_a_bad_file_is_explained(data, cause):
    with pytest.raises(UserError, match=cause):
        Lexicon.from_json(data)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("battery", "Batteries"),
        ("shoe", "these SHOES"),
        ("lens", "lenses"),
        ("cookie", "cookies"),
        ("menu", "menus"),
        ("shelf", "shelves"),
        ("check in", "check-in"),
        ("decor", "d&eacute;cor"),
        ("kid's menu", "kid’s <b>menu</b>"),
    ],
)
def test_spellings_share_a_normal_form(one, other):
    assert normal_form(one) == normal_form(other)


@given(st.text() | st.text("aeiosthx' "))
def test_a_normal_form_is_its_own(term):
    assert normal_form(normal_form(term)) == normal_form(term)
