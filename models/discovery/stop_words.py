"""Words that say nothing of what a sentence is about."""

from ..lexicon.forms import normal_words

_ENGLISH = """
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
_CHINESE = """
    的了是在我你他她它们这那就也都还很太挺有和与但而又不没吧啊呀哦吗呢个一些么得地着过把被给到说要
"""
_KOREAN = """
    너무 정말 진짜 아주 완전 그냥 조금 좀 많이 약간 살짝 딱 더 잘 다 안 못 또 꼭 것 거 수 때
    제 저 이 그 근데 그리고 그래도 하지만 그래서 같아요 같습니다 있어요 있습니다 있어서 있는
    합니다 했는데 해서 하고 입니다 생각
"""
STOP_WORDS = frozenset([*normal_words(_ENGLISH), *_CHINESE.strip(), *_KOREAN.split()])


def is_content_word(word: str) -> bool:
    """Whether a word in normal form can name or describe something."""
    is_letter = len(word) == 1 and word.isascii()
    return word[0].isalnum() and not (is_letter or word.isdigit() or word in STOP_WORDS)
