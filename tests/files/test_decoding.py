import json
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.processors.decoding import (
    BadRecord,
    decode_review,
    limits,
    review_from,
)
from aspectstream.processors.decoding.review import READERS
from aspectstream.processors.events import Review


def decode(**fields):
    return decode_review(json.dumps({"text": "Good", **fields}).encode(), "fallback")


def test_fills_in_an_id_and_a_category():
    assert decode() == Review(review_id="fallback", category="general", text="Good")


def test_numeric_ids_become_strings_and_written_ones_keep_their_zeros():
    review = decode(review_id=0, product_id="007", user_id=12.0)
    assert (review.review_id, review.product_id, review.user_id) == ("0", "007", "12")


@pytest.mark.parametrize("user", ["Anonymous", " guest ", 0, "0", "A Google user", "N/A", ""])
def test_a_placeholder_is_no_user(user):
    assert decode(user_id=user).user_id is None


@pytest.mark.parametrize(
    ("written", "stars"),
    [
        *[(4, 4), ("4,5", 4.5), ("5.0 out of 5 stars", 5), ("4,0 von 5 Sternen", 4), ("8/10", 4)],
        *[("Rated 3 out of 5", 3), ("FIVE", 5), ("★★☆☆☆", 2), ("⭐️⭐️⭐️", 3), ("1 star", 1)],
        *[
            ("80%", 4),
            ("４．５", 4.5),
            ("4.5E+00", 4.5),
            (0.5, 1),
            ("n/a", None),
            (float("nan"), None),
        ],
    ],
)
def test_ratings(written, stars):
    assert decode(rating=written).rating == stars


@pytest.mark.parametrize(
    "written",
    [
        *["2025-03-21T09:30:00Z", "2025-03-21T11:30:00+02:00", "2025-03-21 09:30:00 UTC"],
        *[1742549400, 1742549400000, "1742549400000000", 1742549400.0, "20250321093000"],
        *["March 21, 2025 9:30 AM", "21 Mar 2025 09:30", "Fri, 21 Mar 2025 04:30:00 EST"],
        *["21/03/2025 09:30", "3/21/25 9:30", "2025/3/21 9:30", "2025年3月21日 09:30"],
        "Fri Mar 21 2025 10:30:00 GMT+0100 (Central European Time)",
        "Reviewed in the United States on March 21, 2025 09:30",
        45737 + 9.5 / 24,
    ],
)
def test_dates(written):
    found = decode(created_at=written).created_at
    assert (found, found.tzinfo) == (datetime(2025, 3, 21, 9, 30, tzinfo=UTC), UTC)


@pytest.mark.parametrize(("clock", "hour"), [("12:05 AM", 0), ("12:05 pm", 12), ("1:05:00 PM", 13)])
def test_a_twelve_hour_clock(clock, hour):
    assert decode(created_at=f"3/21/2025, {clock}").created_at.hour == hour


@pytest.mark.parametrize("written", ["", "NULL", 0, "0000-00-00 00:00:00", "0001-01-01T00:00:00Z"])
def test_what_databases_write_for_no_date(written):
    assert decode(created_at=written).created_at is None


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("rating", each) for each in (0, 6, -1, "great", True, [5], "6/5", "1/0", 10**400)],
        *[("created_at", each) for each in ("yesterday", "04/03/2025", "March", "9999-01-01")],
        *[
            ("created_at", each)
            for each in ("2025-02-30", True, -5, 1e300, "9:30", "0001-02-01T00+05")
        ],
        *[("review_id", each) for each in ("a\x1fb", "x" * 501, True, {"a": 1})],
        *[("text", each) for each in (["Good"], "x" * (limits.MAX_TEXT_LENGTH + 1))],
        *[("spans", each) for each in (7, [{"start": 0}], [{"start": 0, "end": 1}] * 1001)],
        ("category", "a\x00"),
        ("category", {key * 50: {"a" * 50: "b" * 50} for key in "abcd"}),
        ("created_at", "21 Mar 2025 04:30 +25:00"),
        ("helpful_votes", "many"),
        ("deleted", "perhaps"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_value_is_refused_in_one_short_line_that_names_its_field(field, value):
    with pytest.raises(BadRecord, match=rf"^{field} .{{1,120}}$"):
        decode(**{field: value})


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (2, 2), (3, 1), (0, 5)])
def test_spans_lie_inside_the_text(start, end):
    with pytest.raises(BadRecord, match="span 1"):
        decode(spans=[{"start": start, "end": end}])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'{"text": "Good', "not JSON"),
        (b"[1]", "JSON object"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "  ", "rating": null}', "no text, title or rating"),
        (b'{"text": "a", "x": ' + b"[" * 40 + b"]" * 40 + b"}", "nested"),
        (b'{"text": "a", "x": ' + b"[" * 500_000, "nested"),
        (b" " * (limits.MAX_RECORD_BYTES + 1), "longer than"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_records(data, reason):
    with pytest.raises(BadRecord, match=reason):
        decode_review(data, "r1")


def test_a_rating_a_title_or_a_deletion_is_enough():
    assert decode(text=None, rating=2).rating == 2
    assert decode(text=None, title="Bad").title == "Bad"
    assert decode(text=None, deleted=True).deleted


def test_lone_surrogates_and_nul_are_replaced_in_place():
    assert decode(text="a\ud83d\x00 lid").text == "a\ufffd\ufffd lid"


def test_a_name_that_is_cut_short_does_not_end_in_a_space():
    assert decode(product_name="x" * 499 + " y").product_name == "x" * 499


def test_other_fields_are_carried_unless_they_name_or_contact_a_person():
    review = decode(
        sku="k-1",
        reviewerName="Ann Lee",
        customer_type="trade",
        note="write to ann@example.com",
        order={"id": 7, "billing": {"city": "Leeds"}, "lines": [{"n": 1, "Phone": "555"}]},
        extra={"verified": True, "E-mail": "ann"},
    )
    assert review.extra == {
        "sku": "k-1",
        "customer_type": "trade",
        "order": {"id": 7, "lines": [{"n": 1}]},
        "verified": True,
    }


def test_the_largest_extra_fields_go_first():
    assert decode(page="x" * limits.MAX_EXTRA_BYTES, sku="k").extra == {"sku": "k"}


def test_a_sender_cannot_set_what_is_ours_to_write():
    assert decode(revision=[9, 9, 9], mentions=[{}], polarity="mixed", model="en@1") == decode()
    assert decode(model="K-200").extra == {"model": "K-200"}


any_text = st.text(st.characters(exclude_categories=()), max_size=12)
near_values = st.text("0123456789/-.,: TZ+e%★apm", max_size=25)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text | near_values,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*READERS, "extra"]) | any_text, any_json, max_size=3))
def test_any_event_is_refused_or_can_be_stored_and_sent_again(fields):
    try:
        review = review_from({"text": "Good", **fields}, "r1")
    except BadRecord as error:
        assert str(error).isprintable()
        return
    stored = msgspec.json.encode(review)
    assert msgspec.json.decode(stored, type=Review) == review == decode_review(stored, "r2")


@given(st.binary(max_size=30))
def test_any_bytes_after_a_sound_start_give_that_review_or_a_refusal(rest):
    with suppress(BadRecord):
        assert decode_review(b'{"text": "Good"' + rest, "r1").text == "Good"
