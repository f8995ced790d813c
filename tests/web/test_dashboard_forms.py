"""The dashboard's tasks that change something: importing, curating, correcting and signing in."""

import pytest
from browsing import card, choose_file, press
from playwright.sync_api import expect
from web_server import READ_TOKEN, TOKEN, encoded, new_category, ok


@pytest.fixture
def shop(sqlite_shop):
    return sqlite_shop


def post(api, category, *texts, **fields):
    reviews = [{"category": category, "product_id": category, "text": t} | fields for t in texts]
    return ok(api.post("/v1/reviews", json=reviews))["review_ids"]


def test_an_ambiguous_file_is_settled_on_screen_and_its_report_stays(visit, api):
    category = new_category(api, "filed")
    post(api, category, "An earlier review.", review_id="1", product_id="other")
    rows = ["review_id,sku,stars,date,what went well for you,what went badly for you"]
    rows += [
        f"{n},filed,{'?!' if n > 30 else 4},0{n % 9 + 1}/10/2024,"
        f"The sound is rich on day {n}.,The battery is flat on day {n}."
        for n in range(1, 43)
    ]
    page = visit("add")
    choose_file(page, "export.csv", "\n".join(rows))
    submit = page.get_by_role("button", name="Import", exact=True)
    for answer in ("Join them", "Read the day first", "if it only numbers the rows"):
        question = page.get_by_role("group", name="Question").filter(has_text=answer)
        expect(question).not_to_contain_text("--")
        expect(submit).to_be_disabled()
        question.get_by_role("button", name=answer).click()
    expect(page.locator(".preview .review").first).to_contain_text("2 Oct 2024")
    page.get_by_label("Use “sku” as").select_option(label="Region")
    expect(page.locator(".preview .review").first).not_to_contain_text("filed")
    press(page, "Dark theme")
    page.get_by_label("Category", exact=True).fill(category)
    submit.click()

    report = card(page, "Imported").filter(has_text="export.csv")
    expect(report).to_contain_text("12 rows could not be used")
    page.reload()
    press(report, "Show more")
    expect(report.locator(".rejected article")).to_have_count(12)
    with page.expect_download() as download:
        press(report, "Download these rows")
    assert download.value.path().read_text("utf-8-sig").splitlines() == [rows[0], *rows[31:]]
    with page.expect_file_chooser() as chooser:
        press(report, "Import them, once mended")
    mended = "\n".join([rows[0], *rows[31:]]).replace("?!", "2").encode()
    chooser.value.set_files({"name": "mended.csv", "mimeType": "", "buffer": mended})
    submit.click()
    card(page, "Imported").get_by_role("link", name="Open Filed (12)").click()
    expect(page.locator("main")).to_contain_text("43 reviews")
    assert ok(api.get("/v1/reviews/1"))["text"] == "An earlier review."


def test_a_running_import_shows_how_far_it_has_come(visit, api):
    report = ok(api.post("/v1/imports", content="")) | {"state": "running", "new": 2000}
    report |= {"task": "Reading big.csv", "share": 0.4}
    page = visit("alerts")
    page.route("**/v1/imports", lambda route: route.fulfill(json=[report]))
    page.route("**/v1/imports/*", lambda route: route.fulfill(json=report))
    page.get_by_role("link", name="Import").click()
    expect(card(page, "Importing")).to_contain_text("So far: 2,000 new")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuetext", "40%")
    report |= {"task": "Learning the aspects of big", "share": None}
    expect(card(page, "Importing")).to_contain_text("Learning the aspects of big…")
    page.unroute_all(behavior="wait")
    expect(card(page, "Imported")).to_contain_text("The file holds no reviews.")


def test_the_paste_box_says_why_it_has_no_aspects_and_keeps_no_stale_result(visit, open_shop):
    page = visit("add", token=None, server=open_shop)
    page.get_by_label("Review", exact=True).fill("The bass is awful.")
    press(page, "Tag it")
    expect(page.locator(".result mark.negative")).to_have_text("bass")
    expect(page.locator(".result")).to_contain_text("learnt from your own reviews")
    page.route("**/v1/tag", lambda route: route.abort())
    press(page, "Tag it")
    expect(card(page, "Paste a review").get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator(".result")).to_be_empty()


