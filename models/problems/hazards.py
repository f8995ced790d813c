"""Recognise the complaints that are about a danger to people, however few they are."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints

_HAZARDS = {
    "it caught fire": (r"fire|flame|ignit|burst|blaze", "着火|起火|火灾|自燃|불이 [났붙]|화재"),
    "it started smoking and melted": (
        r"(?:start|beg)\w+ (?:to )?smok|smoke (?:came|pour)|melt|scorch",
        "冒烟|熔|烧[坏焦化]|연기|녹[았아]",
    ),
    "sparks came out and it gave me an electric shock": (
        r"spark|shock|electroc",
        "触电|漏电|火花|감전",
    ),
    "the battery swelled up and exploded": (
        r"sw[eo]ll|bulg|explo|blew",
        "爆炸|鼓包|膨胀|폭발|부풀",
    ),
    "it burned my skin": (r"burn|scald|blister", "烫伤|烧伤|화상"),
    "it cut my finger and injured me": (
        r"\bcut m|slic|bleed|bled|injur|stitches",
        "割[破伤]|划伤|受伤|다쳤|베었",
    ),
    "it is a dangerous safety hazard": (r"danger|hazard", "危险|隐患|위험"),
    "it gave me a rash and an allergic reaction": (
        r"allergic|rash|hives",
        "过敏|疹|알레르기|알러지|두드러기",
    ),
    "i got food poisoning and was sick": (
        r"poison|made \w+ (?:\w+ )?sick|threw up|vomit|diarrh",
        "拉肚子|腹泻|中毒|식중독|설사",
    ),
    "my child almost choked on it": (r"chok|swallow", "窒息|噎|질식"),
    "there was a piece of glass in the food": (
        r"glass|metal|shard",
        "玻璃|铁丝|钢丝|异物|유리|이물질",
    ),
    "we were bitten by bed bugs": (r"bed ?bug|\bbites\b|bitten", "臭虫|빈대"),
}
"""An example of each, with its words in English, and in Chinese and Korean."""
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
EXAMPLES = [*_HAZARDS, *_HARMLESS]
_WORDS = [re.compile("|".join(words)) for words in _HAZARDS.values()]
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
