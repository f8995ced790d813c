"""An invented shop whose reviews come with their findings, so that these tests need no model."""

import random
from datetime import UTC, datetime, timedelta

import ingesting

from aspectstream.processors.events import Review

MONDAY = datetime(2026, 1, 5, tzinfo=UTC)
ASPECTS = {"a1": ["poles", "pegs"], "a2": ["fabric", "zip"], "a3": ["price"], "a4": ["overall"]}


def lexicon(aspects=ASPECTS, category="tents", **fields):
    """Each term but the first is a sub-aspect too."""
    return ingesting.lexicon_of(category, aspects, sub_aspects=True, **fields)


def publish(database, aspects=ASPECTS, **fields):
    ingesting.publish(database, lexicon(aspects, **fields))


def review(number, said="", *, aside="", **fields):
    """`said` is like "+poles -zip". By default it is of the dome, `number` hours after MONDAY."""
    defaults = {
        "review_id": f"r{number:05}",
        "product_id": "dome",
        "category": "tents",
        "created_at": MONDAY + timedelta(hours=number),
        "text": f"{ingesting.text_saying(said)} {aside}".strip() or None,
    }
    return Review(**defaults | fields)


def phases(*stretches, seed=0, start=0):
    """What each review says, by number. A stretch is a length and the chance of each saying."""
    rng = random.Random(seed)
    chances = [chance for length, chance in stretches for _ in range(length)]
    return {
        number: " ".join(word for word, p in chance.items() if rng.random() < p)
        for number, chance in enumerate(chances, start)
    }


def stream(*stretches, seed=0, start=0, **fields):
    sayings = phases(*stretches, seed=seed, start=start)
    return [review(number, said, **fields) for number, said in sayings.items()]


def record(database, reviews, *, live=False, size=500):
    for start in range(0, len(reviews), size):
        ingesting.put(database, reviews[start : start + size], from_file=not live)
