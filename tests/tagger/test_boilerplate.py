import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.models.text.boilerplate import without_boilerplate

ADDED = [
    "The lid leaks...Read more",
    "The lid leaks… More",
    "The lid leaks\nShow more",
    "The lid leaksREAD MORE",
    "The lid leaks... read more",
    "Video Player is loading. The media could not be loaded. The lid leaks",
    "4.0 out of 5 stars The lid leaks",
    "Reviewed in the United States on March 4, 2025\nVerified Purchase\nThe lid leaks",
    "The lid leaks\n12 people found this helpful",
    "[This review was collected as part of a promotion.] The lid leaks",
    "✅ Trip Verified | The lid leaks",
    "[h1]The lid[/h1][list][*][URL=https://example.com/a]leaks[/URL][/list]",
    "La tapa gotea\n\n(Translated by Google)\nThe lid leaks",
    "(Translated by Google) The lid leaks\n\n(Original)\nLa tapa gotea",
    "The lid leaks\n\nCons:\nNothing really.",
    "The lid leaks\nNo Positive",
]
NOTICES = [
    "No comment.",
    "(no review text)",
    "There are no comments available for this review",
    "This user didn't write a review, and has left just a rating.",
    "此用户没有填写评价。",
    "评价方未及时做出评价,系统默认好评!",
]
OWN_WORDS = [
    "I want to read more",
    "I give it 2.0 out of 5 stars",
    "No comment on the lid [sic], but the cord is short",
    "Cons: nothing fits",
]


@pytest.mark.parametrize("text", ADDED)
def test_only_the_customer_s_words_are_left(text):
    assert without_boilerplate(text).replace(".", "").split() == ["The", "lid", "leaks"]


@pytest.mark.parametrize("text", NOTICES)
def test_a_notice_that_there_is_no_comment_leaves_nothing(text):
    assert without_boilerplate(text).isspace()


@pytest.mark.parametrize("text", OWN_WORDS)
def test_the_same_words_from_a_customer_stay(text):
    assert without_boilerplate(text) == text


@given(st.lists(st.sampled_from(ADDED + NOTICES + OWN_WORDS) | st.text(max_size=5)).map("".join))
def test_offsets_hold(text):
    blanked = without_boilerplate(text)
    assert all(new in (old, " ", "\n") for old, new in zip(text, blanked, strict=True))
