"""A store with the stages around it, as a back end joins them."""

import json
from itertools import count
from pathlib import Path

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors import lexicons, reviews
from aspectstream.processors.applying import apply
from aspectstream.processors.events import Review, Shelf
from aspectstream.processors.published import LiveVersions
from aspectstream.processors.sentiment.feedback import correct
from aspectstream.processors.store.interface import Collection
from aspectstream.processors.tagging import Tagging

SHELF = Shelf("music", "en")
_CASES = (Path(__file__).parents[2] / "benchmarks" / "slang-cases.jsonl").read_text().splitlines()
TAUGHT, UNSEEN = (
    [case for case in map(json.loads, _CASES) if case["part"] == part]
    for part in ("taught", "unseen")
)


class Shop:
    def __init__(self, store, taggers):
        self.store, self.taggers = store, taggers
        self.tagging = Tagging(taggers, LiveVersions(store))
        self._clock = count(1)

    def record(self, tagged, *, live=False):
        return apply(self.store, tagged, live=live)

    def tag(self, *rows):
        arrived = [Review(**{"category": SHELF.category, "language": "en"} | row) for row in rows]
        for review in arrived:
            review.receive(next(self._clock), 0)
        return self.tagging.process(arrived)

    def add(self, *rows):
        tagged = self.tag(*rows)
        self.record(tagged)
        return tagged

    def get(self, review_id):
        return next(iter(reviews.load(self.store, [review_id])), None)

    def retag(self, *ids):
        self.record(self.tagging.process(reviews.load(self.store, ids)))

    def publish(self, **terms):
        aspects = [Aspect(name=name, terms=words.split()) for name, words in terms.items()]
        lexicon = Lexicon(category=SHELF.category, aspects=aspects)
        lexicons.publish(self.store, SHELF, lambda live: lexicon, cause="test")

    def correct(self, *corrections):
        records = [json.dumps(correction).encode() for correction in corrections]
        return correct(self.store, self.record, self.taggers, records)

    def teach_slang(self, prefix="t", polarity="positive", **fields):
        ids = [f"{prefix}{at}" for at in range(len(TAUGHT))]
        cases = list(zip(ids, TAUGHT, strict=True))
        self.add(*({"review_id": name, "text": case["text"], **fields} for name, case in cases))
        assert not self.correct(
            *({"review_id": name, "polarity": polarity, **case} for name, case in cases)
        )

    def slang_polarities(self):
        tagged = self.tag(*({"review_id": "new", "text": case["text"]} for case in UNSEEN))
        return [mention.polarity for review in tagged for mention in review.mentions]

    def dump(self):
        """Every stored document."""
        return {
            (kind, name): value for kind in Collection for name, value in self.store.documents(kind)
        }
