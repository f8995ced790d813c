import json

import pytest
from web_server import PRODUCT, all_pages, encoded, metric, new_category, ok, post_in_two_categories


def test_the_command_line_gives_the_same_numbers_while_the_server_runs(shop, api, command):
    rows = command("export", "aspects", *shop.flags).rows
    exported = {row["aspect"]: row["score"] for row in rows if row["product_id"] == PRODUCT}
    served = ok(api.get(f"/v1/products/{PRODUCT}/aspects"))["aspects"]
    assert {each["aspect"]: each["score"] for each in served} == exported != {}


def test_the_command_line_and_the_api_rank_the_same_drivers(shop, api, command):
    """There are more reviews than the API once fitted, and the oldest tell another story."""
    category, rows = new_category(api, "drivers"), []
    for at in range(4200):
        blamed = ("sound", "battery", None)[at % 3] if at >= 200 else "price"
        text = f"The {blamed} is awful." if blamed else None
        rating = {"sound": 3, "battery": 4, "price": 1, None: 5}[blamed] - at % 2 * 0.25 + 0.25
        rows.append({"category": category, "text": text, "rating": min(rating, 5)})
        rows[-1] |= {"created_at": 1_700_000_000 + at, "language": "en"}
    ok(api.post("/v1/reviews", json=rows))
    fit = ok(api.get("/v1/categories/drivers/drivers"))
    assert fit["observations"] == 4200
    assert [each["aspect"] for each in fit["drivers"]] == ["sound", "battery", "price"]
    assert command("drivers", "--category", category, *shop.flags).rows == fit["drivers"]


def test_a_product_in_two_categories_shows_both_and_its_counts_match_its_lists(api):
    post_in_two_categories(api, "both")
    korean = {
        "product_id": "both",
        "category": "Both-Tablets",
        "text": "배송이 빨라요",
        "rating": 3.5,
    }
    ok(api.post("/v1/reviews", json=korean))
    product, path = ok(api.get("/v1/products/both/aspects")), "/v1/products/both/reviews"
    assert product["categories"] == ["both-speakers", "both-tablets"]
    assert product["reviews"] == len(all_pages(api, path)) == 6
    assert product["stars"] == pytest.approx(26 / 6, abs=0.01)
    assert len(product["aspects"]) == 4
    for each in product["aspects"]:
        own = {"aspect": each["aspect_id"], "category": each["category"], "language": "en"}
        for polarity in ("positive", "negative"):
            listed = all_pages(api, path, polarity=polarity, **own)
            assert len(listed) == each[polarity]
            assert all(each["aspect"] in review["text"] for review in listed)
    assert len(all_pages(api, path, aspect="sound")) == 3
    assert "apps and sound" in api.get(path, params={"aspect": "a1"}).json()["detail"]
    english = ok(api.get("/v1/products/both/aspects", params={"language": "en"}))
    assert english["reviews"] == len(all_pages(api, path, language="en")) == 5
    cons = ok(api.get("/v1/products/both/pros-and-cons"))["cons"]
    assert [(each["aspect"], each["reviews"]) for each in cons] == [("apps", 2), ("sound", 1)]
    assert len(ok(api.get("/v1/products/both/trends"))) == 4


@pytest.mark.parametrize("subject", [f"products/{PRODUCT}", "categories/headphones"])
def test_paging_finds_exactly_the_reviews_behind_a_number(viewer, subject):
    aspects = ok(viewer.get(f"/v1/{subject}/aspects"))["aspects"]
    [battery] = [each for each in aspects if each["aspect"] == "battery"]
    query = {"aspect": "battery", "polarity": "negative", "limit": 4}
    ids = [each["review_id"] for each in all_pages(viewer, f"/v1/{subject}/reviews", **query)]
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


def test_a_user_who_was_imported_by_e_mail_is_found_by_it_on_every_route(api):
    file = "Email,SKU,Stars,Review\nMia@example.com,pipkit-solo,2,The price is far too high.\n"
    ok(api.post("/v1/imports", params={"category": new_category(api, "mia")}, content=file))
    user = f"/v1/users/{encoded('mia@Example.com')}"
    profile = ok(api.get(f"{user}/profile"))
    assert (profile["user_id"][:2], profile["priorities"][0]["aspect"]) == ("u-", "price")

    def offered(user):
        products = ok(api.get(f"{user}/recommendations", params={"top": 100}))["products"]
        return [each["product_id"] for each in products]

    assert "pipkit-solo" in set(offered("/v1/users/stranger")) - set(offered(user))
    about = {"product_id": "kettle", "category": "mia"}
    texts = ["The sound is great.", "The sound is really great.", "The price is great."]
    *_, on_price = ok(api.post("/v1/reviews", json=[about | {"text": t} for t in texts]))[
        "review_ids"
    ]
    for reader, cares in (("mia@example.com", True), ("stranger", False)):
        query = {"top": 1, "user_id": reader}
        chosen = ok(api.get("/v1/products/kettle/highlights", params=query))["review_ids"]
        assert (chosen == [on_price]) is cares
    assert ok(api.delete(user))["reviews"] == 1


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("products/absent/aspects", 404, "absent"),
        (f"products/{PRODUCT}/reviews?aspect=wings", 404, "battery"),
        (f"products/{PRODUCT}/reviews?cursor=x", 422, "cursor"),
        ("categories/headphones/aspects?language=ko", 404, "languages are: en"),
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
    before = metric(viewer, 'records_total{stage="tag"}')
    ok(api.post("/v1/reviews", json=[{"rating": 5}] * 3))
    assert metric(viewer, 'records_total{stage="tag"}') == before + 3


def test_comparisons_summaries_and_reports(api, viewer):
    found = ok(viewer.get("/v1/compare?by=stars&a=1-2&b=4-5&category=headphones"))
    assert found["problems"] and found["aspects"][0]["change"] == "real"
    assert ok(api.get("/v1/aspects?by=region"))
    for path in ("/v1/aspects?by=region", "/v1/compare?by=extra.size&a=S&b=M"):
        assert viewer.get(path).status_code == 403
    summary = ok(viewer.get(f"/v1/products/{PRODUCT}/summary"))
    assert summary["claims"][0]["text"] in summary["text"]
    for format_, start in (("html", b"<!doctype html>"), ("xlsx", b"PK")):
        reply = viewer.get(f"/v1/report?product={PRODUCT}&format={format_}")
        assert reply.content.strip().startswith(start)
        assert reply.headers["content-disposition"] == f'attachment; filename="report.{format_}"'
