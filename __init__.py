"""Learn what customers praise and complain about, from their reviews alone.

>>> import aspectstream
>>> [review] = aspectstream.tag(["Lovely fabric, but the zip broke."])
>>> [(mention.term, mention.polarity) for mention in review.mentions]
[('fabric', 'positive'), ('zip', 'negative')]

`run` stores a file or a DataFrame of reviews. `problems`, `aspects`, `trends` and the other queries
then return rows, which `pandas.DataFrame` and `polars.DataFrame` accept.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .models.errors import UserError
    from .streams.library.queries import (
        alerts,
        aspects,
        categories,
        drivers,
        highlights,
        mentions,
        problems,
        products,
        profiles,
        recommendations,
        reviews,
        search,
        strengths,
        trends,
        verdicts,
    )
    from .streams.library.reports import compare, report, summary
    from .streams.library.storing import acknowledge, add_aspect, feedback, run
    from .streams.library.tagging import build_lexicon, tag

__all__ = [
    "UserError",
    "acknowledge",
    "add_aspect",
    "alerts",
    "aspects",
    "build_lexicon",
    "categories",
    "compare",
    "drivers",
    "feedback",
    "highlights",
    "mentions",
    "problems",
    "products",
    "profiles",
    "recommendations",
    "report",
    "reviews",
    "run",
    "search",
    "strengths",
    "summary",
    "tag",
    "trends",
    "verdicts",
]
# They are searched in this order, the quickest to import first.
_MODULES = ("tagging", "queries", "reports", "storing")

# These libraries report to their makers unless told not to. They read the switches as they load,
# and this file runs before any module of ours can load them. Child processes inherit the switches.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    DISABLE_SAFETENSORS_CONVERSION="1",  # Or transformers asks a service to convert old weights.
)


def __getattr__(name: str) -> object:
    """Import a function on its first use, so that `import aspectstream` and commands are quick."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f".streams.library.{module}", __name__), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
