"""A database with the pipeline and the agent's duties around it."""

import json
from pathlib import Path

import ingesting
from sqlalchemy import inspect

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.processors.events import Review
from aspectstream.processors.feedback.correcting import correct
from aspectstream.processors.feedback.learning import learn
from aspectstream.processors.ingest.assign import tag
from aspectstream.processors.ingest.published import live_assigners, live_sentiment
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.streams.runtime.erasing import erase_everywhere
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.runtime.state import connect

CATEGORY = "music"
_CASES = (Path(__file__).parents[2] / "benchmarks" / "slang-cases.jsonl").read_text().splitlines()
TAUGHT, UNSEEN = (
    [case for case in map(json.loads, _CASES) if case["part"] == part]
    for part in ("taught", "unseen")
)


def reviews_of(rows):
    return [Review(**{"category": CATEGORY, "language": "en"} | row) for row in rows]


class Shop:
    def __init__(self, settings):
        self.settings, self.database = settings, connect(settings, create=True)

    def close(self):
        self.database.close()

    @property
    def corpus(self):
        return ingesting.corpus_of(self.database, CATEGORY)

    def ask(self, query, *arguments, **wanted):
        return ingesting.ask(self.database, query, *arguments, **wanted)

    def tag(self, *rows):
        with self.database.read() as db:
            return tag(ingesting.taggers(), live_assigners(db), reviews_of(rows))

    def add(self, *rows, **arrival):
        """The reviews that this changed."""
        given = reviews_of(rows)
        return ingesting.put(self.database, given, ingesting.by_tagger, **arrival).changed

    def get(self, review_id):
        return ingesting.stored(self.database).get(review_id)

    def numbers(self):
        """Every review with its mentions, and every total."""
        return ingesting.stored(self.database), self.ask(all_aspects)

    def publish(self, method="manual", **terms):
        aspects = [Aspect(name=name, terms=words.split()) for name, words in terms.items()]
        ingesting.publish(self.database, Lexicon(category=CATEGORY, method=method, aspects=aspects))

    def correct(self, *corrections):
        records = [c if isinstance(c, bytes) else json.dumps(c).encode() for c in corrections]
        with self.database.write() as db:
            return correct(db, ingesting.taggers(), records)

    def learn(self):
        learn(self.database)
        ingesting.finish_reassigning(self.database)

    def sentiment(self):
        with self.database.read() as db:
            return live_sentiment(db, self.corpus)

    def erase(self, user):
        return erase_everywhere(Pipeline(self.database, self.settings), user)

    def teach_slang(self, prefix="t", polarity="positive", **fields):
        """Store the sentences, correct them, and return the corrections."""
        cases = {f"{prefix}{at}": case for at, case in enumerate(TAUGHT)}
        self.add(*({"review_id": at, "text": case["text"], **fields} for at, case in cases.items()))
        made = [{"review_id": at, "polarity": polarity, **case} for at, case in cases.items()]
        assert not self.correct(*made)
        return made

    def slang_polarities(self):
        tagged = self.tag(*({"review_id": "new", "text": case["text"]} for case in UNSEEN))
        return [mention.polarity for review in tagged for mention in review.mentions]

    def dump(self):
        """The rows of every table, as text."""
        with self.database.read() as db:
            return {
                table: sorted(map(repr, db.exec_driver_sql(f"SELECT * FROM {table}").cursor))
                for table in inspect(db).get_table_names()
                if not (self.database.path and table == "review_words")  # Its content is unread.
            }

    def holding(self, word):
        """The tables, and the files of the state folder, that have this word in them."""
        files = (path for path in self.settings.state.rglob("*") if path.is_file())
        found = {path.name for path in files if word.encode() in path.read_bytes().lower()}
        return found | {table for table, rows in self.dump().items() if word in str(rows).lower()}
