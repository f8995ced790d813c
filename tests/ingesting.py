"""Put reviews into a database through the real `ingest`, read by the tagger or made up.

A made-up review is written as "+poles -zip =price": a sentence for each term, which is praised,
criticised or only named. It needs no model, so thousands are stored in a moment.
"""

import re
from functools import cache

from aspectstream.models.lexicon.lexicon import Aspect, Lexicon, SubAspect
from aspectstream.models.tagger.reading import Finding, Reading
from aspectstream.models.tagger.taggers import Taggers
from aspectstream.processors import corpora, curation
from aspectstream.processors.database.tokens import tokens_of
from aspectstream.processors.events import Review
from aspectstream.processors.filters import Filter
from aspectstream.processors.ingest.admit import Submission
from aspectstream.processors.ingest.extract import (
    EncodedExtraction,
    Extraction,
    encode_extraction,
    extract,
)
from aspectstream.processors.ingest.reassign import reassign
from aspectstream.processors.ingest.store import ingest
from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.processors.queries.selection import Selection

_OPINIONS = {"+": "great", "=": "there", "-": "bad"}
_SIDES = {"great": ("positive", 0.9), "there": ("neutral", 0.0), "bad": ("negative", -0.9)}
_SENTENCE = re.compile(r"The ([^.]+?) is (great|there|bad)\.")
taggers = cache(Taggers)


def text_saying(said):
    return " ".join(f"The {word[1:]} is {_OPINIONS[word[0]]}." for word in said.split())


def made_up(reviews):
    """Findings for the sentences of `text_saying`, in the review's own `language` or English."""
    extractions = []
    for review in reviews:
        findings = [
            Finding(*at.span(1), at[1], at[2], False, *_SIDES[at[2]], 0.9, 0.0, at.span())
            for at in _SENTENCE.finditer(review.text or "")
        ]
        sentences = [each.sentence for each in findings] or [(0, len(review.text or ""))]
        tone = sum(each.score for each in findings) / len(sentences)
        language = review.language or "en"
        reading = Reading(findings, sentences, tone) if review.text else None
        extractions.append(Extraction(language, taggers().label(language), text=reading))
    return extractions


def by_tagger(reviews):
    return extract(taggers(), reviews)


def put(database, given, extractor=made_up, **arrival):
    """Store reviews or submissions in one commit. `arrival` takes a `Submission`'s fields."""
    submissions = [Submission(e, **arrival) if isinstance(e, Review) else e for e in given]
    reviews = [each.review for each in submissions]
    encoded = map(encode_extraction, extractor(reviews))
    extracted = list(map(EncodedExtraction, encoded, map(tokens_of, reviews)))
    with database.write() as db:
        return ingest(db, submissions, extracted)


def deletion(review_id, **fields):
    return Review(review_id=review_id, category="general", deleted=True, **fields)


def no_network(reviews):
    raise AssertionError(f"The tagger was asked to read {len(reviews)} stored reviews again.")


def finish_reassigning(database, extractor=no_network):
    with database.read() as db:
        keys = list(corpora.by_key(db))
    for key in keys:
        list(reassign(database, key, extractor))


def lexicon_of(category, aspects, *, sub_aspects=False, **fields):
    """`aspects` has each aspect's terms by its id. The first term is its name."""
    listed = [Aspect(id=at, name=terms[0], terms=list(terms)) for at, terms in aspects.items()]
    for aspect in listed if sub_aspects else ():
        aspect.sub_aspects = [SubAspect(term, [term]) for term in aspect.terms[1:]]
    return Lexicon(category=category, aspects=listed, **fields)


def publish(database, lexicon):
    """Make a lexicon live, and bring the stored reviews up to it."""
    with database.write() as db:
        published = curation.load(db, lexicon)
    finish_reassigning(database)
    return published


def corpus_of(database, category, language="en"):
    with database.read() as db:
        return corpora.CorpusIndex(db).find(category, language)


def ask(database, query, *arguments, **wanted):
    """Run a query on the reviews that the filter `wanted` keeps. A generator becomes a list."""
    with database.read() as db:
        answer = query(Selection.of(db, Filter.from_keywords(**wanted)), *arguments)
        return list(answer) if hasattr(answer, "__next__") else answer


def stored(database, **wanted):
    """The stored reviews, by id."""
    return {each.review_id: each for each in ask(database, all_reviews, **wanted)}
