import re
import socket

import pytest
from web_server import PRODUCT, READ_TOKEN, TOKEN, ok

from aspectstream.models.errors import UserError
from aspectstream.streams.web.options import Serving


@pytest.fixture
def shop(sqlite_shop):
    return sqlite_shop


def operations(client):
    for path, methods in ok(client.get("/openapi.json"))["paths"].items():
        yield from ((method, re.sub("{.*?}", "x", path)) for method in methods)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": "0.0.0.0"}, "ASPECTSTREAM_TOKEN"),
        ({"host": "::"}, "ASPECTSTREAM_TOKEN"),
        ({"host": ""}, "ASPECTSTREAM_TOKEN"),
        ({"token": ""}, "--token must"),
        ({"read_token": "secret"}, "different --token"),
        ({"token": "secret", "read_token": "secret"}, "different --token"),
    ],
)
def test_unsafe_options_are_refused_before_anything_is_opened(options, cause, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(UserError, match=cause):
        Serving(**options).check()


def test_a_port_in_use_is_one_line_and_leaves_no_state(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("serve", "--port", taken.getsockname()[1], status=2)
    assert "another --port" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1]])
def test_without_the_token_only_the_probes_answer(shop, token):
    with shop.client(token) as client:
        answering = {
            path
            for method, path in operations(client)
            if client.request(method, path, params={"token": TOKEN}).status_code != 401
        }
    assert answering == {"/healthz", "/readyz"}
    assert not any(secret in line for line in shop.said for secret in (TOKEN, READ_TOKEN))


def test_the_read_token_changes_nothing_and_opens_no_user(viewer):
    guarded = [
        (method, path)
        for method, path in operations(viewer)
        if (method != "get" and path != "/v1/tag") or path.startswith("/v1/users")
    ]
    assert len(guarded) >= 10
    assert {viewer.request(*each).status_code for each in guarded} == {403}
    assert viewer.get(f"/v1/products/{PRODUCT}/highlights?user_id=u002").status_code == 403


def test_the_read_token_sees_reviews_without_their_authors(api, viewer):
    private = {"user_id": "private-user", "region": "private-region", "order": "private-order"}
    review = {"review_id": "own", "product_id": "own", "category": "own", "text": "Great sound."}
    ok(api.post("/v1/reviews", json=review | private))
    paths = ["reviews", "reviews/own", "products/own/reviews", "products/own/highlights"]
    for path in (*paths, "categories/own/reviews"):
        assert api.get(f"/v1/{path}").text.count("private-") == 3
        shown = viewer.get(f"/v1/{path}").text
        assert "Great sound." in shown
        assert "private-" not in shown
    assert "private-region" in api.get("/v1/mentions?category=own").text
    [mention] = ok(viewer.get("/v1/mentions?category=own"))["mentions"]
    assert (mention["sentence"], mention["region"]) == ("Great sound.", None)


def test_the_read_token_cannot_learn_a_private_field_by_filtering(api, viewer):
    for path in ("reviews", "categories", "alerts", f"products/{PRODUCT}/aspects"):
        ok(api.get(f"/v1/{path}?where=region=CA"))
        ok(viewer.get(f"/v1/{path}?stars=1-2"))
        for condition in ("region=CA", "absent=1"):
            assert viewer.get(f"/v1/{path}", params={"where": condition}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
        {"Host": "localhost.example", "Origin": "http://localhost.example"},
    ],
)
def test_another_page_can_neither_write_nor_read(open_shop, headers):
    with open_shop.client() as client:
        for method in ("POST", "GET", "OPTIONS"):
            reply = client.request(method, "/v1/reviews", content='{"rating": 1}', headers=headers)
            assert reply.status_code == 403
            assert "access-control-allow-origin" not in reply.headers
        assert ok(client.get("/v1/reviews", headers={"Origin": open_shop.url})) == []


def test_a_link_from_elsewhere_opens_the_dashboard_and_a_token_allows_any_host(shop, api):
    page = api.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    ok(api.get("/v1/categories", headers={"Host": "reviews.shop.example"}))


def test_nothing_beside_the_static_files_is_served(api):
    for path in ("/static/..%2Fapp.py", "/static/%2e%2e/app.py", "/static/%00", "/docs"):
        assert api.get(path).status_code == 404
