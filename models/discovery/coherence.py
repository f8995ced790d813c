"""Check groups of terms against the clauses in which their terms are used."""

from collections.abc import Mapping

from .clauses import Clauses
from .grouping import Core, Group

_FEWEST_MENTIONS = 3
_MISFIT = 0.1
"""A term leaves an aspect if less than this share of what is said of it is about that aspect."""
_FIT = 0.6
"""A term or a theme joins an aspect if more than this share is."""
_FITS_OWN = 0.5
_NEAR_OWN = 0.42
"""The cosine at which a theme fits one of the shop's own aspects, whatever its clauses say."""


def misfits(
    homes: Mapping[str, int], groups: list[Group], clauses: Clauses, counts: Mapping[str, int]
) -> dict[str, int | None]:
    """The terms that these reviews use in another sense, each with the group that it fits, if any.

    "Time" is near "battery life" in meaning, but few clauses about time speak of a battery.
    """
    moved: dict[str, int | None] = {}
    for term, home in homes.items():
        anchors = groups[home].anchors
        if counts.get(term, 0) < _FEWEST_MENTIONS or any(term in each.terms for each in anchors):
            continue
        if (share := clauses.share([term], anchors)) is not None and share < _MISFIT:
            shares = [clauses.share([term], group.anchors) or 0 for group in groups]
            moved[term] = shares.index(max(shares)) if max(shares) > _FIT else None
    return moved


def hosts(groups: list[Group], core: Core, clauses: Clauses) -> dict[int, int]:
    """The groups that are themes within another, each with that other, by number.

    Any group may go under one of the shop's own aspects, and an unfamiliar one under a familiar.
    """

    def fit(guest: Group, host: Group) -> float:
        share = clauses.share(guest.terms, host.anchors) or 0
        if host.is_own:
            cosine = float(core.centre(guest.terms) @ core.centre(host.terms)) * core.space.trust
            return max(share / _FITS_OWN, cosine / _NEAR_OWN)
        return 0 if guest.anchors or guest.is_news else share / _FIT

    found = {}
    for number, guest in enumerate(groups):
        fits = [0 if guest.is_own or host is guest else fit(guest, host) for host in groups]
        if max(fits) > 1:
            found[number] = fits.index(max(fits))
    return {guest: found.get(host, host) for guest, host in found.items()}
