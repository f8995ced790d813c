import json
import re

import pytest
from web_server import PRODUCT, all_pages, new_category, ok

FILTER = {"category", "language", "product", "since", "until", "stars", "where", "matching"}
NOT_QUERIES = (
    r"/lexicon|/reviews/\{|/\{alert_id\}$|^/v1/(events|activity|access)|^/(metrics|healthz|readyz)"
    r"|^/v1/(imports|feedback|users$)"  # The demo has no uploads, corrections or user "pulse".
)
REQUIRED = {"aspect": "battery", "text": "pulse", "by": "stars", "a": "1-3", "b": "4-5"}
KEPT_BY = {
    "since=2026-05-01": lambda row: row["created_at"] >= "2026-05-01",
    "until=2026-08-20": lambda row: row["created_at"] < "2026-08-20",
    "stars=1-2": lambda row: row["rating"] <= 2,
    "where=region=CA&where=region=NY": lambda row: row.get("region") in ("CA", "NY"),
    "matching=BATTERY": lambda row: "battery" in f"{row.get('title')} {row['text']}".lower(),
    "stars=5&since=2026-03-01": lambda row: row["rating"] == 5 and row["created_at"] > "2026-03",
}


def routes(client):
    """Each route's method, path with the demo's ids and parameters, and whether it is a query."""
    ids = {"product_id": PRODUCT, "category": "headphones", "user_id": "u002", "review_id": "x"}
    ids["import_id"] = "x"
    ids["alert_id"] = ok(client.get("/v1/alerts"))["alerts"][-1]["id"]
    for path, methods in ok(client.get("/openapi.json"))["paths"].items():
        for method, about in methods.items():
            names = {each["name"] for each in about.get("parameters", ()) if each["in"] == "query"}
            is_query = method == "get" and not re.search(NOT_QUERIES, path)
            yield method, path.format(**ids), names, is_query


def test_every_query_takes_the_filter_and_its_answer_follows_it(api):
    queries = [(path, names) for _, path, names, is_query in routes(api) if is_query]
    assert len(queries) >= 17
    for path, names in queries:
        assert names >= FILTER, path
        own = {name: value for name, value in REQUIRED.items() if name in names}
        whole = api.get(path, params=own).raise_for_status().text
        assert api.get(path, params=own | {"language": "en", "stars": "0"}).status_code == 422
        for nothing in ({"until": "1999-01-01"}, {"matching": "zeppelin"}, {"where": "region=X"}):
            reply = api.get(path, params=own | nothing)
            assert reply.status_code == (404 if path.endswith("profile") else 200), path
            assert reply.text != whole, (path, nothing)


@pytest.mark.parametrize("query", KEPT_BY)
def test_counts_lists_and_trends_are_of_exactly_the_reviews_that_are_kept(api, query, demo_reviews):
    rows = list(map(json.loads, demo_reviews.read_text().splitlines()))
    api.params = query
    for path, field, name in (
        ("/v1/products", "product_id", PRODUCT),
        ("/v1/categories", "category", "headphones"),
    ):
        kept = [row for row in rows if row[field] == name and KEPT_BY[query](row)]
        listed = all_pages(api, f"{path}/{name}/reviews", limit=50)
        assert sorted(each["review_id"] for each in listed) == [row["review_id"] for row in kept]
        view = ok(api.get(f"{path}/{name}/aspects"))
        assert view["reviews"] == len(kept) > 0
        stars = sum(row["rating"] for row in kept) / len(kept)
        assert view["stars"] == pytest.approx(stars, abs=0.006)
        trends = {each["aspect"]: each["weeks"] for each in ok(api.get(f"{path}/{name}/trends"))}
        for each in view["aspects"]:
            speaking = [r for r in listed if each["aspect"] in (m["aspect"] for m in r["mentions"])]
            assert each["positive"] + each["neutral"] + each["negative"] == len(speaking)
            assert sum(week["negative"] for week in trends[each["aspect"]]) == each["negative"]


def test_products_and_fields_of_extra_narrow_a_category(api):
    about = {"category": new_category(api, "sized"), "text": "The fit is great."}
    rows = [about | {"product_id": f"coat{at % 3}", "size": "SML"[at % 2]} for at in range(12)]
    ok(api.post("/v1/reviews", json=rows))
    path = "/v1/categories/SIZED/products?product=coat0&product=coat1&where=size=M"
    counts = {each["product_id"]: each["reviews"] for each in ok(api.get(path))["products"]}
    assert counts == {"coat0": 2, "coat1": 2}


def test_every_route_refuses_a_parameter_that_it_does_not_know(api):
    known = list(routes(api))
    assert len(known) >= 50
    for method, path, _, _ in known:
        if path not in ("/healthz", "/readyz"):
            reply = api.request(method, path, params={"region": "CA"})
            assert (reply.status_code, "no parameter 'region'" in reply.text) == (422, True), path


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("where=colour=red", "field 'colour'"),
        ("where=region", "FIELD=VALUE"),
        ("since=yesterday", "2025-03-21"),
        ("since=2026-02-01&until=2026-01-01", "later than until"),
        ("since=2026-02-01&since=2026-01-01", "more than once"),
        ("stars=2-1", "1-5"),
        ("matching=%3F", "no letters"),
        ("product=other", "leave out"),
    ],
)
def test_a_filter_that_cannot_be_used_is_refused(api, query, cause):
    reply = api.get(f"/v1/products/{PRODUCT}/aspects?{query}")
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_odd_text_and_huge_values_are_no_server_error(api):
    words = " ".join(chr(0x4E00 + at) * 3 for at in range(200))
    odd = ["\0", "a\0=\0", "9" * 30, "%_\\'\"", "0001-01-01", "9999-12-31", "", words, "a=" + words]
    for _, path, names, is_query in routes(api):
        if is_query and re.search(
            "(headphones/(reviews|products|search)|alerts|highlights)$", path
        ):
            for name in names:
                for value in odd:
                    own = {"text": "x"} if "text" in names else {}
                    reply = api.get(path, params=own | {name: value})
                    assert reply.status_code < 500, (path, name, value[:20])
    ok(api.post("/v1/reviews", json={"rating": 5, "n": 1}))
    many = [("where", f"n={at}") for at in range(1500)]
    assert api.get("/v1/reviews", params=many).status_code < 500
