"""The hierarchy within an aspect, by AABSA's steps: a centre word, and hyponyms by PageRank."""

from collections.abc import Mapping

import numpy as np

from ..lexicon.matcher import parts
from ..papers.aabsa.hierarchy import centre_words, merge_overlaps, nearest_links, pagerank
from .grouping import Core
from .stop_words import is_content_word
from .theme import Theme

_LINKS = 4
_SAME_THEME = 0.62
_MOST_SUB_THEMES = 20
_FEWEST_MENTIONS = 2
_PARTICLES = ("in", "out", "up")


def hypernym(terms: list[str], core: Core) -> str:
    """The term that best stands for the rest: "button" for "power button" and "home button"."""
    rows = core.rows_of(terms)
    words = [dict.fromkeys([core.terms[row], core.terms[row].split()[-1]]) for row in rows]
    ranked = centre_words(words, core.weighted[rows] * core.say[rows, None])
    usual = {core.terms[row] for row in rows if core.say[row] >= core.say[rows].max() / 2}
    names = [word for word in ranked if word in usual] + sorted(terms, key=len)
    return next(filter(is_whole_phrase, names), names[0])


def is_whole_phrase(term: str) -> bool:
    """Whether a term can stand as a name, as the fragments "cup of" and "e oil" cannot.

    >>> [is_whole_phrase(term) for term in ("check in", "ease of use", "cup of", "e oil")]
    [True, True, False, False]
    """
    first, last = term.split()[0], term.split()[-1]
    return is_content_word(first) and (is_content_word(last) or last in _PARTICLES)


def sub_themes(terms: list[str], core: Core, counts: Mapping[str, int]) -> list[Theme]:
    """Families of close terms, each under its best-linked one. Rare phrases follow their head."""
    rows = core.rows_of(terms)
    if not rows:
        return []
    links = nearest_links(core.vectors[rows], _LINKS)
    links[links < _SAME_THEME] = 0
    names = [core.terms[row] for row in rows]
    # A term that keeps part of its own rank cannot be outranked by a rare neighbour.
    ranks = pagerank(links * core.say[rows] + np.diag(core.say[rows]), core.say[rows] ** 2)
    order = np.argsort(-ranks, kind="stable")
    families = merge_overlaps(
        {names[i]: [names[j] for j in np.flatnonzero(links[i])] for i in order}
    )
    heads = {term: head for head, below in families.items() for term in (head, *below)}
    members: dict[str, list[str]] = {head: [] for head in families}
    for term in terms:
        if part := next((part for part in parts(term) if part in heads), None):
            members[heads[part]].append(term)
    sizes = {head: sum(counts.get(term, 0) for term in own) for head, own in members.items()}
    largest = sorted(members, key=lambda head: -sizes[head])[:_MOST_SUB_THEMES]
    named = [(next(filter(is_whole_phrase, [h, *members[h]]), None), h) for h in largest]
    return [Theme(name, members[h]) for name, h in named if name and sizes[h] >= _FEWEST_MENTIONS]
