import random
import re

import numpy as np
import pytest

from aspectstream.models.arrays import unit
from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.errors import UserError
from aspectstream.models.papers.parser import fetch_pipeline
from aspectstream.models.tagger.reading import Reading

# Model-written. Each theme's nouns, the commonest first, and its adjectives.
THEMES = {
    "breakfast": ("breakfast coffee egg waffle juice bagel toast fruit", "tasty fresh stale sweet"),
    "staff": (
        "staff manager clerk porter waiter maid driver doorman",
        "friendly rude helpful polite",
    ),
    "bathroom": ("bathroom shower towel sink toilet mirror faucet tub", "dirty wet moldy spotless"),
}


class PlantedVectors:
    """A word such as "a3" lies near its letter's axis. One that starts with "x" lies anywhere."""

    def embed(self, phrases):
        rows = np.zeros((len(phrases), 64), np.float32)
        for row, phrase in zip(rows, phrases, strict=True):
            if phrase != "unknown":
                row += np.random.default_rng(list(phrase.encode())).normal(0, 0.05, 64)
                row[ord(phrase[0]) % 32] += phrase[0] != "x"
        return unit(rows)


@pytest.fixture(scope="session")
def planted_vectors():
    return PlantedVectors()


@pytest.fixture(scope="session")
def corpus_of():
    def build(texts, language="en"):
        sentences = ([m.span() for m in re.finditer(r"[^.\s][^.]*\.?", text)] for text in texts)
        return Corpus(texts, [Reading([], spans, 0) for spans in sentences], language)

    return build


@pytest.fixture(scope="session")
def theme_nouns():
    return {name: nouns.split() for name, (nouns, _) in THEMES.items()}


@pytest.fixture(scope="session")
def hotel_corpus(corpus_of):
    """250 reviews, each about one of three themes."""
    draw = random.Random(0)

    def review():
        nouns, adjectives = map(str.split, draw.choice(list(THEMES.values())))
        sentences = []
        for _ in range(4):
            first, second = draw.choices(nouns, [4, 1, 1, 1, 1, 1, 1, 1], k=2)
            sentences.append(f"The {first} and the {second} were very {draw.choice(adjectives)}.")
        if "staff" in nouns:
            sentences.append(f"The room service was {draw.choice(adjectives)}.")
        return " ".join(sentences)

    return corpus_of([review() for _ in range(250)])


@pytest.fixture(scope="session")
def spacy_pipeline():
    try:
        return str(fetch_pipeline())
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def sentence_encoder():
    try:
        return load_encoder()
    except UserError as error:
        pytest.skip(str(error))
