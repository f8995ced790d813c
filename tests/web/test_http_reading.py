import json

import pytest
from web_server import PRODUCT, ok


def test_the_command_line_gives_the_same_numbers_while_the_server_runs(shop, api, command):
    rows = command("export", "aspects", "--state", shop.state).rows
    exported = {row["aspect"]: row["score"] for row in rows if row["product_id"] == PRODUCT}
    served = ok(api.get(f"/v1/products/{PRODUCT}/aspects"))["aspects"]
    assert {each["aspect"]: each["score"] for each in served} == exported != {}


@pytest.mark.parametrize("subject", [f"products/{PRODUCT}", "categories/headphones"])
def test_paging_finds_exactly_the_reviews_behind_a_number(viewer, subject):
    aspects = ok(viewer.get(f"/v1/{subject}/aspects"))["aspects"]
    [battery] = [each for each in aspects if each["aspect"] == "battery"]
    query, ids = {"aspect": "battery", "polarity": "negative", "limit": 4, "cursor": ""}, []
    while query["cursor"] is not None:
        page = ok(viewer.get(f"/v1/{subject}/reviews", params=query))
        ids += [review["review_id"] for review in page["reviews"]]
        query["cursor"] = page["next"]
    assert len(set(ids)) == len(ids) == battery["negative"] > 4
    [trend] = ok(viewer.get(f"/v1/{subject}/trends", params={"aspect": "battery"}))
    assert sum(week["negative"] for week in trend["weeks"]) == battery["negative"]


def test_the_planted_defect_shows_in_alerts_drivers_and_cons(viewer):
    alerts = ok(viewer.get("/v1/alerts", params={"product_id": PRODUCT, "open": True}))["alerts"]
    assert "battery" in [alert["aspect"] for alert in alerts]
    assert ok(viewer.get(f"/v1/products/{PRODUCT}/drivers"))["drivers"][0]["aspect"] == "battery"
    assert ok(viewer.get(f"/v1/products/{PRODUCT}/pros-and-cons"))["cons"][0]["aspect"] == "battery"


def test_highlights_come_with_their_reviews(api):
    chosen = ok(api.get(f"/v1/products/{PRODUCT}/highlights", params={"top": 3, "user_id": "u002"}))
    assert [review["review_id"] for review in chosen["reviews"]] == chosen["review_ids"]
    assert len(chosen["review_ids"]) == 3


def test_products_can_be_listed_and_found(viewer):
    grid = ok(viewer.get("/v1/categories/headphones/products", params={"limit": 2}))
    assert (grid["total"], len(grid["products"])) == (5, 2)
    found = ok(viewer.get("/v1/categories/headphones/search", params={"text": "PULSE"}))
    assert [each["product_id"] for each in found] == [PRODUCT]


def test_recommendations_leave_out_what_the_user_reviewed(api):
    reviewed = ok(api.get("/v1/users/u002/profile"))["refined_ratings"]
    products = ok(api.get("/v1/users/u002/recommendations", params={"top": 2}))["products"]
    assert len(products) == 2
    assert all(each["because"] and each["product_id"] not in reviewed for each in products)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("products/absent/aspects", 404, "absent"),
        (f"products/{PRODUCT}/reviews?aspect=wings", 404, "battery"),
        (f"products/{PRODUCT}/reviews?cursor=x", 422, "cursor"),
        ("categories/headphones/aspects?language=ko", 404, "Choose from en"),
        ("alerts?limit=0", 422, "limit"),
    ],
)
def test_a_mistake_is_named(viewer, path, status, cause):
    reply = viewer.get(f"/v1/{path}")
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_the_event_stream_tells_of_reviews_and_deletions_but_not_of_authors(api, viewer):
    with viewer.stream("GET", "/v1/events") as stream:
        assert stream.headers["Content-Type"].startswith("text/event-stream")
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        ok(api.post("/v1/reviews", json={"review_id": "heard", "user_id": "ann", "rating": 5}))
        ok(api.delete("/v1/reviews/heard"))
        posted, deleted = next(events), next(events)
    assert (posted["review_id"], posted["rating"], deleted["deleted"]) == ("heard", 5, True)
    assert "user_id" not in posted
    assert sum(ok(viewer.get("/v1/activity"))["per_second"]) >= 2


def test_metrics_count_what_was_posted(api, viewer):
    def applied():
        lines = viewer.get("/metrics").text.splitlines()
        name = 'aspectstream_records_total{stage="apply"}'
        return sum(float(line.split()[1]) for line in lines if line.startswith(name))

    before = applied()
    ok(api.post("/v1/reviews", json=[{"rating": 5}] * 3))
    assert applied() == before + 3
