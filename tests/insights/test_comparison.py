import random
from datetime import UTC, datetime

import pytest
from ingesting import ask
from shop import publish, record, review, stream

from aspectstream.models.errors import NotFoundError, UserError
from aspectstream.processors.queries.comparison import compare
from aspectstream.processors.queries.groups import aspects_by
from aspectstream.streams.terminal.tables import print_comparison

WINTER, SPRING = datetime(2026, 3, 31, 23, 59, tzinfo=UTC), datetime(2026, 4, 1, tzinfo=UTC)


def by_aspect(database, *sides, **wanted):
    return {row.aspect: row for row in ask(database, compare, *sides, **wanted).aspects}


def test_real_change_is_told_from_a_change_of_mix(tents, capsys):
    """The tunnel's poles are always bad, and it sells more in spring, when all fabric worsens."""
    reviews = []
    for when, fabric, sizes in ((WINTER, 0.05, (500, 100)), (SPRING, 0.2, (200, 400))):
        for product, poles, size in zip(("dome", "tunnel"), (0.02, 0.4), sizes, strict=True):
            chances = size, {"-poles": poles, "-fabric": fabric, "-price": 0.1}
            about = {"product_id": product, "created_at": when}
            reviews += stream(chances, seed=len(reviews), start=len(reviews), **about)
    record(tents, reviews)
    rows = by_aspect(tents, "quarter", "2026Q1", "2026q2")
    changes = {name: row.change for name, row in rows.items()}
    assert changes == {"fabric": "real", "poles": "mix", "price": "none", "overall": "none"}
    assert rows == by_aspect(tents, "month", "2026-03", "2026-04")
    print_comparison(rows.values(), "[b]Q1", "Q2")
    shown = capsys.readouterr().out
    assert "real rise" in shown and "[b]Q1" in shown

    rivals = ask(tents, compare, "product", "dome", "tunnel")
    poles = rivals.aspects[0]
    assert (poles.aspect, poles.change, poles.adjusted_difference) == ("poles", "real", None)
    assert "share no product" in rivals.notes[0]


def test_every_group_has_the_same_counts_in_the_export_and_in_a_comparison(tents):
    rng, reviews = random.Random(0), []
    for number in range(120):
        said = " ".join(rng.sample(["-poles", "+fabric", "-zip", "-price"], 2))
        about = {"user_id": f"u{number}", "rating": rng.choice([1, 4.5, None])}
        about["created_at"] = rng.choice([WINTER, SPRING, None])
        # Each is syndicated on up to three products, whose other fields may differ.
        for product in rng.sample(["dome", "tunnel", "tarp"], rng.randint(1, 3)):
            extra = {"gift": rng.choice([True, False, None]), "use": rng.sample("abc", 2)}
            extra = {name: value for name, value in extra.items() if value is not None}
            own = {"product_id": product, "region": rng.choice(["CA", "NY", None]), "extra": extra}
            reviews.append(review(len(reviews), said, **about, **own))
    record(tents, reviews)
    sides = {
        "product": ("dome", "tarp"),
        "month": ("2026-03", "2026-04"),
        "quarter": ("2026Q1", "2026Q2"),
        "stars": ("1", "4.5"),
        "region": ("CA", ""),
        "gift": ("", "true"),
        "extra.use": ("a", "b"),
    }
    for wanted in ({}, {"product": ["dome", "tarp"], "where": {"region": "CA", "use": "c"}}):
        for field, (a, b) in sides.items():
            if wanted and field == "region":
                continue
            groups = {
                (row.group or "", row.aspect): (row.negative, row.reviews, row.complaint_rate)
                for row in ask(tents, aspects_by, field, **wanted)
            }
            row = by_aspect(tents, field, a, b, **wanted)["poles"]
            assert groups[a, "poles"] == (row.a_complaints, row.a_reviews, row.a_rate), field
            assert groups[b, "poles"] == (row.b_complaints, row.b_reviews, row.b_rate), field
    for overlapping in (("product", "dome", "tarp"), ("stars", "1-5", "4-5")):
        assert "of the same reviews" in ask(tents, compare, *overlapping).notes[0]


def test_two_categories_are_compared_on_the_aspects_of_one_name(tents):
    publish(tents, {"a1": ["price"], "a2": ["straps"]}, category="packs")
    packs = stream((60, {"-price": 1}), start=100, category="packs", product_id="daypack")
    record(tents, stream((60, {"-poles": 1})) + packs)
    [price] = ask(tents, compare, "category", "tents", "PACKS").aspects
    assert (price.aspect, price.a_rate, price.b_rate, price.change) == ("price", 0, 1, "real")
    assert by_aspect(tents, "product", "dome", "daypack") == {"price": price}


def test_sides_that_cannot_be_compared_say_why(sqlite_tents, no_encoder):
    record(sqlite_tents, [review(at, "-poles", rating=1 + at % 2) for at in range(10)])
    for sides, error, cause in (
        (("stars", "1", "1"), UserError, "Both sides"),
        (("quarter", "2026-01", "2026Q2"), UserError, "like 2024Q1"),
        (("colour", "red", "blue"), UserError, "no review has a field 'colour'"),
        (("month", "2026-01", "2030-01"), NotFoundError, "month is '2030-01'"),
        (("product", "dome", "yurt"), NotFoundError, "yurt"),
    ):
        with pytest.raises(error, match=f"(?i){cause}"):
            ask(sqlite_tents, compare, *sides)
    emptied = ask(sqlite_tents, compare, "stars", "1", "2", stars=1)
    assert not emptied.aspects and emptied.notes == [
        "The filter keeps no review whose stars is '2'."
    ]

    found = ask(sqlite_tents, compare, "stars", "1", "2", no_encoder)
    assert found.aspects and not found.problems and "sentence encoder" in found.notes[0]


def test_a_comparison_says_when_the_reviews_have_no_dates_or_ratings(sqlite_tents):
    record(sqlite_tents, [review(1, "-poles", created_at=None)])
    for sides, lacking in (
        (("month", "2026-01", "2026-02"), "date"),
        (("stars", "1", "5"), "rating"),
    ):
        with pytest.raises(NotFoundError, match=f"No stored review has a {lacking}"):
            ask(sqlite_tents, compare, *sides)
