"""What an edit would move, edits that change nothing, corrections, and finding customers."""

from web_server import encoded, eventually, new_category, ok

LONG = "I have worn these on every train for a year now, and the battery is superb."


def post(api, category, *texts, **fields):
    reviews = [{"category": category, "text": text} | fields for text in texts]
    return ok(api.post("/v1/reviews", json=reviews))["review_ids"]


def reviews_by_aspect(api, category):
    address = f"/v1/categories/{category}/aspects"
    view = eventually(lambda: (view := ok(api.get(address)))["updating"] is False and view)
    sides = "positive", "neutral", "negative"
    return {each["aspect"]: sum(each[side] for side in sides) for each in view["aspects"]}


def test_a_preview_gives_the_counts_that_its_edit_then_makes(api):
    category = new_category(api, "foreseen")
    post(api, category, "The bass is awful.", "Great bass, and the sound is superb.")
    post(api, category, "The price is great.", "The strap is flimsy.", "The strap is great.")
    lexicon = f"/v1/categories/{category}/lexicon"
    [strap] = ok(api.get(f"{lexicon}/unplaced"))
    assert strap == {
        "term": "strap",
        "reviews": 2,
        "complaints": 1,
        "sentence": "The strap is flimsy.",
    }

    edit = {"edit": "add-term", "aspect": "price", "term": "bass, Straps; 1,000 hours"}
    for action, body, expected in (
        ("edits", edit, {"price": (1, 5), "sound": (2, 1)}),
        ("rollback", {"version": 1}, {"price": (5, 1), "sound": (1, 2)}),
    ):
        version = ok(api.get(lexicon))["version"]
        effect = ok(api.post(f"{lexicon}/{action}/preview", json=body))
        assert {e["aspect"]: (e["before"], e["after"]) for e in effect["aspects"]} == expected
        assert effect["publishes"] and effect["changed"] == 4 and len(effect["examples"]) == 4
        assert ok(api.post(f"{lexicon}/{action}", json=body))["version"] == version + 1
        assert reviews_by_aspect(api, category) == {at: n for at, (_, n) in expected.items()}
    reason = ok(api.get(f"{lexicon}/versions"))[1]["reason"]
    assert reason == "Added “bass”, “strap”, “1 000 hour” to “price”."


def test_an_edit_that_changes_nothing_publishes_no_version(api):
    lexicon = f"/v1/categories/{new_category(api, 'unchanged')}/lexicon"
    for action, body in (
        ("edits", {"edit": "rename", "aspect": "sound", "name": " sound "}),
        ("edits", {"edit": "add-term", "aspect": "sound", "term": "Audio, bass"}),
        ("rollback", {"version": 1}),
    ):
        assert not ok(api.post(f"{lexicon}/{action}/preview", json=body))["publishes"]
        assert ok(api.post(f"{lexicon}/{action}", json=body))["version"] == 1
    ok(api.post(f"{lexicon}/edits", json={"edit": "merge", "aspect": "a5", "into": "a3"}))
    history = ok(api.get(f"{lexicon}/versions"))
    assert [row["reason"] for row in history[1:]] == ["Merged “taste” into “price”."]


def test_a_correction_reaches_every_copy_and_is_withdrawn_from_any(api, viewer):
    category = new_category(api, "copied")
    [first] = post(api, category, LONG, product_id="a", user_id="copier")
    [spaced] = post(api, category, f"  {LONG.lower()}", product_id="b", user_id="copier")
    [strangers] = post(api, category, LONG, product_id="c", user_id="another")

    view = ok(api.get(f"/v1/categories/{category}/aspects"))
    assert (view["reviews"], view["copies"]) == (2, 1)

    def corrections(*review_ids):
        found = (ok(api.get(f"/v1/reviews/{at}/corrections")) for at in review_ids)
        return [[(span["term"], span["aspect"]) for span in each["spans"]] for each in found]

    def aspect_in(review_id):
        return ok(api.get(f"/v1/reviews/{review_id}"))["mentions"][-1]["aspect"]

    span = {"start": LONG.index("battery"), "end": LONG.index(" is superb")}
    ok(api.post("/v1/feedback", json=span | {"review_id": first, "aspect": "price"}))
    assert aspect_in(spaced) == "price"
    [later] = post(api, category, LONG, product_id="d", user_id="copier")
    assert corrections(first, spaced, later, strangers) == [[("battery", "price")]] * 3 + [[]]
    [listed] = ok(api.get("/v1/feedback", params={"category": category}))["reviews"]
    assert listed["review"]["review_id"] == first
    for path in ("/v1/feedback", f"/v1/reviews/{first}/corrections"):
        assert viewer.get(path).status_code == 403

    ok(api.post("/v1/feedback", json=span | {"review_id": later, "polarity": None}))
    assert corrections(first, spaced, later) == [[], [], []]
    eventually(lambda: {aspect_in(at) for at in (first, spaced, later)} == {"battery"})


def test_a_customer_is_listed_behind_anonymous_reviews_and_found_despite_a_slip(api):
    user, category = "Margarethe/100%", new_category(api, "customers")
    theirs = post(api, category, "The sound is great.", "The price is awful.", user_id=user)
    post(api, category, *["The fit is fine."] * 25)
    assert ok(api.get("/v1/users"))[0] == {"user_id": user, "reviews": 2}
    for typed in ("margar", "Margaerthe/100%", "Nargarethe/100%", "%"):
        assert [each["user_id"] for each in ok(api.get("/v1/users", params={"text": typed}))] == [
            user
        ]
    page = ok(api.get(f"/v1/users/{encoded(user)}/reviews", params={"limit": 1}))
    rest = ok(api.get(f"/v1/users/{encoded(user)}/reviews", params={"cursor": page["next"]}))
    assert {each["review_id"] for each in page["reviews"] + rest["reviews"]} == set(theirs)
