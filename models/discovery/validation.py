"""Decide, with no labels, whether a candidate lexicon may replace the live one."""

from collections import Counter

import numpy as np
from msgspec import Struct

from ..arrays import Floats
from ..lexicon.lexicon import Lexicon
from ..lexicon.matcher import Matcher
from .corpus import Corpus
from .encoder import load_encoder
from .growth import Growth
from .options import BuildOptions

_TERMS = 1000
_FEWEST_TERMS = 10
_NOISE = 0.03
"""Scores of equally good lexicons differ by about this share."""
_WORTH_OF_A_THEME = 0.1
_THEME_SHARE = 0.01


class Validation(Struct, frozen=True):
    publish: bool
    reason: str


def validate_lexicon(
    candidate: Lexicon, live: Lexicon, held_out: Corpus, options: BuildOptions
) -> Validation:
    """Compare how much of the meaning of held-out terms each lexicon's aspects account for."""
    terms = list(held_out.term_counts)[:_TERMS]
    if len(terms) < _FEWEST_TERMS:
        if live.aspects and not candidate.aspects:
            return Validation(False, "The candidate has no aspects.")
        return Validation(True, "The held-out reviews hold too few terms to prefer either version.")
    vectors = load_encoder(options.for_language(held_out.language).encoder).embed(terms)
    weights = np.sqrt([held_out.term_counts[term] for term in terms], dtype=np.float32)
    new, old = (
        explained(vectors, weights, _aspect_ids(lexicon, terms)) for lexicon in (candidate, live)
    )
    gained = _new_themes(candidate, live, held_out)
    publish = new >= old * (1 - (_WORTH_OF_A_THEME if gained else _NOISE))
    reason = (
        f"Its aspects explain {new:.1%} of the variation among held-out terms, "
        f"against {old:.1%} for version {live.version}"
    )
    if publish and gained:
        reason += f", and it gains {', '.join(gained)}"
    return Validation(publish, reason + ".")


def explained(vectors: Floats, weights: Floats, groups: list[str | None]) -> float:
    """Return the share of the vectors' weighted variance that is between groups, less chance's.

    One group for everything explains nothing; nor does a term with no group.

    >>> vectors, weights = np.eye(2, dtype=np.float32)[[0, 0, 0, 1, 1, 1]], np.ones(6, np.float32)
    >>> [round(explained(vectors, weights, list(groups)), 2) for groups in ("aaabbb", "aaaaaa")]
    [1.0, 0.0]
    """
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    total = float(weights @ (centred**2).sum(axis=1))
    between = chance = 0.0
    for group in dict.fromkeys(filter(None, groups)):
        own = weights * np.array([each == group for each in groups])
        between += float(((own @ centred) ** 2).sum() / own.sum())
        chance += float(own @ own / own.sum() / weights.sum())
    return max(0.0, (between / max(total, 1e-9) - chance) / max(1 - chance, 1e-9))


def _aspect_ids(lexicon: Lexicon, terms: list[str]) -> list[str | None]:
    placements = map(Matcher(lexicon).place_term, terms)
    return [placement.aspect_id if placement else None for placement in placements]


def _new_themes(candidate: Lexicon, live: Lexicon, held_out: Corpus) -> list[str]:
    """Name the new aspects that held-out texts speak of in terms that the live one hardly knew."""
    live_ids = {aspect.id for aspect in live.aspects}
    matcher, live_matcher = Matcher(candidate), Matcher(live)
    growth = Growth(live.baseline, held_out.term_counts)
    mentions: Counter[str] = Counter()
    for term, count in held_out.term_counts.items():
        placement = matcher.place_term(term)
        is_new = growth.grew(term, 2) or not live_matcher.place_term(term)
        if placement and placement.aspect_id not in live_ids and is_new:
            mentions[placement.aspect] += count
    enough = max(2, _THEME_SHARE * len(held_out.texts))
    return [name for name, count in mentions.items() if count >= enough]
