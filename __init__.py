"""Learn what customers praise and complain about, from their reviews alone.

>>> import aspectstream
>>> [review] = aspectstream.tag(["Lovely fabric, but the zip broke."])
>>> [(mention.term, mention.polarity) for mention in review.mentions]
[('fabric', 'positive'), ('zip', 'negative')]
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .streams.library import (
        UserError,
        add_aspect,
        aspects,
        build_lexicon,
        feedback,
        problems,
        reviews,
        run,
        search,
        strengths,
        tag,
    )

__all__ = [
    "UserError",
    "add_aspect",
    "aspects",
    "build_lexicon",
    "feedback",
    "problems",
    "reviews",
    "run",
    "search",
    "strengths",
    "tag",
]

# These libraries report to their makers unless told not to. They read the switches as they load,
# and this file runs before any module of ours can load them. Child processes inherit the switches.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    DISABLE_SAFETENSORS_CONVERSION="1",  # Or transformers asks a service to convert old weights.
)


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".streams.library", __name__), name)
