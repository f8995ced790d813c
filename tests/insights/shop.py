"""An invented shop whose reviews come ready tagged, so that these tests need no model."""

import random
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors import lexicons
from aspectstream.processors.applying import apply
from aspectstream.processors.events import Mention, Shelf, TaggedReview
from aspectstream.processors.queries.scope import Scope

SHELF = Shelf("tents", "en")
TENTS, DOME = Scope(SHELF), Scope(SHELF, "dome")
MONDAY = datetime(2026, 1, 5, tzinfo=UTC)
ASPECTS = {"a1": ["poles", "pegs"], "a2": ["fabric", "zip"], "a3": ["price"], "a4": ["overall"]}
_SIDES = {
    "+": ("positive", 0.9, "great"),
    "=": ("neutral", 0, "there"),
    "-": ("negative", -0.9, "bad"),
}


def publish(store, aspects=ASPECTS, shelf=SHELF, **fields):
    listed = [Aspect(id=at, name=terms[0], terms=terms) for at, terms in aspects.items()]
    lexicon = Lexicon(category=shelf.category, aspects=listed, **fields)
    lexicons.publish(store, shelf, lambda _: lexicon, cause="test")


def review(number, said="", *, aspects=ASPECTS, version=1, aside="", **fields):
    """`said` is like "+poles -zip". By default it is of the dome, `number` hours after MONDAY."""
    text, mentions = "", []
    for word in said.split():
        term, (polarity, score, opinion) = word[1:], _SIDES[word[0]]
        aspect = next((at for at, terms in aspects.items() if version and term in terms), None)
        name = aspect and aspects[aspect][0]
        start, sentence = len(text) + 4, f"The {term} is {opinion}."
        mentions.append(
            Mention(
                *("text", start, start + len(term), term, opinion, False),
                *(aspect, name, term if aspect and term != name else None),
                *(polarity, score, 0.9, (len(text), len(text) + len(sentence))),
            )
        )
        text += sentence + " "
    defaults = {
        "review_id": f"r{number:05}",
        "product_id": "dome",
        "category": "tents",
        "language": "en",
        "created_at": MONDAY + timedelta(hours=number),
        "polarity": "neutral",
    }
    fields = defaults | fields
    label = f"{fields['category']}/{fields['language']}@{version}" if version else None
    tagged = TaggedReview(
        text=text + aside, lexicon=label, model="en@1", mentions=mentions, **fields
    )
    tagged.receive(int(MONDAY.timestamp() * 1000), number)
    return tagged


def revised(earlier, **fields):
    return replace(earlier, revision=earlier.revision._replace(received=2 * 10**12), **fields)


def deletion(earlier):
    return revised(earlier, deleted=True, text=None, mentions=[], lexicon=None, created_at=None)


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


def record(store, reviews, *, live=False, size=500):
    for start in range(0, len(reviews), size):
        apply(store, reviews[start : start + size], live=live)