def test_an_edit_shows_what_it_moves_and_the_history_reaches_the_first_version(visit, api):
    category = new_category(api, "curated")
    post(api, category, "The bass is awful.", "The strap is flimsy.", "The strap is great.")
    page = visit(f"lexicons/{category}")
    dialog, aspects = page.get_by_role("dialog"), card(page, "Aspects").locator("h3")
    press(page, "Add terms: comfort")
    dialog.get_by_label("Terms").fill("fit")
    press(dialog, "Preview")
    expect(dialog).to_contain_text("That changes nothing")
    dialog.get_by_label("Terms").fill("bass, headband")
    press(dialog, "Preview")
    expect(dialog.get_by_role("row", name="Sound").locator("td")).to_have_text(["1", "", "−1", "0"])
    assert ok(api.get(f"/v1/categories/{category}/lexicon"))["version"] == 1
    press(dialog, "Add")
    expect(card(page, "Versions")).to_contain_text("Added “bass”, “headband” to “comfort”.")

    press(page, "With no aspect")
    press(page, "Add to an aspect: strap")
    dialog.get_by_label("Aspect").select_option(label="comfort")
    expect(dialog).to_contain_text("2 reviews would change")
    press(dialog, "Add")
    expect(card(page, "Versions")).to_contain_text("Added “strap”")
    press(page, "Aspects")
    press(page, "Rename: battery")
    dialog.get_by_label("Name", exact=True).fill("sound")
    press(dialog, "Rename")
    expect(dialog.get_by_role("alert")).to_contain_text("sound")
    dialog.get_by_label("Name", exact=True).fill("power")
    press(dialog, "Rename")
    expect(card(page, "What changed")).to_contain_text("Was “battery”")
    expect(page.get_by_role("button", name="Rename: power")).to_be_focused()
    press(page, "Merge: taste")
    dialog.get_by_label("Into").select_option(label="price")
    press(dialog, "Merge")
    expect(aspects).to_have_text(["Power", "Sound", "Price", "Comfort"])

    for n in range(30):
        edit = {"edit": "add-term", "aspect": "price", "term": f"fee{n:02}"}
        ok(api.post(f"/v1/categories/{category}/lexicon/edits", json=edit))
    page.reload()
    changes = card(page, "What changed")
    changes.get_by_label("From").select_option(label="Version 5")
    press(changes, "20 more")
    expect(changes).to_contain_text("fee10, fee11")
    press(card(page, "Versions"), "Show more")
    press(page, "Roll back to version 1")
    press(dialog, "Roll back")
    expect(aspects).to_have_text(["Battery", "Sound", "Price", "Comfort", "Taste"])


def test_an_aspect_is_made_from_a_name_and_a_sentence(visit, api, downloaded_encoder):
    category = new_category(api, "defined")
    post(api, category, "The hinge snapped in a week.", "The sound is great.")
    page = visit(f"lexicons/{category}")
    press(page, "New aspect")
    page.get_by_label("Name of the aspect").fill("broken hinge")
    page.get_by_label("Sentences that say it").fill("The hinge snapped in a week.\n")
    press(page, "Preview")
    expect(page.get_by_role("row", name="Broken hinge").locator("td").last).to_have_text("1")
    assert ok(api.get(f"/v1/categories/{category}/lexicon"))["version"] == 1
    press(page, "Add the aspect")
    expect(page.get_by_role("dialog")).to_contain_text("1 complaint")
    expect(page.locator(".aspect").last).to_contain_text("as in “The hinge snapped in a week.”")


