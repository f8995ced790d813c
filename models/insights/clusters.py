"""Opinions as clusters of clauses, after a system entered in the RevOpiD 2017 shared task.

Reviews are cut at sentence ends and conjunctions. The clauses' vectors are clustered spectrally,
and each cluster is split by rating into praise (three stars or more) and complaint.
"""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from sklearn.cluster import SpectralClustering

from ..arrays import Embed, Floats, unit
from ..lexicon.forms import normal_words, plain_text
from ..tagger.reading import Polarity
from .coverage import Coverage
from .highlights import Candidate, cells

_BREAK = re.compile(r"[.!?;\n。！？；，]+|\b(?:and|or|but|although|though|however|yet)\b")
_MOST_CLUSTERS = 40
_CLAUSES_A_CLUSTER = 8
_NEIGHBOURS = 10
_FEWEST_LETTERS = 8


class Cluster(NamedTuple):
    """One opinion: a cluster of clauses, from the reviews on one side."""

    clause: str
    """The clause that is nearest to the cluster's centre."""
    polarity: Polarity


def cluster_coverage(
    candidates: Sequence[Candidate], embed: Embed
) -> tuple[Coverage, list[Cluster]]:
    """Cluster the candidates' clauses. Return the review-by-opinion matrix and its opinions."""
    owned = [(row, clause) for row, each in enumerate(candidates) for clause in clauses(each.text)]
    if not owned:
        return Coverage(*cells([])[:2], np.zeros(0), np.zeros(0)), []
    vectors = embed([clause for _, clause in owned])
    members: dict[tuple[int, Polarity], list[int]] = {}
    held: list[dict[tuple[int, Polarity], None]] = [{} for _ in candidates]
    for at, ((row, _), label) in enumerate(zip(owned, _labels(vectors), strict=True)):
        opinion = label, _side(candidates[row])
        members.setdefault(opinion, []).append(at)
        held[row][opinion] = None
    rows, columns, opinions = cells(held)
    clusters = []
    for opinion in opinions:
        own = members[opinion]
        central = own[(vectors[own] @ vectors[own].mean(axis=0)).argmax()]
        clusters.append(Cluster(owned[central][1], opinion[1]))
    weights = np.sqrt(np.bincount(columns))
    return Coverage(rows, columns, np.full(len(rows), 0.99), weights), clusters


def clauses(text: str) -> list[str]:
    """Split a text into clauses, and keep those that are long enough to say something.

    >>> clauses("The strap is soft but the buckle rattles. Meh.")
    ['the strap is soft', 'the buckle rattles']
    """
    parts = (part.strip(" ,") for part in _BREAK.split(plain_text(text)))
    return [part for part in parts if len(part.encode()) >= _FEWEST_LETTERS]


def doc2vec(texts: Sequence[str]) -> Floats:
    """Embed texts with a distributed bag of words that is trained on these texts alone."""
    documents = [
        TaggedDocument(normal_words(text) or [text], [at]) for at, text in enumerate(texts)
    ]
    model = Doc2Vec(documents, dm=0, vector_size=300, min_count=1, epochs=40, workers=1, seed=0)
    return unit(model.dv.vectors - model.dv.vectors.mean(axis=0))


def _labels(vectors: Floats) -> list[int]:
    count = min(len(vectors) // _CLAUSES_A_CLUSTER, _MOST_CLUSTERS)
    if count < 2:
        return list(range(len(vectors)))
    model = SpectralClustering(
        count,
        affinity="nearest_neighbors",
        n_neighbors=_NEIGHBOURS,
        assign_labels="cluster_qr",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):  # A graph in several pieces does no harm here.
        return list(map(int, model.fit_predict(vectors)))


def _side(candidate: Candidate) -> Polarity:
    if candidate.rating is None:
        sides = list(candidate.verdicts.values())
        return "negative" if sides.count("negative") > sides.count("positive") else "positive"
    return "positive" if candidate.rating >= 3 else "negative"
