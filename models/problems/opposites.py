"""Tell opposites apart. To a sentence encoder, "too small" and "too large" are nearly the same."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats

_SCALES = (
    (
        "small smaller tiny tight tighter tightly snug narrow cramped undersized constricting"
        " restrictive skimpy 小 紧 瘦 窄 挤 작 타이트 끼 좁 쪼이",
        "large larger big bigger huge enormous gigantic giant massive loose looser baggy wide wider"
        " roomy oversized voluminous tent swimming spacious 大 松 宽 크 커 큰 큽 헐렁 넓",
    ),
    ("short shorter cropped 短 짧", "long longer 长 길"),
    ("thin thinner flimsy sheer 薄 稀 얇", "thick thicker 厚 稠 두꺼 두껍"),
    ("lightweight 轻 가벼 가볍", "heavy heavier bulky 重 무거 무겁"),
    (
        "cold colder freezing chilly lukewarm 冷 凉 차가 차갑 추워 춥",
        "hot hotter warm warmer overheats scalding 热 烫 뜨거 뜨겁 더워 덥",
    ),
    (
        "dark darker dim dull muted 暗 深 어두 어둡",
        "bright brighter lighter neon blinding 亮 浅 밝",
    ),
    ("quiet quieter faint 安静 조용", "loud louder noisy 吵 시끄"),
    ("soft softer mushy saggy 软 부드 물렁", "hard firm stiff 硬 딱딱 뻣뻣"),
    ("slow slower slowly late 慢 迟 느리 느려 늦", "fast faster early 快 早 빠르 빨라"),
    ("low lower 低 낮", "high higher 高 높"),
    ("weak weaker 弱 약해 약하", "strong stronger overpowering 强 浓 강해 강하"),
    ("bland tasteless flavorless 淡 싱거 싱겁", "salty 咸 짜요 짜다"),
    ("dry 干 건조", "wet soggy greasy oily 湿 油 기름"),
    ("cheap cheaper inexpensive affordable 便宜 저렴", "expensive pricey pricy overpriced 贵 비싸"),
    ("undercooked raw underdone 夹生", "overcooked burnt overdone 糊 焦"),
)
"""Each scale is a pair of lists: the words for its low end, and the words for its high end."""
_END_OF = {
    word: (scale, sign)
    for scale, ends in enumerate(_SCALES)
    for sign, words in zip((-1, 1), ends, strict=True)
    for word in words.split()
}
_ENGLISH = "|".join(word for word in _END_OF if word.isascii())
_SYLLABLES = "|".join(sorted((w for w in _END_OF if not w.isascii()), key=len, reverse=True))
_WORD = re.compile(rf"\b(?:{_ENGLISH})\b|(?<![가-힣])(?:{_SYLLABLES})")
_NO_MEASURE = re.compile(
    # The name of a size, or an idiom.
    r"\b(?:the|a|an|size|extra|x|petite|usual|in) (?:small|large)\b"
    r"(?= (?:is|was|and|but|in|would|fits?|it|i|because|for|to|which|size|petite)\b|\W*$|[,.])"
    r"|\bhard (?:to|time)\b|\b(?:big|huge) (?:deal|fan|problem|issue|disappointment|mistake)"
    r"|\b(?:no|any) longer\b|\b(?:as|how) long\b|\bhot (?:tub|spot|breakfast)\b|\bdry clean"
    r"|\b(?:i am|i'm|im) (?:\w+ )?(?:short|small|large|big|tiny)\b"
    r"|小时|小哥|快递|大家|大概|严重|重新|干净|漂亮|赶紧"
)
_REVERSED_BEFORE = re.compile(
    r"(?:(?:\bnot|n't|\bno|\bnever|\bwish|\bneeds?|\bneeded|\bcould be|\bshould be|\bprefer\w*)"
    r"(?: (?:it|they|the \w+|was|were|is|be|been|had|have|to|a|bit|little|very|as|so|get|that))* "
    r"|[不没][够太是很怎么]{0,2}|안 ?)$"
)
_RESIZING = re.compile(r"\bsiz(?:e|ed|ing) (up|down)\b|\b(up|down) (?:a|one|two) sizes?\b")


def scale_ends(gists: Sequence[str]) -> Floats:
    """Return the end of each scale that each gist names: -1, 1, or 0 for neither or both.

    >>> scale_ends(["the small is too big", "not big enough", "size up", "it leaks"])[:, 0].tolist()
    [1.0, -1.0, -1.0, 0.0]
    """
    found = np.zeros((len(gists), len(_SCALES)), np.float32)
    for row, gist in zip(found, gists, strict=True):
        gist = _NO_MEASURE.sub(" ", gist)
        for word in _WORD.finditer(gist):
            scale, sign = _END_OF[word[0]]
            is_reversed = _REVERSED_BEFORE.search(gist, max(0, word.start() - 40), word.start())
            row[scale] += -sign if is_reversed else sign
        if not row[0] and (resizing := _RESIZING.search(gist)):
            row[0] = -1 if "up" in resizing.groups() else 1
    return np.sign(found)
