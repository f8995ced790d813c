"""Assign the rarer terms, and the opinion words, to the clusters that were selected."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Mapping

import numpy as np

from ...languages.east_asian import is_east_asian
from ...lexicon.matcher import parts
from ..corpus import Corpus
from .clustering import Cluster
from .facets import ClauseScores
from .seed_aspects import SeedList, seed_list_for
from .term_vectors import CoreTerms

_MOST_ENCODED = 2500
_MOST_LISTED = 2000
_MOST_WORDS = 1000
_NEIGHBOURS = 5
_CENTROID_VOTE = 0.5
_LEAST_VOTE = 0.3
_FEWEST_TO_CHECK = 3
_LEAVES_BELOW, _JOINS_ABOVE = 0.1, 0.6
"""The shares of a term's clauses that are about a cluster, at which it leaves it or joins it."""
_FEWEST_USES = 5
_LEAST_PRECISION = 0.55
"""How far above chance, from 0 to 1, an opinion word must favour one cluster's terms."""
_SMOOTHING = 3


def compound_subjects(terms: Collection[str], seed_list: SeedList) -> dict[str, str]:
    """Map each compound term that belongs wherever one of its words does to that word.

    >>> compound_subjects(["screen", "screen size", "screen protector"], seed_list_for("en"))
    {'screen size': 'screen'}
    >>> compound_subjects(["面料", "裤子面料"], seed_list_for("zh"))
    {'裤子面料': '面料'}
    """
    seed_terms = dict.fromkeys(seed_list.all_terms)
    long_seed_terms = [each for each in seed_terms if len(each) > 1 and each in terms]
    subjects = {}
    for term in terms:
        rest, _, head = term.rpartition(" ")
        if term in seed_terms:
            continue
        if head in seed_list.properties and rest in terms:
            subjects[term] = rest
        elif is_east_asian(term) and (within := [each for each in long_seed_terms if each in term]):
            subjects[term] = min(within, key=term.index)
    return subjects


def assign_terms(
    corpus: Corpus,
    terms: list[str],
    subjects: dict[str, str],
    excluded: Container[str],
    clusters: list[Cluster],
    core: CoreTerms,
) -> dict[str, int]:
    """Give each term the number of the cluster that it resembles. A term like none is left out.

    The words within terms are assigned too, unless they are `excluded`, so that a phrase that has
    never been seen can be matched by its head word.
    """
    cluster_of = {term: number for number, each in enumerate(clusters) for term in each.terms}
    known = set(terms)
    words = Counter(word for term in terms for word in term.split() if word not in known)
    inner = [
        word
        for word, _ in words.most_common()
        if corpus.rules.is_content_word(word) and word not in excluded
    ]
    # The encoder is the costly step, so it is spared the rare phrases whose head word is known.
    rest = [term for term in terms if term not in cluster_of and term not in subjects]
    unsure = [term for term in rest if term in core.rows or term.split()[-1] not in cluster_of]
    cluster_of |= _vote([*unsure[:_MOST_ENCODED], *inner[:_MOST_WORDS]], cluster_of, clusters, core)
    for rank, term in enumerate(terms):
        # The matcher finds a rare phrase by its head word, so the lexicon need not list it.
        subject = subjects.get(term)
        found = next((part for part in parts(subject or term) if part in cluster_of), None)
        if found and (subject or rank < _MOST_LISTED):
            cluster_of.setdefault(term, cluster_of[found])
    return cluster_of


def misassigned_terms(
    corpus: Corpus, cluster_of: Mapping[str, int], clusters: list[Cluster], clauses: ClauseScores
) -> dict[str, int | None]:
    """Find the terms whose clauses are not about their cluster, each with a better one, if any.

    "Time" is near "battery life" in meaning, but few clauses about time speak of a battery.
    """
    moved: dict[str, int | None] = {}
    for term, number in cluster_of.items():
        seeds, count = clusters[number].seeds, corpus.term_counts.get(term, 0)
        if count < _FEWEST_TO_CHECK or any(term in each.terms for each in seeds):
            continue
        if (share := clauses.share([term], seeds)) is not None and share < _LEAVES_BELOW:
            shares = [clauses.share([term], cluster.seeds) or 0 for cluster in clusters]
            moved[term] = shares.index(max(shares)) if max(shares) > _JOINS_ABOVE else None
    return moved


def assign_opinions(
    corpus: Corpus, cluster_of: Mapping[str, int], clusters: list[Cluster]
) -> dict[str, int]:
    """Find the opinion words that imply a cluster, as "expensive" implies price, with its number.

    A word implies a cluster if a seed aspect lists it, or if the terms that it describes are
    mostly that cluster's. `cluster_of` gives each term's cluster.
    """
    described: defaultdict[str, Counter[int]] = defaultdict(Counter)
    sizes: Counter[int] = Counter()
    mentions = corpus.mentions
    pairs = Counter((m.opinion, cluster_of[m.term]) for m in mentions if m.term in cluster_of)
    for (opinion, number), count in pairs.items():
        sizes[number] += count
        for word in opinion.split():
            described[word][number] += count

    used_alone = {word for m in mentions if m.term not in cluster_of for word in m.opinion.split()}
    is_generic = seed_list_for(corpus.language).is_generic
    implies = {}
    for word, counts in described.items():
        [(number, count)] = counts.most_common(1)
        chance = sizes[number] / sizes.total()
        if (
            count >= _FEWEST_USES
            and count / (counts.total() + _SMOOTHING) >= chance + _LEAST_PRECISION * (1 - chance)
            and word in used_alone
            and cluster_of.get(word, number) == number
            and len(word) > 1
            and corpus.rules.is_content_word(word)
            and not is_generic(word)
        ):
            implies[word] = number
    listed_by = defaultdict(list)
    for number, cluster in enumerate(clusters):
        for word in (word for seed in cluster.seeds for word in seed.opinions):
            listed_by[word].append(number)
    for word, numbers in listed_by.items():
        implies[word] = max(numbers, key=lambda each: (described[word][each], sizes[each]))
    return implies


def count_termless_opinions(corpus: Corpus, products: set[str], known: set[str]) -> Counter[str]:
    """Count how often each of the `known` opinions describes no term, or only the product."""
    said = Counter(m.opinion for m in corpus.mentions if not m.term or m.term in products)
    counts: Counter[str] = Counter()
    for opinion, count in said.items():
        if found := next((part for part in parts(opinion) if part in known), None):
            counts[found] += count
    return counts


def _vote(
    terms: list[str], cluster_of: dict[str, int], clusters: list[Cluster], core: CoreTerms
) -> dict[str, int]:
    """Classify terms by their nearest clustered terms, and by the clusters' centroids."""
    if not cluster_of:
        return {}
    vectors = core.space.embed(terms)
    cosines = vectors @ core.vectors[core.rows_of(cluster_of)].T
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :_NEIGHBOURS]
    votes = _CENTROID_VOTE * vectors @ np.array([core.centroid(each.terms) for each in clusters]).T
    cells = np.arange(len(terms))[:, None], np.array(list(cluster_of.values()))[nearest]
    np.add.at(votes, cells, np.take_along_axis(cosines, nearest, axis=1) / _NEIGHBOURS)
    winners = zip(terms, votes.argmax(axis=1).tolist(), votes.max(axis=1), strict=True)
    scale = core.space.cosine_scale
    return {term: number for term, number, vote in winners if vote * scale >= _LEAST_VOTE}
