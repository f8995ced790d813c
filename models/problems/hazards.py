"""Recognise the complaints that are about a danger to people, however few they are."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..languages.by_script import WORDINGS, any_of

_HAZARDS = {
    "fire": "it caught fire",
    "melting": "it started smoking and melted",
    "shock": "sparks came out and it gave me an electric shock",
    "explosion": "the battery swelled up and exploded",
    "burn": "it burned my skin",
    "cut": "it cut my finger and injured me",
    "danger": "it is a dangerous safety hazard",
    "allergy": "it gave me a rash and an allergic reaction",
    "poisoning": "i got food poisoning and was sick",
    "choking": "my child almost choked on it",
    "debris": "there was a piece of glass in the food",
    "bedbugs": "we were bitten by bed bugs",
}
"""An example of each kind. The multilingual encoder reads these for every language."""
_HARMLESS = (
    *("the fire alarm went off", "the fireplace did not work", "it works with the fire tv stick"),
    *("it smelled of cigarette smoke", "there are cigarette burns on the furniture"),
    *("the light bulb is burned out", "the food is burnt", "it smells like burnt rubber"),
    *("it is too large and swallowed me", "the cut is not flattering", "i was shocked"),
    *("the glass door is broken", "there are no drinking glasses", "it is made of cheap metal"),
    *("it is dirty and stained", "i have allergies", "the chocolate melted", "the dye bleeds"),
)
"""These complaints use a hazard's words, but are about no danger."""
KINDS = len(_HAZARDS)
EXAMPLES = [*_HAZARDS.values(), *_HARMLESS]
_WORDS = [re.compile(any_of(w.hazards.get(kind, "") for w in WORDINGS)) for kind in _HAZARDS]
_ALIKE_ABOVE = 0.48


def hazards_in(gists: Sequence[str], vectors: Floats, examples: Floats) -> Ints:
    """Return each gist's number of hazard, or -1. `examples` are the vectors of `EXAMPLES`.

    It takes both the meaning and a word. By meaning alone, any bad meal is food poisoning; by words
    alone, a Fire tablet is a fire.
    """
    alike, found = vectors @ examples.T, np.full(len(gists), -1)
    needed = alike[:, KINDS:].max(axis=1, keepdims=True).clip(min=_ALIKE_ABOVE)
    rows, kinds = np.nonzero(alike[:, :KINDS] > needed)
    for at in np.argsort(alike[rows, kinds], kind="stable"):
        if _WORDS[kinds[at]].search(gists[rows[at]]):
            found[rows[at]] = kinds[at]
    return found
