"""The dashboard's tasks on a cluster with two fronts, each of which has a folder of its own."""

import json

import pytest
from browsing import card, choose_file, chromium, press, watched_page
from playwright.sync_api import expect

from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster


def test_what_is_done_at_one_front_shows_at_the_other_and_reaches_kafka_and_redis(
    make_rig, make_lexicon
):
    rig, other_machine = make_rig(), make_rig()
    rig.run("lexicon", "publish", make_lexicon("amps"))
    front, other = rig.start("serve"), other_machine.start("serve")
    rows = ["user_id,product_id,category,rating,text", "ann,amp,amps,5,The sound is great."]
    rows += ["bob,amp,amps,?!,Bob's own words.", "cy,amp,amps,?!,Cy's own words."]
    with chromium() as browser, watched_page(browser) as page:
        page.goto(f"{front.ready().url}/#/add")
        choose_file(page, "amps.csv", "\n".join(rows))
        press(page, "Import")
        expect(card(page, "Imported")).to_contain_text("Bob's own words.")

        page.goto(f"{other.ready().url}/#/add")
        expect(card(page, "Imported")).to_contain_text("the server that took the file")
        page.goto(f"{other.url}/#/products/amp")
        press(page, "Praise of sound: 1")
        press(page.locator(".signs"), "Complaint")
        expect(page.locator(".corrected")).to_have_text("Corrected: complaint")
        assert other.http.delete("/v1/users/bob").is_success

        page.goto(f"{front.url}/#/add")
        expect(card(page, "Imported").locator("code")).to_have_text([rows[3]])
        page.goto(f"{front.url}/#/users/ann")
        expect(card(page, "Their reviews").locator("mark.negative")).to_have_text("sound")
    assert not any(b"Bob" in path.read_bytes() for path in rig.settings.rejects_folder.iterdir())
    rig.settle()
    [tagged] = map(json.loads, rig.latest(Topic.TAGGED).values())
    assert [mention["polarity"] for mention in tagged["mentions"]] == ["negative"]
    assert list(rig.served("profile")) == ["ann"]
