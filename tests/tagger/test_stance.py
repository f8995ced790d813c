import pytest

from aspectstream.models.languages import language_for
from aspectstream.models.text.clauses import clause_bounds
from aspectstream.models.text.replies import without_reply
from aspectstream.models.text.segments import segment
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.assign import Assigner, tag


def complaints(bundled, text, rating=None, title=None):
    review = Review(review_id="1", category="x", text=text, rating=rating, title=title)
    [tagged] = tag(bundled, lambda *_: Assigner(), [review])
    said = (each for each in tagged.mentions if each.field == "text")
    return [text[slice(*each.clause)] for each in said if each.polarity == "negative"]


@pytest.mark.parametrize(
    ("language", "clauses"),
    [
        ("en", ["I like the fit and the colour."]),
        ("en", ["It was fine for a while."]),
        ("en", ["Lovely view,", "but no lift."]),
        ("en", ["The strap came loose", "and the buckle has rusted."]),
        ("en", ["Love my tablet", "After a week it froze"]),
        ("en", ["We watched Lord of The Rings on it."]),
        ("zh", ["物流速度很快，", "收到的苹果都烂了"]),
    ],
)
def test_clauses(language, clauses):
    text, rules = " ".join(clauses), language_for(language).splitting
    words = segment([text], rules)
    bounds = clause_bounds(words, rules)
    spans = zip(words.start[bounds[:-1]], words.end[bounds[1:] - 1], strict=True)
    assert [text[start:end] for start, end in spans] == clauses


@pytest.mark.parametrize(
    ("text", "rating", "clause"),
    [
        ("It stopped charging in March.", 2, "It stopped charging in March"),
        ("Lovely, but I wish it came with a case.", 5, "I wish it came with a case"),
        ("The soup was average at best.", 3, "The soup was average at best"),
        ("用了两天就开不了机了", None, "用了两天就开不了机了"),
    ],
)
def test_a_clause_complains_with_no_lexicon(bundled, text, rating, clause):
    assert set(complaints(bundled, text, rating)) == {clause}


@pytest.mark.parametrize(
    "text",
    [
        "My previous blender was awful and noisy.",
        "I was afraid that the fabric would be scratchy, but it is soft.",
        "It took the nasty stains right out of my carpet.",
    ],
)
def test_what_is_said_of_something_else_is_no_complaint(bundled, text):
    assert complaints(bundled, text, 5) == []


def test_stars_and_titles_settle_doubt_but_overrule_nothing(bundled):
    facts = ["It is made of plastic.", "It took a week.", "It is okay.", "They sent the blue one."]

    def count(**evidence):
        return sum(bool(complaints(bundled, text, **evidence)) for text in facts)

    assert count(rating=1) > count(rating=5)
    assert count(title="Terrible, do not buy") > count(title="Perfect, love it")
    assert complaints(bundled, "The zip broke on the first day.", 5)
    assert not complaints(bundled, "The colour is gorgeous.", 1)


@pytest.mark.parametrize(
    "reply",
    [
        "Dear Mr Lee, Thank you for taking the time to review us. We regret the dirty towels.",
        "Response from the owner: We are sorry about the broken lift.",
        "商家回复：很抱歉给您带来不好的体验",
    ],
)
def test_a_shop_s_reply_is_not_read(bundled, reply):
    assert without_reply(f"Lovely stay. {reply}") == "Lovely stay. "
    assert complaints(bundled, f"Lovely stay. {reply}", 4) == []


def test_a_customer_s_own_thanks_are_read():
    text = "Thanks for your reviews, everyone. The seller's response was rude."
    assert without_reply(text) == text
