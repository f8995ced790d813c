"""Learn a lexicon from a corpus, by the default method or by one of the papers'."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from ..lexicon.filing import Filer
from ..lexicon.lexicon import Aspect, Baseline, Lexicon
from .align_versions import align_versions
from .corpus import Corpus, require_min_corpus
from .default.method import default_themes
from .growth import Growth
from .options import BuildOptions, TooFewReviews
from .themes import Theme, to_aspects

_THIN_MENTIONS = 1000
_PUBLISHED = {
    "lda": "adm_lda.method:lda",
    "adm-lda": "adm_lda.method:adm_lda",
    "clean-topics": "topic_cleaning.method:cleaned_lda",
    "aabsa": "aabsa.method:aabsa",
    "frequent-features": "hu_liu.method:frequent_features",
}
"""Each is imported only when it is used, since they need spaCy, numba or scikit-learn."""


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
    candidates = Lexicon(category=category, method=options.method, aspects=to_aspects(themes))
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


def _most_mentioned(lexicon: Lexicon, corpus: Corpus) -> list[Aspect]:
    """Count each aspect's `mentions` in the corpus, and return the aspects with the most first."""
    filed = Filer(lexicon).file(corpus.texts, [reading.findings for reading in corpus.readings])
    counts = Counter(place.aspect_id for own in filed for _, place in own if place)
    for aspect in lexicon.aspects:
        aspect.mentions = counts[aspect.id]
    return sorted(lexicon.aspects, key=lambda aspect: -aspect.mentions)
