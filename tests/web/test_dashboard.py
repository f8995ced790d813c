"""The dashboard in headless Chromium. Any script error or outside request fails its test."""

from random import Random

import overlapping
import pytest
from browsing import card, press
from ingesting import publish
from playwright.sync_api import expect
from web_server import (
    PRODUCT,
    encoded,
    new_category,
    ok,
    post_in_two_categories,
)

from aspectstream.streams.runtime.state import connect


@pytest.fixture
def shop(sqlite_shop):
    return sqlite_shop


def test_the_overview_shows_a_new_review_as_text_with_its_marks_in_place(visit, api):
    page = visit()
    expect(card(page, "Open alerts")).to_contain_text(PRODUCT)
    expect(card(page, "What to fix first")).to_contain_text("Battery")
    expect(page.locator(".connection")).to_have_text("Live")
    markup = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    text = f"👨‍👩‍👧 😀😀 𝒳 The battery is superb. {markup} The sound is awful."
    review = {"review_id": "live", "product_id": markup, "category": new_category(api, "live")}
    ok(api.post("/v1/reviews", json=review | {"text": text}))
    arrived = page.locator("[data-id=live]")
    expect(arrived.locator(".words")).to_have_text(text)
    expect(arrived.locator("mark.positive").last).to_have_text("battery")
    expect(arrived.locator("mark.negative").last).to_have_text("sound")
    arrived.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(markup)
    assert page.locator("main :is(script, img)").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_category_leads_to_sentences_and_to_products(visit):
    page = visit("categories/headphones")
    page.locator(".tile .leaf", has_text="bass").click()
    expect(page.get_by_role("dialog").locator(".sentence mark").first).to_contain_text("bass")
    page.keyboard.press("Escape")
    expect(page.locator(".heat tbody tr")).to_have_count(6)
    press(page, "Battery")
    expect(page.locator("[aria-sort]")).to_contain_text("Battery")
    page.get_by_role("searchbox").fill("pulse")
    page.locator(".matches a", has_text=PRODUCT).click()
    expect(page.locator("h1")).to_have_text(PRODUCT)


def test_a_products_trend_opens_on_its_alert_and_works_by_keyboard(visit):
    page = visit(f"products/{PRODUCT}")
    expect(card(page, "Highlights").locator(".review").first).to_be_visible()
    expect(card(page, "Problems")).to_contain_text("Battery")
    expect(card(page, "Over time")).to_contain_text("Alerts: ")
    last_week = page.locator(".readout b").inner_text()
    page.locator(".trend").press("ArrowLeft")
    week = page.locator(".readout b").inner_text()
    assert week != last_week
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="Battery")).to_contain_text(week)
    expect(page.get_by_role("dialog").locator(".sentence").first).to_be_visible()


def test_a_product_in_two_categories_shows_both_and_each_count_opens_its_own_reviews(visit, api):
    post_in_two_categories(api, "slab")
    page = visit("products/slab")
    for words in ("5 reviews", "Slab-speakers", "Slab-tablets"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator(".intervals tbody tr")).to_have_count(4)
    for count, marks in (
        ("Praise of sound: 2", ["sound", "sound"]),
        ("Complaint of apps: 2", ["apps", "apps"]),
        ("Complaint of sound: 1", ["sound"]),
    ):
        press(page, count)
        expect(page.get_by_role("dialog").locator(".review")).to_have_count(len(marks))
        expect(page.get_by_role("dialog").locator(".sentence mark")).to_have_text(marks)
        press(page, "Close")


def test_one_click_corrects_a_polarity_and_the_number_follows(visit, api):
    product = "Inn/Suites #2"
    review = {"review_id": "click", "product_id": product, "category": new_category(api, "click")}
    ok(api.post("/v1/reviews", json=review | {"text": "😀 The battery is superb."}))
    page = visit(f"products/{encoded(product)}")
    press(page, "Praise of battery: 1")
    press(page.locator(".signs"), "Complaint")
    expect(page.locator(".sentence mark.negative")).to_have_text("battery")
    press(page, "Close")
    expect(page.get_by_role("button", name="Complaint of battery: 1")).to_be_visible()
    assert ok(api.get("/v1/reviews/click"))["mentions"][0]["polarity"] == "negative"


