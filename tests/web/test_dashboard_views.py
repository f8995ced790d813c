"""Problems, the filter, search, comparison, trends and the address, in a browser."""

import re
from datetime import date, timedelta

import pytest
from browsing import card, press
from playwright.sync_api import expect
from web_server import PRODUCT, READ_TOKEN, all_pages, eventually, new_category, ok

BAD, GOOD = "The battery is awful.", "The battery is superb."


@pytest.fixture
def shop(sqlite_shop):
    return sqlite_shop


def post(api, category, reviews):
    about = {"category": new_category(api, category), "product_id": category, "text": GOOD}
    numbered = [{"review_id": f"{category}-{at}"} | each for at, each in enumerate(reviews)]
    assert not ok(api.post("/v1/reviews", json=[about | each for each in numbered]))["rejected"]


def complaints(api, category, aspect):
    view = ok(api.get(f"/v1/categories/{category}/aspects"))
    return {each["aspect"]: each["negative"] for each in view["aspects"]}.get(aspect)


def test_a_problem_opens_its_own_sentences_and_the_address_reopens_them(
    visit, api, downloaded_encoder
):
    [worst] = ok(api.get("/v1/problems/clauses", params={"product": PRODUCT, "top": 1}))
    page = visit(f"products/{PRODUCT}", token=READ_TOKEN)
    opener = card(page, "Problems").locator(".opener").first
    opener.click()
    for _ in range(2):
        dialog = page.get_by_role("dialog", name=worst["name"])
        expect(dialog.locator(".review")).to_have_count(min(worst["reviews"], 20))
        expect(dialog.locator(".review").first).to_contain_text(worst["clauses"][0])
        expect(dialog.locator(".review").first.locator(".sentence")).to_have_count(1)
        page.reload()
    press(dialog, "Close")
    expect(page).not_to_have_url(re.compile("panel"))
    expect(opener).to_be_visible()
    assert page.get_by_role("button", name="Follow").count() == 0


def test_a_problem_and_a_search_are_followed_as_aspects(visit, api, downloaded_encoder):
    leaks = [f"The lid leaks {how}." for how in ("badly", "everywhere", "all the time", "a lot")]
    smells = ["The plastic smells awful.", "The plastic smells terrible.", "It smells horrible."]
    post(api, "jugs", [{"text": text} for text in [*leaks, *smells, BAD, GOOD]])
    page = visit("categories/jugs")
    card(page, "Problems").get_by_role("button", name=re.compile("Follow: .*leaks")).click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("4 reviews would change")
    dialog.get_by_label("Name of the aspect").fill("leaks")
    press(dialog, "Preview")
    press(dialog, "Follow")
    expect(dialog).to_contain_text("4 complaints")
    dialog.get_by_role("link", name="See its trend").click()
    expect(card(page, "Over time").locator("option:checked").first).to_have_text("Leaks")

    page.get_by_role("searchbox").fill("bad smell")
    page.keyboard.press("Enter")
    for text, verdict in ((smells[0], "Accept"), (smells[2], "Accept"), (smells[1], "Reject")):
        press(page.locator(".review", has_text=text), verdict)
    press(page, "Follow this search")
    with page.expect_request("**/lexicon/edits?*") as sent:
        press(dialog, "Follow")
    edit = sent.value.post_data_json
    assert (edit["examples"], edit["rejected"]) == ([smells[0], smells[2]], [smells[1]])
    expect(dialog).to_contain_text("is now counted")
    assert complaints(api, "jugs", "bad smell") >= 2


def test_a_sub_aspect_is_previewed_and_has_a_trend_on_its_product(visit, api, downloaded_encoder):
    swells = [f"The battery swells {how}." for how in ("badly", "horribly", "terribly")]
    texts = [*swells, "The charge is superb.", "The price is awful."]
    post(api, "cells", [{"text": text, "created_at": "2025-05-05"} for text in texts])
    page = visit("lexicons/cells")
    press(page, "New aspect")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name of the aspect").fill("swelling")
    dialog.get_by_label("Sentences that say it").fill("\n".join(swells))
    dialog.get_by_label("Count it within").select_option(label="battery")
    expect(dialog.get_by_role("row", name="Battery › swelling")).to_contain_text("+3")
    press(dialog, "Add the aspect")
    expect(dialog).to_contain_text("Battery › swelling is now counted: 3 complaints")
    trend = card(visit("products/cells"), "Over time")
    trend.get_by_label("Aspect", exact=True).select_option(label="Battery › swelling")
    expect(page.locator(".readout")).to_contain_text("0 praise, 3 complaints")
    expect(trend).not_to_contain_text("dashed line")


