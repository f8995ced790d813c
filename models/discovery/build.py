"""From a corpus to a lexicon, by the default method or a published one."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from ..lexicon.filing import Filer
from ..lexicon.forms import normal_form
from ..lexicon.lexicon import Aspect, Baseline, Lexicon, SubAspect
from .align_versions import align_versions
from .corpus import Corpus
from .default import default_themes
from .growth import Growth
from .min_corpus import require_min_corpus
from .options import BuildOptions, TooFewReviews
from .theme import Theme

_THIN_MENTIONS = 1000
_PUBLISHED = {
    "lda": "adm_lda.method:lda",
    "adm-lda": "adm_lda.method:adm_lda",
    "clean-topics": "topic_cleaning.method:cleaned_lda",
    "aabsa": "aabsa.method:aabsa",
    "frequent-features": "hu_liu.method:frequent_features",
}
"""Imported on use, since some need spaCy."""


def build_lexicon(
    corpus: Corpus,
    category: str,
    options: BuildOptions,
    *,
    previous: Lexicon | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Lexicon:
    """Learn a category's aspects. With `previous`, keep its ids, names and curation.

    `report` is called now and then with the share of the work that is done.
    """
    require_min_corpus(corpus, category)
    options = options.for_language(corpus.language)
    growth = Growth(previous.baseline if previous else Baseline(), corpus.term_counts)
    method: Callable[[Corpus, BuildOptions], list[Theme]]
    if options.method == "default":
        method = partial(
            default_themes, category=category, previous=previous, growth=growth, report=report
        )
    else:
        method = resolve_name(f"aspectstream.models.papers.{_PUBLISHED[options.method]}")
    # One thread adds numbers up in one order, so that any machine's core count gives one result.
    with threadpool_limits(1):
        themes = method(corpus, options)
    if not themes:
        raise TooFewReviews(
            f"The method {options.method} found no aspect in the reviews of {category!r}. "
            "Add more reviews, or choose another method."
        )
    report(0.9)
    candidates = Lexicon(category=category, method=options.method, aspects=_aspects(themes))
    chosen = _most_mentioned(candidates, corpus)[: options.max_aspects]
    for aspect in chosen:
        aspect.id = ""
    lexicon = Lexicon(
        category=category,
        language=corpus.language,
        method=options.method,
        aspects=chosen,
        baseline=growth.fresh_baseline(),
    )
    if growth.total < _THIN_MENTIONS:
        lexicon.notes.append(
            f"Learnt from only {growth.total} mentions: expect changes as more reviews arrive."
        )
    if previous:
        lexicon = align_versions(previous, lexicon, growth, options.max_aspects)
    if previous or len(chosen) < len(candidates.aspects):  # Other aspects give other counts.
        lexicon.aspects = _most_mentioned(lexicon, corpus)
    return lexicon


def _aspects(themes: list[Theme]) -> list[Aspect]:
    """Give each term to the theme that ranks it highest, and each theme a name of its own."""
    terms = _share_out([[*t.terms, *(w for s in t.sub_themes for w in s.terms)] for t in themes])
    opinions = _share_out([theme.opinions for theme in themes])
    aspects: dict[str, Aspect] = {}
    for theme, own_terms, own_opinions in zip(themes, terms, opinions, strict=True):
        names = (name for name in (theme.name, *own_terms) if name)
        name = next((name for name in names if name.casefold() not in aspects), None)
        if name and (own_terms or own_opinions or theme.facets):
            own = set(own_terms)
            shares = _share_out([sub.terms for sub in theme.sub_themes])
            subs = (
                SubAspect(sub.name, [term for term in share if term in own])
                for sub, share in zip(theme.sub_themes, shares, strict=True)
            )
            aspects[name.casefold()] = Aspect(
                name=name,
                terms=own_terms,
                sub_aspects=[sub for sub in subs if sub.terms],
                opinions=own_opinions,
                cues=theme.cues,
                facets=theme.facets,
                orientations=theme.orientations,
            )
    return list(aspects.values())


def _share_out(lists: list[list[str]]) -> list[list[str]]:
    ranked = sorted(
        (rank, i, word) for i, words in enumerate(lists) for rank, word in enumerate(words)
    )
    shares: list[list[str]] = [[] for _ in lists]
    seen = {""}
    for _, owner, word in ranked:
        if (form := normal_form(word)) not in seen:
            seen.add(form)
            shares[owner].append(form)
    return shares


def _most_mentioned(lexicon: Lexicon, corpus: Corpus) -> list[Aspect]:
    """The aspects with their `mentions` counted, most first."""
    filed = Filer(lexicon).file(corpus.texts, [reading.findings for reading in corpus.readings])
    counts = Counter(place.aspect_id for own in filed for _, place in own if place)
    for aspect in lexicon.aspects:
        aspect.mentions = counts[aspect.id]
    return sorted(lexicon.aspects, key=lambda aspect: -aspect.mentions)
