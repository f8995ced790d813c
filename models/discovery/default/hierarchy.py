"""Name aspects, divide them into sub-aspects, and nest one within another where it belongs there.

The names and the sub-aspects come from AABSA's steps: a centre word, and hyponyms by PageRank.
"""

from collections import Counter, defaultdict

import numpy as np

from ...languages.east_asian import is_east_asian
from ...languages.language import Language
from ...lexicon.forms import plain_text
from ...lexicon.matcher import parts
from ...papers.aabsa.hierarchy import centre_words, merge_overlaps, nearest_links, pagerank
from ..corpus import Corpus
from ..themes import Theme
from .clustering import Cluster
from .facets import ClauseScores
from .term_vectors import CoreTerms

_LINKS = 4
_SAME_SUB_THEME = 0.62
_MOST_SUB_THEMES = 20
_FEWEST_MENTIONS = 2
_WITHIN_SEEDED, _WITHIN_USER_DEFINED = 0.6, 0.5
"""A cluster nests within another if more than this share of its clauses is about that one."""
_NEAR_USER_DEFINED = 0.42
"""The cosine at which a cluster nests within one of the shop's own, whatever its clauses say."""


def spellings(corpus: Corpus) -> dict[str, str]:
    """Map each term to the way that it is most often written, in lower case: "sleeves"."""
    written = Counter((m.term, m.finding.term) for m in corpus.mentions if m.term)
    ways: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (term, raw), count in written.items():
        ways[term][term if is_east_asian(term) else " ".join(plain_text(raw).split())] += count
    return {term: way.most_common(1)[0][0] for term, way in ways.items()}


def hypernym(terms: list[str], core: CoreTerms, language: Language) -> str:
    """Choose the term that best stands for the rest: "button" for "power button" and "key"."""
    rows = core.rows_of(terms)
    words = [dict.fromkeys([core.terms[row], core.terms[row].split()[-1]]) for row in rows]
    ranked = centre_words(words, core.weighted[rows] * core.weights[rows, None])
    usual = {core.terms[row] for row in rows if core.weights[row] >= core.weights[rows].max() / 2}
    names = [word for word in ranked if word in usual] + sorted(terms, key=len)
    return next(filter(language.is_whole_phrase, names), names[0])


def sub_themes(terms: list[str], core: CoreTerms, corpus: Corpus) -> list[Theme]:
    """Divide an aspect's terms into groups of close ones, each named by its best-linked term.

    A rare phrase goes with its head word.
    """
    rows, counts = core.rows_of(terms), corpus.term_counts
    if not rows:
        return []
    links, weights = nearest_links(core.vectors[rows], _LINKS), core.weights[rows]
    links[links < _SAME_SUB_THEME] = 0
    names = [core.terms[row] for row in rows]
    # A term that keeps part of its own rank cannot be outranked by a rare neighbour.
    order = np.argsort(-pagerank(links * weights + np.diag(weights), weights**2), kind="stable")
    families = merge_overlaps(
        {names[i]: [names[j] for j in np.flatnonzero(links[i])] for i in order}
    )
    heads = {term: head for head, below in families.items() for term in (head, *below)}
    members: dict[str, list[str]] = {head: [] for head in families}
    for term in terms:
        if part := next((part for part in parts(term) if part in heads), None):
            members[heads[part]].append(term)
    sizes = {head: sum(counts.get(term, 0) for term in own) for head, own in members.items()}
    themes = []
    for head in sorted(members, key=lambda head: -sizes[head])[:_MOST_SUB_THEMES]:
        name = next(filter(corpus.rules.is_whole_phrase, [head, *members[head]]), None)
        if name and sizes[head] >= _FEWEST_MENTIONS:
            themes.append(Theme(name, members[head]))
    return themes


def parents(clusters: list[Cluster], core: CoreTerms, clauses: ClauseScores) -> dict[int, int]:
    """Map the number of each cluster that belongs within another to the number of that other.

    Any cluster may go within one of the shop's own, and one with no seed within a seeded one.
    """

    def fit(child: Cluster, parent: Cluster) -> float:
        share = clauses.share(child.terms, parent.seeds) or 0
        if parent.is_user_defined:
            cosine = float(core.centroid(child.terms) @ core.centroid(parent.terms))
            nearness = cosine * core.space.cosine_scale / _NEAR_USER_DEFINED
            return max(share / _WITHIN_USER_DEFINED, nearness)
        return 0 if child.seeds or child.is_emerging else share / _WITHIN_SEEDED

    found = {}
    for number, child in enumerate(clusters):
        fits = [
            0 if child.is_user_defined or each is child else fit(child, each) for each in clusters
        ]
        if max(fits) > 1:
            found[number] = fits.index(max(fits))
    return {child: found.get(parent, parent) for child, parent in found.items()}