def test_back_closes_a_panel_and_closing_one_leaves_no_step_behind(visit):
    page = visit("alerts")
    page.get_by_role("link", name="Headphones").first.click()
    dialog = page.get_by_role("dialog")
    press(page, "Read reviews")
    press(dialog, "Complaints")
    expect(page).to_have_url(re.compile("negative"))
    page.go_back()
    expect(dialog).to_have_count(0)
    expect(page.get_by_role("button", name="Read reviews")).to_be_focused()
    page.go_forward()
    expect(dialog.get_by_role("button", name="Complaints", pressed=True)).to_be_visible()
    press(dialog, "Close")
    eventually(lambda: not page.evaluate("history.state?.isPanelStep"))
    page.go_back()
    expect(page.locator("h1")).to_have_text("Alerts")


def test_a_large_category_shows_a_first_look_and_counts_its_repeats(visit, downloaded_encoder):
    def enlarged(route):
        route.fulfill(json=route.fetch().json() | {"reviews": 20_000, "copies": 1200})

    page, held = visit("add"), []
    page.route("**/v1/categories/headphones/aspects*", enlarged)
    page.route(re.compile("clauses.*sample=10000"), lambda route: held.append(route))
    problems = card(visit("categories/headphones"), "Problems")
    expect(page.locator(".below")).to_contain_text("20,000 reviews (and 1,200 repeated")
    expect(problems).to_contain_text("this list will change")
    expect(problems.locator(".problem").first).to_be_visible()
    held[0].fulfill(json=[])
    expect(problems).to_contain_text("No problems found")


def test_the_overview_says_which_categories_it_covers_and_outlives_ones_failure(visit, api):
    row = ok(api.get("/v1/categories"))[0]
    rows = [row | {"category": f"c{at}", "reviews": 100 - at} for at in range(13)]
    fit = ok(api.get("/v1/categories/headphones/drivers"))
    problem = {"name": "it leaks", "category": "c1", "language": "en", "reviews": 3, "quotes": []}
    page, fitted = visit("add"), []
    page.route("**/v1/categories", lambda route: route.fulfill(json=rows))
    page.route("**/drivers", lambda route: fitted.append(route) or route.fulfill(json=fit))
    page.route("**/clauses?*", lambda route: route.fulfill(status=422, json={"detail": "No."}))
    page.route("**/clauses?category=c1&*", lambda to: to.fulfill(json=[problem | {"share": 0.03}]))
    fixes = card(visit(""), "What to fix first")
    expect(fixes).to_contain_text("the 12 largest of 13 categories")
    expect(fixes.locator(".ranked").first).to_be_visible()
    assert len(fitted) == 12
    for words in ("It leaks", "Some problems cannot be listed"):
        expect(card(page, "Problems")).to_contain_text(words)


def test_a_page_does_not_wait_for_its_problems_and_says_why_they_failed(visit):
    page, held = visit("add"), []
    page.route("**/v1/problems/clauses*", lambda route: held.append(route))
    visit("categories/headphones")
    expect(page.locator(".heat tbody tr")).to_have_count(6)
    expect(card(page, "Problems")).to_contain_text("Reading the reviews")
    held[0].fulfill(status=422, json={"detail": "Reading by meaning needs a sentence encoder."})
    expect(card(page, "Problems")).to_contain_text("needs a sentence encoder")