def test_a_mention_is_moved_to_another_aspect_dismissed_and_put_back(visit, api):
    def aspects():
        return [each["aspect"] for each in ok(api.get("/v1/reviews/move"))["mentions"]]

    review = {"review_id": "move", "product_id": "moved", "category": new_category(api, "move")}
    ok(api.post("/v1/reviews", json=review | {"text": "😀 The battery is superb."}))
    page = visit("products/moved")
    press(page, "Praise of battery: 1")
    page.get_by_label("Aspect of “battery”").select_option(label="sound")
    expect(page.locator(".sentence mark")).to_have_attribute("title", "Praise: sound")
    assert aspects() == ["sound"]
    for marks, found in ((0, []), (1, ["sound"])):
        press(page, "Not an opinion")
        expect(page.locator(".sentence mark")).to_have_count(marks)
        assert aspects() == found
    press(page, "Close")
    expect(page.get_by_role("button", name="Praise of sound: 1")).to_be_visible()


def test_marks_that_nest_cross_or_coincide_lose_no_text_and_double_none(visit):
    draw = """async ([text, spans, range]) => {
      const main = document.querySelector("script[type=module]").src;
      const { marked } = await import(new URL("parts/review.js", main));
      const field = "text";
      const mentions = spans.map(([start, end, polarity]) => ({ field, start, end, polarity }));
      const p = document.createElement("p");
      p.append(...marked({ text }, field, mentions, range));
      const under = (side) => [...p.querySelectorAll(`mark.${side}`)].map((m) => m.textContent);
      return [p.textContent, ["positive", "negative"].map((side) => under(side).join(""))];
    }"""
    page, chance, text = visit("add"), Random(0), "a😀bcdefg𝒳hij"
    for _ in range(100):
        *spans, (first, last) = (sorted(chance.sample(range(len(text) + 1), 2)) for _ in range(6))
        spans = [[*span, chance.choice(["positive", "negative"])] for span in [*spans, spans[0]]]
        shown, marks = page.evaluate(draw, [text, spans, [first, last]])
        assert shown == text[first:last]
        for side, words in zip(["positive", "negative"], marks, strict=True):
            own = "".join(text[start:end] for start, end, each in spans if each == side)
            assert set(words) == set(own) & set(shown)


def test_a_term_is_drawn_within_its_clause_and_one_of_the_clauses_mentions_moves(visit, api, shop):
    with connect(shop.settings) as database:
        publish(database, overlapping.lexicon("overlaps"))
        overlapping.store(database, "overlaps", product_id="overlapped")
    page = visit("products/overlapped")
    press(page, "Complaint of price: 1")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".sentence mark")).to_have_text(overlapping.CLAUSE)
    dialog.get_by_text("Whole review").click()
    expect(dialog.locator(".words")).to_have_text(overlapping.TEXT)
    expect(dialog.locator(".words mark mark")).to_have_text("zip")
    for aspect in ("zip", "service"):
        dialog.get_by_label("Aspect of").select_option(label=aspect)
        expect(dialog.locator(".sentence mark")).to_have_attribute("title", f"Complaint: {aspect}")
    mentions = ok(api.get("/v1/reviews/overlapping"))["mentions"]
    assert sorted(each["aspect"] for each in mentions) == ["delivery", "service", "zip"]


def test_an_empty_shop_says_what_to_do(visit, open_shop):
    advice = {"": "No reviews yet", "alerts": "No alerts", "lexicons": "No lexicons yet"}
    for place, words in (advice | {"products/absent": "Nothing here"}).items():
        expect(visit(place, token=None, server=open_shop).locator("main")).to_contain_text(words)


def test_every_page_fits_a_phone_in_the_dark(visit):
    page = visit("add")
    page.set_viewport_size({"width": 360, "height": 740})
    press(page, "Dark theme")
    assert page.locator("#sidebar").bounding_box()["height"] < 60
    press(page, "Menu")
    page.get_by_role("link", name="Lexicons").click()
    expect(page.get_by_role("navigation")).to_be_hidden()
    titles = {"": "Overview", "alerts": "Alerts", "categories/headphones": "Headphones"}
    titles |= {f"products/{PRODUCT}": PRODUCT, "lexicons/coffee-makers": "Coffee-makers"}
    for place, title in (titles | {"users/u002": "u002"}).items():
        expect(visit(place).locator("h1")).to_have_text(title)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
