"""Make a Korean term a whole noun. Particles are written onto the noun, and are no part of it."""

import re

_AFTER_CONSONANT = ("이랑", "이나", "으로", "은", "을", "이", "과")
_AFTER_VOWEL = ("는", "를", "가", "와", "랑")
_AFTER_EITHER = ("에서는", "에서", "에는", "에도", "까지", "부터", "보다", "에", "도", "만")
_PARTICLES = (*_AFTER_CONSONANT, *_AFTER_VOWEL, *_AFTER_EITHER)
_NOUNS = tuple(
    """길이 높이 넓이 깊이 걸이 잡이 놀이 먹이 볶이 종이 어린이 고양이 받이 꽂이 말이 털이 막이
    고가 저가 휴가 요가 추가 효과 결과 성과 통과 사랑 자랑 마을 가을 불만 미만
    속도 온도 습도 강도 밀도 농도 정도 각도 용도 점도 당도 채도 명도 조도 태도 복도 포도 독도
    해상도 만족도 신선도 완성도 선명도 정확도 신뢰도 난이도 청결도 친절도 민감도 인지도 활용도
    """.split()  # noqa: SIM905
)
"""Words that only seem to end in a particle."""
_VERB_ENDING = re.compile(
    r"(?:[^필담중수주소]요|[니하었았했있없좋]다|하[게고]|[해아어]서|[는은]데)\Z"
)
_SHORT_HEAD = re.compile(r"(?<![가-힣])[가-힣]{1,2}\Z")
_TAIL = re.compile(r"[가-힣]{0,6}")
_LONGEST_TAIL = 3
_ENDINGS = (*_PARTICLES, "의", "로", "인", "들", "하", "한", "대비")


def tidy_term(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Grow a term to whole words and take off its particle. None if it proves to be a verb.

    >>> tidy_term("배송이", 0, 3), tidy_term("사이즈가 커요", 1, 3), tidy_term("좋아요", 1, 3)
    ((0, 2), (0, 3), None)
    """
    if head := _SHORT_HEAD.search(text, max(0, start - 2), start):
        start = head.start()
    tail = _TAIL.findall(text, end, end + 6)[0]
    if _VERB_ENDING.search(text[start:end] + tail):
        # Reviewers leave out spaces, so a noun may run straight into its verb.
        if len(tail) < 2 or (end - start < 2 and len(tail) <= _LONGEST_TAIL):
            return None
    elif len(tail) <= _LONGEST_TAIL and not _is_ending(text[start:end], tail):
        end += len(tail)
    return start, end - particle_length(text[start:end])


def particle_length(term: str) -> int:
    """How many of a term's last syllables are a particle.

    >>> [particle_length(term) for term in ("배송이", "사이즈가", "가격도", "디스플레이", "해상도")]
    [1, 1, 1, 0, 0]
    """
    if term.endswith(_NOUNS):
        return 0
    for particle in _PARTICLES:
        stem = term.removesuffix(particle)
        if stem != term and stem[-1:].strip() and _may_follow(stem[-1], particle):
            return len(particle)
    return 0


def _is_ending(term: str, tail: str) -> bool:
    """Whether the rest of a word is grammar, as in 배송이, and not more noun, as in 사이즈."""
    if tail[:1] in _PARTICLES:
        return particle_length(term + tail[0]) > 0
    return tail.startswith(_ENDINGS)


def _may_follow(last: str, particle: str) -> bool:
    if particle in _AFTER_EITHER or not "가" <= last <= "힣":
        return True
    # Hangul syllables come in blocks of 28, of which the first has no final consonant.
    ends_in_vowel = (ord(last) - ord("가")) % 28 == 0
    return ends_in_vowel == (particle in _AFTER_VOWEL)
