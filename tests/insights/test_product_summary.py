import random

import pytest
from ingesting import ask
from shop import record, review, stream

from aspectstream.models.insights.claims import Evidence, Remark, findings_from
from aspectstream.models.insights.customers_say import paragraph
from aspectstream.processors.queries.product_summary import product_summaries


def remarks(name, number, term="", opinion="", sentence=None):
    ids = (f"{name}{at}" for at in range(number))
    return [Remark(at, at, term, opinion, sentence or f"It is {opinion}.") for at in ids]


def written(*evidence, reviews=40, language="en"):
    evidence = [Evidence(name, name == "overall", *sides) for name, *sides in evidence]
    return paragraph(findings_from(evidence, reviews, language), reviews, language)


def test_a_paragraph_gives_praise_then_divided_opinion_then_complaints_in_reviewers_words():
    fit = remarks("c", 4, opinion="a bit large") + remarks("d", 3, opinion="too big")
    text, claims = written(
        ("overall", remarks("o", 30, "Shoes", "great"), []),
        ("service", remarks("a", 12, "Staff", "friendly and helpful", "Staff are friendly"), []),
        ("fit", remarks("b", 9, opinion="perfect"), fit),
        ("soles", [], remarks("e", 9, "soles", "very slippery")),
        ("price", remarks("f", 6, opinion="can't beat"), remarks("g", 1)),
        ("smell", [], remarks("h", 2)),
    )
    assert text == (
        "Customers praise the service (12 reviews), describing the staff as friendly (12). "
        "They also like the price (6 reviews). "
        "Opinion is divided on the fit (16 reviews: 9 positive, 7 negative), with critics calling "
        "it too big (7). Many complain about the soles (9 reviews), calling them slippery (9)."
    )
    assert [len(claim.review_ids) for claim in claims] == [12, 12, 6, 16, 7, 9, 9]


@pytest.mark.parametrize("language", ["en", "zh", "ko", "xx"])
def test_every_claim_is_in_the_text_with_its_count_and_none_hides_dissent(language):
    rng, made = random.Random(0), 0
    for _ in range(200):
        sizes = {name: (rng.randint(0, 9), rng.randint(0, 9)) for name in ("overall", "ab", "{b}")}
        evidence = [
            (name, remarks("p", praise, opinion="soft"), remarks("n", complaints, opinion="loud"))
            for name, (praise, complaints) in sizes.items()
        ]
        text, claims = written(*evidence, reviews=20, language=language)
        assert bool(text) == bool(claims)
        for claim in claims:
            made += 1
            assert claim.text in text and str(len(claim.review_ids)) in claim.text
            assert claim.reviews == len(set(claim.review_ids)) >= 3
        for aspect, claim in {claim.aspect: claim for claim in reversed(claims)}.items():
            assert (claim.sentiment == "divided") == (4 * min(sizes[aspect]) >= sum(sizes[aspect]))
    assert made > 300


def test_claims_rest_on_the_reviews_that_the_filter_keeps_and_on_several_people(tents):
    liked = stream((8, {"+fabric": 1}), rating=5)
    disliked = stream((4, {"-poles": 1}), start=8, rating=1)
    one_person = stream((5, {"-price": 1}), start=12, product_id="tarp", user_id="ann")
    for at, each in enumerate(liked + disliked):
        each.user_id = f"u{at}"
    record(tents, [*liked, *disliked, *one_person, review(99, "+poles", product_id=None)])
    dome, tarp = ask(tents, product_summaries)
    assert {claim.aspect: set(claim.review_ids) for claim in dome.claims} == {
        "fabric": {each.review_id for each in liked},
        "poles": {each.review_id for each in disliked},
    }
    assert (tarp.product_id, tarp.text, tarp.claims) == ("tarp", "", [])
    [low] = ask(tents, product_summaries, product="dome", stars=1)
    assert low.text == "Many complain about the poles (4 reviews)."
