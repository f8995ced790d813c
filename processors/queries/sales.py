"""Estimate what each aspect is worth in sales, by AABSA's regression on weekly support rates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from ...models.arrays import Doubles, Ints
from ...models.insights.regression import regress
from ..lexicons import aspects_of
from . import totals
from .drivers import SPARE_ROWS, Driver, Drivers, ranked, rounded, unfitted
from .selection import Selection
from .trends import SUPPORT_DAYS, histories

Sales = Mapping[str, Mapping[date, float]]
"""The amounts sold, by product id and by each week's Monday."""
_ENOUGH_CLUSTERS = 20


def sales_drivers(selection: Selection, sales: Sales, *, pooled: bool = False) -> Drivers:
    """Regress weekly sales on each aspect's support rate, which is its recent share of praise.

    Each product is compared with itself over time or, if `pooled`, with the others too.
    """
    corpus = selection.corpus
    specific = aspects_of(selection.db, corpus).specific
    sold = [product for product in totals.ratings_by_product(selection) if sales.get(product)]
    if not (specific and sold):
        return unfitted(corpus, 0, "No product has both sales and a lexicon's aspects.")
    weeks = [np.array([monday.toordinal() for monday in sales[product]]) for product in sold]
    counts = np.concatenate(
        [
            _windows(replace(selection, products=(product,)), list(specific), days)
            for product, days in zip(sold, weeks, strict=True)
        ]
    )
    known = counts.any(axis=(1, 2))
    counts, days = counts[known], np.concatenate(weeks)[known]
    y = np.array([amount for product in sold for amount in sales[product].values()], float)[known]
    owner = _numbered(np.repeat(np.arange(len(sold)), list(map(len, weeks)))[known])
    used = counts.any(axis=2).sum(axis=0) >= SPARE_ROWS
    groups = np.zeros_like(owner) if pooled else owner
    if not used.any() or len(y) < used.sum() + groups.max() + SPARE_ROWS:
        why = f"Too few weeks of sales ({len(y)}) follow dated reviews of the same product."
        return unfitted(corpus, len(y), why)

    counts = counts[:, used]
    fit = regress(_support(counts, groups), y, groups=groups, clusters=_clusters(owner, days))
    shares = counts[..., 2].sum(axis=0) / counts.sum(axis=(0, 2))
    aspects = [aspect for aspect, kept in zip(specific.values(), used, strict=True) if kept]
    drivers = [
        Driver(
            category=corpus.category,
            language=corpus.language,
            aspect_id=aspect.aspect_id,
            aspect=aspect.name,
            outcome="sales",
            **rounded(
                worth=effect.coefficient * share,
                worth_low=effect.low * share,
                worth_high=effect.high * share,
                complaint_share=share,
                **effect._asdict(),
            ),
        )
        for aspect, effect, share in zip(aspects, fit.effects, shares.tolist(), strict=True)
        if effect
    ]
    if not drivers:
        return unfitted(corpus, len(y), "No support rate varies on its own.")
    return ranked(corpus, len(y), fit.r_squared, drivers)


def _windows(selection: Selection, aspects: Sequence[int], days: Ints) -> Doubles:
    """Count the verdicts in each week's support window, as (weeks, aspects, polarities)."""
    counts = np.zeros((len(days), len(aspects), 3))
    for column, history in enumerate(histories(selection, aspects).values()):
        mondays = [monday.toordinal() for monday in history]
        running = np.cumsum([(0, 0, 0), *(week.tally for week in history.values())], axis=0)
        start, end = np.searchsorted(mondays, [days - SUPPORT_DAYS, days], side="right")
        counts[:, column] = running[end] - running[start]
    return counts


def _support(counts: Doubles, groups: Ints) -> Doubles:
    """Compute the support rate in each window.

    A window with no verdict takes its group's mean rate, and so has no say in that effect.
    """
    totals = counts.sum(axis=2)
    rates: Doubles = counts[..., 0] / np.maximum(totals, 1)
    for rate, seen in zip(rates.T, totals.T > 0, strict=True):
        means = np.bincount(groups, rate) / np.maximum(np.bincount(groups, seen), 1)
        rate[~seen] = means[groups[~seen]]
    return rates


def _clusters(owner: Ints, days: Ints) -> Ints:
    """Number the clusters for the standard errors.

    One product's weeks move together. With few products, each is cut into runs of weeks.
    """
    runs = -(-_ENOUGH_CLUSTERS // (owner.max() + 1))
    run = (days - days.min()) * runs // (np.ptp(days) + 1)
    return _numbered(owner * runs + run)


def _numbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
