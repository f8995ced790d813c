"""The verdict on a whole review. Its `tone` runs from -1 to 1, and is None if it has no words."""

from typing import Literal

from ..tagger.reading import Polarity

_CLEAR_TONE = 0.25
"""How far a tone must be from zero to count as praise or complaint."""
_MINORITY = 0.25
"""The share of a review's opinions that the other side needs to make it mixed."""


def refined_rating(stars: float | None, tone: float | None) -> float | None:
    """RCM's "materialised rating": the stars, then a digit from 1 to 9 for the text's tone.

    >>> refined_rating(4, 0.3), refined_rating(4, None), refined_rating(None, -1)
    (4.6, 4.5, 1.1)
    """
    if stars is None:
        if tone is None:
            return None
        stars = 3 + 2 * tone
    return (10 * int(stars + 0.5) + 5 + round(4 * (tone or 0))) / 10


def overall_polarity(
    opinions: list[Polarity], stars: float | None, tone: float | None
) -> Polarity | Literal["mixed"]:
    """Sum up a review from its opinions and its tone, or from its stars if it has no words."""
    if tone is None:
        tone = 0 if stars is None else (stars - 3) / 2
    praise = opinions.count("positive") + (tone > _CLEAR_TONE)
    complaints = opinions.count("negative") + (tone < -_CLEAR_TONE)
    if not praise + complaints:
        return "neutral"
    if min(praise, complaints) >= _MINORITY * (praise + complaints):
        return "mixed"
    return "positive" if praise > complaints else "negative"
