"""The routes that the dashboard's lists, trends and pickers rest on, on both engines."""

import json
from collections import Counter

import pytest
from web_server import PRODUCT, all_pages, new_category, ok

HEADPHONES = "/v1/categories/headphones"


@pytest.mark.parametrize("subject", [HEADPHONES, f"/v1/products/{PRODUCT}"])
def test_a_lists_total_is_its_length(api, subject):
    for query in (
        {},
        {"polarity": "negative"},
        {"aspect": "battery", "polarity": "negative"},
        {"aspect": "sound", "sub_aspect": "bass"},
        {"aspect": "battery", "week": "2026-08-20", "stars": "1-4"},
    ):
        total = ok(api.get(f"{subject}/reviews", params=query))["total"]
        assert total == len(all_pages(api, f"{subject}/reviews", limit=100, **query)) > 0, query


@pytest.mark.parametrize("length", ["week", "month", "quarter", "year"])
def test_each_period_of_a_timeline_counts_the_reviews_that_it_opens(api, length):
    path, about = f"/v1/products/{PRODUCT}", {"aspect": "battery"}
    periods = ok(api.get(f"{path}/timeline", params=about | {"length": length}))["periods"]
    complaints = all_pages(api, f"{path}/reviews", polarity="negative", **about)
    days = [review["created_at"][:10] for review in complaints]
    assert sum(each["negative"] for each in periods) == len(days) > 0
    for each in periods:
        assert each["negative"] == sum(each["since"] <= day < each["until"] for day in days)


def test_months_and_segments_are_those_of_the_reviews(api, viewer, demo_reviews):
    rows = map(json.loads, demo_reviews.read_text().splitlines())
    rows, own = [row for row in rows if row["product_id"] == PRODUCT], {"product": PRODUCT}
    months = {each["month"]: each["reviews"] for each in ok(api.get("/v1/months", params=own))}
    assert months == Counter(row["created_at"][:7] for row in rows)
    regions = sorted({row["region"] for row in rows if row.get("region")})
    assert ok(api.get("/v1/segments", params=own))[0] == {"field": "region", "values": regions}
    assert viewer.get("/v1/segments").status_code == 403


def test_a_field_of_ids_is_no_segment_and_products_are_found_and_ranked(api):
    category = new_category(api, "lamps")
    reviews = [
        {"review_id": f"lamp-{at}", "category": category, "product_id": f"lamp-{at % 2}"}
        | {"product_name": ["Édith Floor Lamp", "Desk Lamp"][at % 2]}
        | {"text": f"The price is {['awful', 'great'][at % 2]}."}
        | {"extra": {"order": f"o{at}", "box": {"size": 8.0 + at % 2}}}
        for at in range(20)
    ]
    ok(api.post("/v1/reviews", json=reviews))
    segments = ok(api.get("/v1/segments", params={"category": category}))
    assert segments == [{"field": "box.size", "values": ["8", "9"]}]
    [found] = ok(api.get("/v1/products", params={"text": "lamp édith"}))
    assert (found["product_id"], found["category"], found["reviews"]) == ("lamp-0", "lamps", 10)
    for order, first in (("worst_at", "lamp-0"), ("best_at", "lamp-1")):
        grid = ok(api.get("/v1/categories/lamps/products", params={order: "price"}))
        assert grid["products"][0]["product_id"] == first
    asked = {"review_id": ["lamp-5", "absent", "lamp-2", "lamp-1"], "where": "box.size=9"}
    listed = ok(api.get("/v1/reviews", params=asked))
    assert [each["review_id"] for each in listed] == ["lamp-5", "lamp-1"]
    assert api.get("/v1/reviews", params={"review_id": "a\0"}).status_code == 422
