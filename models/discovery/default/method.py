"""The default method: cluster the tagger's terms by meaning, around the seed aspects."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from ...lexicon.lexicon import OVERALL, Lexicon
from ..corpus import Corpus
from ..growth import Growth
from ..options import BuildOptions
from ..themes import Theme
from .assignment import (
    assign_opinions,
    assign_terms,
    compound_subjects,
    count_termless_opinions,
    misassigned_terms,
)
from .clustering import Cluster, cluster_terms, split_off_emerging
from .facets import ClauseScores, nearest_word_facets
from .hierarchy import hypernym, parents, spellings, sub_themes
from .products import is_product_type, product_terms, term_usages
from .seed_aspects import SeedAspect, seed_list_for, select_seed_aspects, with_user_aspects
from .selection import ClusterSelector
from .term_vectors import CoreTerms, TermSpace

Stage = Literal["seed aspects", "opinion words", "hierarchy", "coherence"]
_CANCELLED_NAMES = 40
"""How many of the product's commonest names lose their weight in the seed facets."""


@dataclass(slots=True)
class _Grouping:
    """A corpus's terms, divided between the product itself and the clusters."""

    products: set[str]
    clusters: list[Cluster]
    cluster_of: dict[str, int]
    """Each term's place in `clusters`. It has the rarer terms too, which no cluster lists."""
    core: CoreTerms
    clauses: ClauseScores

    def drop_misassigned(self, corpus: Corpus) -> None:
        moved = misassigned_terms(corpus, self.cluster_of, self.clusters, self.clauses)
        numbers = {**self.cluster_of, **moved}
        self.cluster_of = {term: number for term, number in numbers.items() if number is not None}


def default_themes(
    corpus: Corpus,
    options: BuildOptions,
    *,
    category: str,
    previous: Lexicon | None,
    growth: Growth,
    report: Callable[[float], None],
    without: Collection[Stage] = (),
) -> list[Theme]:
    """Learn a category's themes. `without` leaves stages out, to measure what each is worth."""
    space = TermSpace.learn(corpus, options, report)
    bundled = [] if "seed aspects" in without else seed_list_for(corpus.language).aspects
    seeds = with_user_aspects(bundled, previous)
    grouping = _group_terms(corpus, category, seeds, space, growth, options.max_aspects)
    if "coherence" not in without:
        grouping.drop_misassigned(corpus)
    report(0.8)

    themes = _named_themes(corpus, grouping, with_hierarchy="hierarchy" not in without)
    if "opinion words" not in without:
        for word, number in assign_opinions(corpus, grouping.cluster_of, grouping.clusters).items():
            themes[number].opinions.append(word)
    names = sorted(
        grouping.products - grouping.cluster_of.keys(),
        key=lambda term: (-corpus.term_counts.get(term, 0), term),
    )
    _add_facets(corpus, grouping, themes, names)
    overall = Theme(OVERALL, names, facets=grouping.clauses.facets([SeedAspect(OVERALL, [], [])]))
    return [*_top_level(corpus, grouping, themes, nest="coherence" not in without), overall]


def _group_terms(
    corpus: Corpus,
    category: str,
    seeds: list[SeedAspect],
    space: TermSpace,
    growth: Growth,
    max_aspects: int,
) -> _Grouping:
    """Set the product's names aside, cluster the heaviest other terms, and assign the rest."""
    usages, clauses = term_usages(corpus), ClauseScores(corpus)
    products = product_terms(corpus, category, usages, seeds, space)
    weights = {term: usage.weight for term, usage in usages.items() if term not in products}
    implied = count_termless_opinions(corpus, products, {w for s in seeds for w in s.opinions})
    termless = clauses.termless_weights(products)
    selector = ClusterSelector(weights, implied, termless)

    families = select_seed_aspects(seeds, weights, implied, termless, selector.least_seeded_weight)
    selected = [seed for family in families for seed in family]
    # A rare "shipping" is better left with no aspect than filed under price.
    strays = {t for s in seeds if s not in selected for t in s.terms if not growth.grew(t, 2)}
    strays -= {term for seed in selected for term in seed.all_terms}
    weights = {term: weight for term, weight in weights.items() if term not in strays}
    subjects = compound_subjects(weights, seed_list_for(corpus.language))
    core = CoreTerms({t: w for t, w in weights.items() if t not in subjects}, selected, space)

    clusters = cluster_terms(core, families)
    types = [each for each in clusters if not each.seeds and is_product_type(each.terms, usages)]
    products.update(term for cluster in types for term in cluster.terms)
    clusters = [each for each in clusters if each not in types]
    split_off_emerging(core, clusters, growth, len(corpus.texts))
    clusters = selector.select(clusters, max_aspects)
    for cluster in clusters:
        if not selector.matches_its_seed(cluster):
            cluster.seeds = []

    terms = [term for term in weights if term not in products]
    cluster_of = assign_terms(corpus, terms, subjects, products | strays, clusters, core)
    return _Grouping(products, clusters, cluster_of, core, clauses)


def _named_themes(corpus: Corpus, grouping: _Grouping, *, with_hierarchy: bool) -> list[Theme]:
    """Make a theme of each cluster, with a name, its terms and its sub-themes."""
    counts, cluster_of, core = corpus.term_counts, grouping.cluster_of, grouping.core
    spelt, themes = spellings(corpus), []
    for number, cluster in enumerate(grouping.clusters):
        terms = [term for term in cluster_of if cluster_of[term] == number]
        terms.sort(key=lambda term: -counts.get(term, 0))
        subs = sub_themes(terms, core, corpus) if with_hierarchy else []
        if cluster.seeds:
            name = cluster.seeds[0].best_name(counts)
            terms += [t for t in cluster.seeds[0].terms if t not in cluster_of and t not in counts]
        else:
            name = spelt[
                hypernym(cluster.terms, core, corpus.rules) if with_hierarchy else terms[0]
            ]
        themes.append(Theme(name, terms, [Theme(spelt.get(s.name, s.name), s.terms) for s in subs]))
    return themes


def _add_facets(
    corpus: Corpus, grouping: _Grouping, themes: list[Theme], product_names: list[str]
) -> None:
    """Give themes their seeds' facets. Unseeded ones, and the shop's, get one of nearby words."""
    if not themes:
        return
    cancelled = set(product_names[:_CANCELLED_NAMES])
    cancelled -= set(seed_list_for(corpus.language).whole_product)
    names, clusters = [theme.name for theme in themes], grouping.clusters
    nearby = nearest_word_facets(names, clusters, grouping.core, corpus, grouping.products)
    for theme, cluster, facet in zip(themes, clusters, nearby, strict=True):
        theme.facets = grouping.clauses.facets(cluster.seeds, cancelled)
        if cluster.is_user_defined or not theme.facets:
            theme.facets.append(facet)


def _top_level(
    corpus: Corpus, grouping: _Grouping, themes: list[Theme], *, nest: bool
) -> list[Theme]:
    """Nest themes within those that they belong to, and drop any that a fragment would name."""
    parent_of = parents(grouping.clusters, grouping.core, grouping.clauses) if nest else {}
    for child, parent in parent_of.items():
        themes[parent].add_sub_theme(themes[child])
    return [
        theme
        for number, (theme, cluster) in enumerate(zip(themes, grouping.clusters, strict=True))
        if number not in parent_of and (cluster.seeds or corpus.rules.is_whole_phrase(theme.name))
    ]