def test_quick_clicks_are_all_saved_and_a_correction_is_marked_and_withdrawn(visit, api):
    category = new_category(api, "clicked")
    [review_id] = post(api, category, "The battery is superb.")
    page, held = visit(f"products/{category}"), []
    press(page, "Praise of battery: 1")
    page.route("**/v1/feedback", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/feedback"):
        press(page.locator(".signs"), "Complaint")
    for name in ("Praise", "Complaint", "Neutral"):
        press(page.locator(".signs"), name)
    expect(page.locator("#toasts")).to_be_empty()
    held[0].continue_()
    expect(page.locator(".corrected")).to_have_text("Corrected: neutral")
    expect(page.locator(".signs [aria-pressed=true]")).to_be_focused()
    press(page, "Not an opinion")
    expect(page.locator(".corrected")).to_have_text("Corrected: not an opinion")

    # No count leads to a dismissed mention, so the lexicon's page lists it.
    visit(f"lexicons/{category}?view=corrections")
    press(card(page, "Corrections"), "Withdraw")
    expect(page.locator(".sentence mark.positive")).to_have_text("battery")
    expect(page.locator(".corrected")).to_have_count(0)
    assert ok(api.get(f"/v1/reviews/{review_id}/corrections"))["spans"] == []


def test_an_alert_arrives_opens_its_complaints_and_is_handled(visit, api):
    category = new_category(api, "alarming")
    page = visit("alerts")
    expect(page.locator(".connection")).to_have_text("Live")
    texts = ["The sound is great."] * 60 + ["The battery is terrible. The price is great."] * 12
    about = {"category": category, "product_id": category, "created_at": "2027-01-01"}
    sent = [about | {"review_id": f"alarm-{n:02}", "text": text} for n, text in enumerate(texts)]
    ok(api.post("/v1/reviews", json=sent))
    alert = page.locator(".alert", has_text=category)
    alert.get_by_role("button", name="complaints").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.reload()
    marks = page.get_by_role("dialog").locator(".sentence mark")
    expect(marks.first).to_be_visible()
    assert set(marks.all_inner_texts()) == {"battery"}
    press(page.get_by_role("dialog"), "Mark as handled")
    expect(alert.locator(".badge")).to_have_text("Handled")
    ok(api.post("/v1/reviews", json=[each | {"deleted": True} for each in sent]))
    expect(alert).to_have_count(0)


def test_a_mistyped_customer_is_found_read_and_erased_on_a_phone(visit, api):
    user, category = "zoë/" + "9" * 90, new_category(api, "people")
    post(api, category, "The price is great.", user_id=user, rating=5, product_name="Her kettle")
    post(api, category, *["The sound is fine."] * 25, product_id="p77", product_name="A teapot")
    page = visit("users")
    page.set_viewport_size({"width": 360, "height": 740})
    expect(card(page, "Latest reviewers")).to_contain_text(user)
    page.get_by_label("Customer id").fill(user.replace("z", "s"))
    press(page, "Find")
    expect(card(page, "Similar ids")).to_contain_text(user)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    card(page, "Similar ids").get_by_role("link").click()
    written = card(page, "Their reviews")
    expect(written).to_contain_text("Her kettle")
    expect(written.get_by_role("img", name="5 of 5 stars")).to_be_visible()
    expect(card(page, "Priorities")).to_contain_text("Price")
    expect(card(page, "Recommendations").locator("li .note").first).not_to_be_empty()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Erase this customer")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.locator("#toasts")).to_contain_text("Erased, with 1 review.")
    assert api.get(f"/v1/users/{encoded(user)}/profile").status_code == 404


def test_a_viewer_is_told_so_signs_out_and_is_asked_again_when_a_token_changes(visit):
    page = visit("lexicons/headphones", token=None)

    def sign_in(token, outcome):
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.locator("body")).to_contain_text(outcome)

    sign_in("wrong", "not one of")
    sign_in(READ_TOKEN, "Read-only")
    expect(page.locator("main")).to_contain_text("Version 1")
    assert page.get_by_role("button", name="Rename").count() == 0
    assert page.get_by_role("link", name="Customers").count() == 0
    press(page, "Sign out")
    expect(page.locator("main")).to_contain_text("Enter the server's token")
    sign_in(TOKEN, "Full access")
    page.evaluate("sessionStorage.setItem('token', 'the-old-one')")
    expect(page.locator("main")).to_contain_text("no longer accepts")
    sign_in(TOKEN, "Version 1")
