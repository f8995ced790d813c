"""An invented shop with known problems. Its stars stand in for the tagger; the encoder is real."""

import re
from datetime import UTC, datetime, timedelta

import ingesting

from aspectstream.models.tagger.reading import Finding, Reading
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.extract import Extraction

SAID = {
    "leak": (
        2,
        [
            "The lid leaks when I pour.",
            "Water drips out from under the lid.",
            "It leaks all over the counter.",
            "Water leaks from the base.",
            "There is always a puddle of water under it.",
            "It started leaking water in a week.",
        ],
    ),
    "short": (
        3,
        [
            "The cord is too short.",
            "The cord is very short.",
            "I wish the cord was longer.",
            "The power cord is not long enough.",
        ],
    ),
    "long": (3, ["The cord is too long.", "The cord is far too long.", "Such a long cord."]),
    "beep": (
        3,
        ["The beep is annoying.", "It beeps too much.", "You cannot turn off the beep."] * 8,
    ),
    "fire": (1, ["It caught fire on my counter.", "The base burst into flames."]),
    "empty": (1, ["So disappointed.", "I returned it.", "Not for me.", "Would not recommend."] * 2),
    "quick": (
        5,
        ["It boils water quickly.", "Boils very fast.", "The water boils in no time."] * 4,
    ),
    "fine": (4, ["Love it.", "Great product."] * 10),
}
TERMS = re.compile("cord|lid|beep")


def review(review_id, text, rating, day=0, **fields):
    created_at = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(days=day)
    defaults = {"category": "kettles", "product_id": "steel", "created_at": created_at}
    return Review(review_id=review_id, text=text, rating=rating, **defaults | fields)


def reviews():
    return [
        review(f"{kind}-{at}", text, stars, at, user_id=f"{kind}-{at}")
        for kind, (stars, texts) in SAID.items()
        for at, text in enumerate(texts)
    ]


def ids(kind):
    return {f"{kind}-{at}" for at in range(len(SAID[kind][1]))}


def by_stars(given):
    """Each review is one clause, which complains if it has three stars or fewer."""
    extractions = []
    for each in given:
        text, language = each.text or "", each.language or "en"
        side = ("positive", 0.9) if (each.rating or 0) > 3 else ("negative", -0.9)
        whole, term = (0, len(text)), TERMS.search(text)
        span = term.span() if term else whole
        found = Finding(*span, text[slice(*span)], None, not term, *side, 0.9, 0.0, whole, whole)
        reading = Reading([found], [whole], side[1]) if text else None
        extractions.append(Extraction(language, ingesting.taggers().label(language), text=reading))
    return extractions


def put(database, given):
    ingesting.put(database, given, by_stars)


def stock(database, given=None):
    ingesting.publish(database, ingesting.lexicon_of("kettles", {"a1": ["cord"], "a2": ["lid"]}))
    put(database, given or reviews())
