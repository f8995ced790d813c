import json
from datetime import date

from web_server import all_pages, new_category, ok


def test_an_alert_is_read_acknowledged_and_withdrawn_and_the_stream_says_so(api, viewer):
    category = new_category(api, "alerting")
    about = {"category": category, "product_id": category, "created_at": str(date.today())}
    texts = ["The sound is great."] * 60 + ["The battery is terrible."] * 12
    sent = [
        about | {"review_id": f"{category}-{n:02}", "user_id": f"{category}-{n}", "text": text}
        for n, text in enumerate(texts)
    ]
    with viewer.stream("GET", "/v1/events") as stream:
        lines = stream.iter_lines()
        events = (json.loads(next(lines)[5:]) for line in lines if line == "event: alert")
        ok(api.post("/v1/reviews", json=sent))
        [alert] = ok(viewer.get("/v1/alerts", params={"category": category}))["alerts"]
        changes = (each["status"] for each in events if each["id"] == alert["id"])
        assert (alert["title"], next(changes)) == ("Complaints about battery are up", "open")

        path = f"/v1/alerts/{alert['id']}"
        behind = all_pages(viewer, f"{path}/reviews", limit=2)
        assert len(behind) == alert["complaints"] >= alert["count"] > 3
        assert {(each["text"], each.get("user_id")) for each in behind} == {(texts[-1], None)}

        assert viewer.post(f"{path}/ack").status_code == 403
        handled = ok(api.post(f"{path}/ack"))
        assert (handled["open"], handled["status"]) == (False, next(changes))
        assert handled == ok(api.post(f"{path}/ack")) == ok(viewer.get(path))
        for status, listed in (("open", []), ("acknowledged", [handled])):
            asked = {"category": category, "status": status}
            assert ok(viewer.get("/v1/alerts", params=asked))["alerts"] == listed

        ok(api.post("/v1/reviews", json=[each | {"deleted": True} for each in sent]))
        assert next(changes) == "withdrawn"
    assert api.post(f"{path}/ack").status_code == api.get(path).status_code == 404
