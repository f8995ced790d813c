"""Turn a corpus's moves and dismissals into the rules that may be published."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from ...models.lexicon.forms import normal_form
from ...models.sentiment.overrides import REACH_SAMPLE, Move, Rule, Vote, candidate_rules, is_safe
from .. import reviews
from ..corpora import Corpus
from ..corrections import Correction
from ..database.bulk import among
from ..database.schema import review_contents, stored_reviews
from ..events import Review, TaggedReview
from ..ingest.assign import Assigner
from ..ingest.extract import decode_extraction
from ..ingest.overriding import Overrider
from ..ingest.published import LiveVersions
from ..syndication import counted_once

_LOOK_BACK = 100_000
_content = review_contents.c


def learn_rules(db: Connection, corpus: Corpus, made: Sequence[Correction]) -> list[Rule]:
    """Propose rules from corrections, and keep those that change few of a sample of reviews."""
    # A dismissal's rule knows only words, so it would take every mention that shares the span.
    made = [c for c in made if c.aim.aspect_id is None or isinstance(c.ruling, Move)]
    votes = [Vote(c.wording, c.filing.wording, c.filing.ruling) for c in made if c.filing]
    versions = LiveVersions.of(db, corpus)
    aspects = versions.lexicon.aspects if versions.lexicon else []
    names = {normal_form(name) for each in aspects for name in (each.name, each.name_as_term)}
    if not (candidates := candidate_rules(votes, names)):
        return []
    assigner = replace(versions.assigner(), overrider=Overrider())
    trial, reach = Overrider(versions.lexicon, assigner.matcher, candidates), Counter[Rule]()
    for review in _sample(db, corpus, assigner):
        reach.update({rule for each in review.mentions for rule in trial.matching(review, each)})
    return [rule for rule in candidates if is_safe(rule, reach[rule], len(votes))]


def _sample(db: Connection, corpus: Corpus, assigner: Assigner) -> list[TaggedReview]:
    """Sample reviews evenly over time, and assign them afresh, as stored tags follow live rules."""
    own = [stored_reviews.c.corpus_key == corpus.key, counted_once()]
    keys = [key for *_, key in reviews.keys_by_time(db, own, _LOOK_BACK)]
    keys = [keys[at] for at in {n * len(keys) // REACH_SAMPLE for n in range(REACH_SAMPLE) if keys}]
    query = select(_content.title, _content.text, _content.extraction)
    query = query.where(among(db, _content.review_key, keys), _content.extraction.is_not(None))
    rows = db.execute(query).all()
    written = [Review(review_id="", category="", title=row.title, text=row.text) for row in rows]
    return assigner.assign(written, [decode_extraction(row.extraction) for row in rows])
