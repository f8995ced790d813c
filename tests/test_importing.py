"""What files do to the reviews that are stored already."""

import json

import pytest
from ingesting import deletion, put, stored

import aspectstream
from aspectstream.processors.decoding.limits import MAX_CATEGORIES
from aspectstream.processors.events import Review
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings


class Shop:
    """A state on either engine. Its reviews are in French, so that no lexicon is learnt."""

    def __init__(self, settings, folder):
        self.settings, self._folder = settings, folder

    def file(self, name, *rows):
        lines = (json.dumps({"language": "fr"} | row) + "\n" for row in rows)
        (path := self._folder / f"{name}.jsonl").write_text("".join(lines))
        return path

    def run(self, *files, **how):
        place = {"state": self.settings.state, "database": self.settings.database}
        return str(aspectstream.run(*files, **place, **how).report).removeprefix("Reviews: ")

    def texts(self):
        with connect(self.settings) as database:
            return {review_id: each.text for review_id, each in stored(database).items()}


@pytest.fixture
def shop(new_settings, tmp_path):
    return Shop(new_settings(), tmp_path)


def rows(product, numbers):
    return [{"review_id": str(n), "product_id": product, "text": f"{product} {n}"} for n in numbers]


def version(text, **fields):
    return {"review_id": "1", "product_id": "sac", "text": text} | fields


@pytest.mark.parametrize("together", [False, True])
def test_an_id_of_another_review_stops_the_import_wherever_it_is(shop, together):
    first = shop.file("first", *rows("sac", range(3)))
    second = shop.file("second", *rows("lampe", range(1500, 1, -1)))
    if not together:
        shop.run(first)
    with pytest.raises(aspectstream.UserError, match=r"second.jsonl: its id '2' .* --source NAME"):
        shop.run(first, second)
    assert len(shop.texts()) == (0 if together else 3)

    shop.run(first)
    assert shop.run(second, source="lamps") == "1,499 new."
    assert shop.run(second, source="lamps") == "1,499 already stored."
    texts = shop.texts()
    assert (len(texts), texts["2"], texts["lamps:2"]) == (1502, "sac 2", "lampe 2")


def test_numbered_rows_with_no_product_are_edits_only_if_something_else_shows_it(shop):
    def numbered(name, **fields):
        return shop.file(
            name, *({"review_id": n, "text": f"{name} {n}"} | fields for n in (1, 2, 3))
        )

    shop.run(numbered("sac", created_at="2026-01-01"))
    with pytest.raises(aspectstream.UserError, match="--source NAME"):
        shop.run(numbered("lampe"))
    assert shop.texts()["1"] == "sac 1"
    assert shop.run(numbered("malle", created_at="2026-01-01")) == "3 edited."
    assert shop.run(numbered("valise", updated_at="2026-01-02")) == "3 edited."


def test_edits_need_no_flag_unless_they_change_both_product_and_words(shop):
    shop.run(shop.file("first", version("Bien")))
    assert shop.run(shop.file("words", version("Mal"))) == "1 edited."
    assert shop.run(shop.file("product", version("Mal", product_id="malle"))) == "1 edited."
    both = shop.file("both", version("Bof"))
    with pytest.raises(aspectstream.UserError, match="review_id=review_id"):
        shop.run(both)
    assert shop.run(both, column=["review_id=review_id"]) == "1 edited."
    assert shop.texts() == {"1": "Bof"}


def test_the_later_file_wins_unless_both_state_when_they_were_updated(shop):
    dated = shop.file("dated", version("Bien", updated_at="2026-01-02"))
    shop.run(dated)
    older = shop.file("older", version("Vieux", updated_at="2026-01-01"))
    assert shop.run(older) == "1 stale (a later version is stored)."
    assert shop.run(shop.file("undated", version("Mal"))) == "1 edited."
    assert shop.run(dated, older) == "2 stale (a later version is stored)."
    assert shop.texts() == {"1": "Mal"}


def test_a_review_that_a_file_took_down_is_put_back_by_a_later_file_only(shop):
    first = shop.file("first", version("Bien", updated_at="2026-01-02"))
    down = shop.file("down", {"review_id": "1", "deleted": True})
    assert shop.run(first, down) == "1 new, 1 deleted."
    assert shop.run(first) == "1 deleted earlier and not restored."
    assert shop.run(shop.file("back", version("Bien"))) == "1 new."
    shop.run(first, down)
    assert shop.texts() == {"1": "Bien"}


def test_a_file_puts_back_what_was_deleted_live_only_if_updated_since(shop):
    shop.run(shop.file("first", version("Bien")))
    with connect(shop.settings) as database:
        put(database, [deletion("1")])
    exports = shop.file("export", version("Bof"), version("Mal", updated_at="2026-01-02"))
    assert shop.run(exports) == "2 deleted earlier and not restored."
    assert shop.run(shop.file("since", version("Mal", updated_at="2090-01-01"))) == "1 new."


def test_a_file_cannot_pass_the_limit_on_categories_but_can_delete_at_it(database, tmp_path):
    shop = Shop(Settings(database.path.parent), tmp_path)
    names = map(str, range(MAX_CATEGORIES))
    put(database, [Review(review_id=at, category=at, language="fr", rating=5) for at in names])
    with pytest.raises(aspectstream.UserError, match=r"'sacs' is new.* --category NAME"):
        shop.run(shop.file("more", version("Bien", review_id="x", category="sacs")))
    assert shop.run(shop.file("down", {"review_id": "7", "deleted": True})) == "1 deleted."
    assert len(shop.texts()) == MAX_CATEGORIES - 1
