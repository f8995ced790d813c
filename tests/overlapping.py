"""A review whose mentions overlap, whatever the tagger would make of it.

Its one finding is "zip". The clause around that counts under two more aspects, with one span.
"""

from ingesting import put, taggers

from aspectstream.models.lexicon.lexicon import Aspect, Facet, Lexicon
from aspectstream.models.tagger.reading import Finding, Reading
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.extract import Extraction

CLAUSE = "The zip came late and cost a fortune"
TEXT = f"😀 {CLAUSE}. Oh well."
WHOLE, ZIP = ((TEXT.index(words), TEXT.index(words) + len(words)) for words in (CLAUSE, "zip"))


def lexicon(category, *, facets=True):
    cues = {"delivery": "late", "price": "fortune"} if facets else {}
    aspects = [
        Aspect(name=name, facets=[Facet(name, -3, {cues[name]: 6})] if name in cues else [])
        for name in ("delivery", "price", "service")
    ]
    return Lexicon(category=category, aspects=[Aspect(name="zip", terms=["zip"]), *aspects])


def store(database, category, span=ZIP, **fields):
    """As read by a tagger that marks `span`: a term, or the whole clause."""
    said = TEXT[slice(*span)], None, span == WHOLE, "negative", -0.9, 0.9, 0.0
    sentence = 0, WHOLE[1] + 1
    reading = Reading([Finding(*span, *said, sentence, WHOLE)], [sentence], -0.9)
    review = Review(review_id="overlapping", category=category, text=TEXT, **fields)
    put(database, [review], lambda _: [Extraction("en", taggers().label("en"), text=reading)])
