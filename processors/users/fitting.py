"""Fit the recommenders, store them, and fit them again when the reviews have changed."""

import time
from collections import Counter
from secrets import token_hex

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, select

from .. import corpora
from ..database import properties
from ..database.bulk import insert
from ..database.engine import Database
from ..database.schema import recommender
from ..queries.selection import Selection

FORMAT = 2
CATALOGUE, BLEND, RCM = "catalogue", "blend", "rcm"
_CHANGE_THAT_MATTERS = 0.02
_SHARE_OF_TIME = 0.1
"""Fitting takes at most this share of the clock, since a rest follows each fit."""


class FitStamp(Struct):
    """Identifies the stored fit, and records how many reviews there were when it was made."""

    id: str = ""
    format: int = 0
    """Zero if there is no fit. One in any other format than ours is replaced."""
    totals: dict[str, int] = {}
    rest_until: float = 0


def stamp_of(db: Connection) -> FitStamp:
    """Read the stamp of the stored fit, which is blank if there is none."""
    return msgspec.convert(properties.get(db, "recommender", {}), FitStamp)


def parts_of(db: Connection) -> dict[str, bytes]:
    """Read the stored catalogue and models, still encoded, by name."""
    return dict(db.execute(select(recommender.c.part, recommender.c.value)).all())


def refit(database: Database, *, at_once: bool = False) -> bool:
    """Fit if there is no fit, or 2% of the reviews have come, gone or been reassigned since.

    Unless `at_once`, a rest follows each fit, so that fitting cannot crowd out a busy stream.
    """
    while True:
        with database.read() as db:
            stamp, started, totals = stamp_of(db), time.time(), _totals(db)
            if stamp.format == FORMAT:
                resting = started < stamp.rest_until and not at_once
                if resting or not _have_changed_enough(Counter(stamp.totals), totals):
                    return False
            parts = _fit(Selection.of(db).with_copies())
        rest_until = started + (time.time() - started) / _SHARE_OF_TIME
        with database.write() as db:
            # Another stamp means another fit, or an erasure that this one has missed.
            if stamp_of(db) == stamp:
                _replace(db, FitStamp(token_hex(8), FORMAT, totals, rest_until), parts)
                return True


def discard(db: Connection) -> None:
    """Delete the stored fit. The new stamp also makes a fit that is under way start again."""
    _replace(db, FitStamp(token_hex(8)), {})


def _replace(db: Connection, stamp: FitStamp, parts: dict[str, bytes]) -> None:
    db.execute(delete(recommender))
    insert(db, recommender, list(parts.items()))
    properties.put(db, "recommender", stamp)


def _totals(db: Connection) -> Counter[str]:
    """Count the reviews of each corpus, under a name that changes with its lexicon."""
    return Counter(
        {
            f"{corpus.key}@{corpus.lexicon_version}{'…' * corpus.updating}": size
            for corpus, size in corpora.in_use(db).items()
        }
    )


def _have_changed_enough(then: Counter[str], now: Counter[str]) -> bool:
    return ((then - now) + (now - then)).total() > _CHANGE_THAT_MATTERS * now.total()


def _fit(selection: Selection) -> dict[str, bytes]:
    # SciPy is slow to import, and most calls fit nothing.
    from ...models.papers.rcm.predictor import Rcm
    from ...models.recommendation.blend import Blend
    from ...models.recommendation.packing import pack
    from .catalogue import Catalogue

    catalogue = Catalogue.of(selection)
    if not catalogue.products:
        return {}
    history, _ = catalogue.whole_history(selection)
    return {
        CATALOGUE: msgspec.json.encode(catalogue),
        BLEND: pack(Blend.fit(history)),
        RCM: pack(Rcm.fit(history)),
    }
