"""English."""

import re
from pathlib import Path

from ...lexicon.forms import singular
from ..language import Language, word_set
from .complaints import COMPLAINTS
from .splitting import SPLITTING
from .summary import SUMMARY

_STOP_WORDS = """
    a about above across actually after again against ago all almost along already also although
    always am among an and another any anyone anything anyway are aren't around as at away be
    because been before behind being below besides between both but by can can't cannot cant could
    couldn't definitely did didn didn't didnt do does doesn doesn't doesnt doing don don't done dont
    down during each either else enough especially etc even ever every everyone everything except
    few for from further get getting go goes going got gotten had hadn't has hasn't have haven't
    having he he'd her here hers herself him himself his how however i i'd i'll i'm i've if im in
    instead into is isn isn't it its itself ive just least less let ll many may maybe me might mine
    more most much must my myself neither never no none nor not nothing now of off often oh on once
    one only onto or other otherwise our ours ourselves out over own per perhaps probably quite
    rather re really said same say several she she'd should shouldn't since so some someone
    something sometimes somewhat still such than that thats the their theirs them themselves then
    there therefore these they they'd they'll they're they've thing this those though through
    throughout thus to together too toward towards two under unless until up upon us ve very via was
    wasn wasn't way we we'd we'll we're we've went were weren't what whatever when where whether
    which while who whom whose why will with within without won't would wouldn't yes yet you you'd
    you'll you're you've your yours yourself
"""

LANGUAGE = Language(
    SPLITTING,
    Path(__file__).parent,
    stop_words=word_set(_STOP_WORDS),
    demonstratives=("this", "these"),
    phrase_endings=("in", "out", "up"),
    singular=singular,
    negation=re.compile(r"not|no|never|hardly|without|cannot|dont|isnt|.*n't"),
    intensifiers=word_set("absolutely bit completely extremely incredibly super totally utterly"),
    positive_words=word_set("love great excellent perfect amazing wonderful happy best"),
    negative_words=word_set("disappointed disappointing poor terrible awful horrible worst waste"),
    complaints=COMPLAINTS,
    summary=SUMMARY,
    multilingual_encoder=False,
    has_seed_facets=True,
    spacy_pipeline="en_core_web_sm",
)