def test_the_filter_follows_links_and_a_list_gives_its_total_and_keeps_the_focus(visit, api):
    page = visit("categories/headphones")
    page.get_by_label("From").fill("2026-02-01")
    page.get_by_role("combobox", name="Stars").select_option("4-5")
    query = {"since": "2026-02-01", "stars": "4-5"}
    kept = len(all_pages(api, "/v1/categories/headphones/reviews", **query))
    expect(page.locator(".below")).to_contain_text(f"{kept} reviews")
    press(page, "Read reviews")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".filters")).to_contain_text(f"{kept} reviews")
    press(dialog, "Show more")
    expect(dialog.locator(".review").nth(20)).to_be_focused()
    press(dialog, "Close")

    page.get_by_label("Segment").select_option("region=CA")
    expect(page.get_by_role("button", name="Remove the filter region=CA")).to_be_visible()
    page.get_by_role("link", name="Coffee-makers").click()
    query["where"] = "region=CA"
    kept = len(all_pages(api, "/v1/categories/coffee-makers/reviews", **query))
    expect(page.locator("h1")).to_have_text("Coffee-makers")
    expect(page.locator(".below")).to_contain_text(f"{kept} reviews")
    page.get_by_label("With words").fill("zeppelin")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("The filter keeps none")
    expect(page.get_by_label("With words")).to_be_focused()


def test_the_address_holds_how_much_of_a_list_is_shown(visit, downloaded_encoder):
    for place, title, row, first in (
        ("categories/headphones", "Problems", ".problem", 5),
        ("search?text=battery", "Reviews", ".review", 15),
    ):
        page = visit(place)
        rows = card(page, title).locator(row)
        expect(rows).to_have_count(first)
        press(card(page, title), "Show more")
        expect(rows.nth(first)).to_be_visible()
        shown = rows.count()
        page.reload()
        expect(rows).to_have_count(shown)


def test_the_address_holds_the_sort_page_aspect_period_and_panel(visit, api):
    reviews = [
        {"product_id": f"p{at:02}", "text": BAD if at == 13 else GOOD}
        | {"created_at": f"2025-{month:02}-15", "rating": 1 + month % 5}
        for at in range(14)
        for month in range(1, 7)
    ]
    post(api, "ranked", [*reviews, {"product_id": "p00", "text": "The price is awful."}])
    page = visit("categories/ranked")
    products = page.locator(".heat tbody th a")
    press(page, "Battery")
    expect(products.first).to_have_text("p13")
    press(page, "Best first")
    press(page, "Next")
    expect(products.last).to_have_text("p13")
    expect(page.get_by_role("button", name="Previous")).to_be_focused()
    expect(page.locator(".readout")).to_contain_text("0 praise, 1 complaint")
    card(page, "Over time").get_by_label("Aspect", exact=True).select_option(label="Battery")
    expect(page.locator(".readout")).to_contain_text("13 praise, 1 complaint")
    card(page, "Over time").get_by_label("Period").select_option("quarter")
    expect(page.locator(".readout b")).to_have_text("Q2 2025")
    page.locator(".trend").press("ArrowLeft")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog", name="Battery")
    press(dialog, "Complaints")
    expect(dialog.locator(".review")).to_have_count(3)
    dialog.get_by_role("link", name="p13").first.click()
    expect(page.locator("h1")).to_have_text("p13")
    for arrive in (page.go_back, page.reload):
        arrive()
        expect(dialog).to_contain_text("Q1 2025")
        expect(dialog.locator(".review")).to_have_count(3)
        expect(products).to_have_count(2)
        expect(products.last).to_have_text("p13")
        expect(page.locator(".readout b")).to_have_text("Q1 2025")


def test_a_products_trend_is_its_own_and_skips_the_empty_years(visit, api):
    def weekly(first, weeks, **fields):
        return [{"created_at": str(first + timedelta(7 * at)), **fields} for at in range(weeks)]

    own = [*weekly(date(2008, 1, 7), 2, text=BAD), *weekly(date(2016, 1, 4), 156, text=BAD)]
    post(api, "sunk", [*own, *weekly(date(2016, 1, 4), 200, product_id="afloat")])
    found = ok(api.get("/v1/products/sunk/timeline", params={"aspect": "battery"}))
    assert found["length"] == "quarter"
    assert [each["negative"] for each in found["periods"]] == [2, *[13] * 12]
    assert all(each["low"] <= each["score"] < -0.5 for each in found["periods"])
    trend = card(visit("products/sunk"), "Over time")
    expect(trend).to_contain_text("Nothing was said between Q1 2008 and Q1 2016.")


def test_the_mean_rating_counts_only_rated_reviews_and_a_burst_fills_the_feed(visit, api):
    day = {"created_at": "2003-03-03"}
    post(api, "unrated", [day | {"rating": 1}, *[day] * 19])
    post(api, "rated", [day | {"rating": 5}] * 5)
    page = visit("?since=2003-03-03&until=2003-03-04")
    expect(page.locator(".stat", has_text="Mean rating")).to_contain_text("4.33")
    press(page, "Clear the filter")
    expect(page.locator(".stat", has_text="Mean rating")).not_to_contain_text("from 6 ratings")
    expect(page.locator(".connection")).to_have_text("Live")
    post(api, "burst", [{}] * 10)
    expect(page.locator(".feed [data-id^=burst]")).to_have_count(10)


def test_a_page_hears_of_a_review_in_a_burst_and_of_a_merge(visit, api):
    post(api, "news", [{"text": BAD}, {"text": "The price is awful."}])
    page = visit("products/news")
    expect(page.get_by_role("button", name="Complaint of battery: 1")).to_be_visible()
    about = {"category": "news", "text": BAD}
    burst = [about | {"product_id": "news"}, *[about | {"product_id": "other"}] * 30]
    ok(api.post("/v1/reviews", json=burst))
    press(page, "New reviews: update")
    expect(page.get_by_role("button", name="Complaint of battery: 2")).to_be_visible()
    merge = {"edit": "merge", "aspect": "price", "into": "battery"}
    ok(api.post("/v1/categories/news/lexicon/edits", json=merge))
    eventually(lambda: complaints(api, "news", "battery") == 33)
    expect(page.get_by_role("button", name="Complaint of battery: 3")).to_be_visible()
    expect(page.locator(".updating")).to_be_hidden()


def test_figures_are_marked_as_not_final_until_they_are(visit):
    def behind(route):
        route.fulfill(json=[row | {"updating": True} for row in route.fetch().json()])

    page = visit("add")
    page.route("**/v1/categories?*", behind)
    expect(visit("categories/coffee-makers").locator(".updating")).to_be_visible()
    page.unroute_all(behavior="wait")
    expect(page.locator(".updating")).to_be_hidden()


def test_two_products_are_found_by_name_and_compared(visit, api):
    worse = {"product_id": "k-2", "product_name": "Grand Kettle Deluxe"}
    post(api, "rivals", [*[{}] * 40, *[worse | {"text": BAD}] * 20, *[worse] * 10])
    page = visit("")
    page.get_by_role("searchbox").fill("deluxe GRAND")
    expect(page.locator(".matches a")).to_have_count(2)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Grand Kettle Deluxe")
    page.locator("main").get_by_role("link", name="Compare").click()
    expect(page.get_by_label("Side B", exact=True)).to_have_value("rivals")
    expect(card(page, "Aspects").locator("tbody tr").first).to_contain_text("Surely fewer")
    press(page, "Battery on side A: 66.7%")
    expect(page.get_by_role("dialog").locator(".filters")).to_contain_text("20 reviews")


def test_a_report_is_downloaded_for_the_filter(visit):
    page = visit(f"products/{PRODUCT}?stars=1-2", token=READ_TOKEN)
    press(page, "Report")
    with page.expect_download() as saved:
        press(page.get_by_role("dialog"), "Download")
    assert saved.value.suggested_filename == f"{PRODUCT}-report.html"
    assert re.search("1[-–]2", saved.value.path().read_text("utf-8"))


def test_long_ids_and_names_do_not_widen_a_phone(visit, api):
    category, product, region = "c" * 90, "p" * 200, "r" * 70
    fields = {"product_id": product, "user_id": "u" * 200, "region": region, "text": BAD}
    post(api, category, [fields, fields | {"product_id": "q", "product_name": "N" * 200}])
    page = visit("add")
    page.set_viewport_size({"width": 360, "height": 740})
    for place in (
        f"categories/{category}?where=region={region}",
        f"products/{product}",
        f"search?text={'N' * 150}&category={category}",
        f"compare?by=product&a={product}&b=q",
        f"?where=region={region}",
    ):
        expect(visit(place).locator("main")).to_have_attribute("aria-busy", "false")
        expect(page.locator("main")).to_contain_text(re.compile("c{90}|N{150}|p{200}|r{70}"))
        expect(page.locator(".waiting")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, place
