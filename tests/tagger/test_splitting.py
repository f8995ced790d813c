import pytest

from aspectstream.models.languages import language_for
from aspectstream.models.languages.korean.particles import tidy_term
from aspectstream.models.text.segments import LONGEST_SENTENCE, segment


def sentences(text, language="en", before=()):
    words = segment([*before, text], language_for(language).splitting)
    ends = zip(words.bounds[:-1], words.bounds[1:] - 1, strict=True)
    return [text[words.start[a] : words.end[b]] for a, b in ends if words.text[a] == len(before)]


def forms(text):
    words = segment([text], language_for("en").splitting)
    return " ".join(words.distinct[word].form for word in words.word)


def leaning(text, language="en"):
    words = segment([text], language_for(language).splitting)
    listed = zip(words.start, words.end, words.list_polarity, strict=True)
    return " ".join(
        "- +"[list_polarity + 1] + text[a:b]
        for a, b, list_polarity in listed
        if list_polarity and text[a].isalpha()
    )


@pytest.mark.parametrize(
    ("language", "expected", "gap"),
    [
        ("en", ["Too tight.", "Lovely colour!"], ""),
        ("en", ["Soft", "Warm"], "<br />"),
        ("en", ["Soft", "Warm"], '</p> <p class="a b">'),
        ("en", ["Soft", "Warm"], "&lt;br /&gt;"),
        ("en", ["Dr. Lee gave it 4.5 stars, e.g. on amazon.com.", "Fine."], " "),
        ("en", ['It says "waterproof."', "It is not. :(", "Sad"], " "),
        ("en", ["Well... it works...", "Mostly"], " "),
        ("zh", ["屏幕很好，电池3.5小时。", "物流快！", "不错"], ""),
        ("ko", ["배송 빨라요", "핏이 좋습니다", "필요 없는 끈."], " "),
    ],
)
def test_sentences(language, expected, gap):
    assert sentences(gap.join(expected), language) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ISN’T isn&#39;t isn&amp;#39;t", "isn't isn't isn't"),
        ("caf&eacute; Café cafe\u0301", "cafe cafe cafe"),
        ("nuts &amp; bolts&nbsp;too", "nuts & bolts too"),
        ('<a href="http://a.example/x y">see</a> www.a.example/b <b>it</b>', "see it"),
        ("under <5 and >2", "under < 5 and > 2"),
        ("👍🏽 ❤️ 📦 :-( <3", ":) :) :( :)"),
        ("sooooo good!!!!", "soo good !"),
        ("a\0b \ud800 c", "a b c"),
    ],
)
def test_spelling_is_tidied(text, expected):
    assert forms(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pros: price, fit\nCons: noise", "+price +fit -noise"),
        ("Pros: price. Fit. Cons: noise. Thanks", "+price +Fit -noise"),
        ("Pros - price Cons - noise", "+price -noise"),
        ("<b>Pros:</b><br>price<br>fit<br><br>Thanks", "+price +fit"),
        ("The good: fit. The bad: zip. Overall: fine", "+fit -zip"),
        ("+ price\n- noise\nThanks", "+price -noise"),
        ("- price\n- noise", ""),
        ("Not good: it leaks", ""),
        ("Good - but it leaks", ""),
    ],
)
def test_lists_lean(text, expected):
    assert leaning(text) == expected


def test_lists_in_chinese_and_korean():
    assert leaning("优点：轻。缺点：贵", "zh") == "+轻 -贵"
    assert leaning("장점: 핏\n단점: 색", "ko") == "+핏 -색"


@pytest.mark.parametrize("width", range(54, 60))
def test_a_wrapped_line_is_judged_the_same_first_or_second(width):
    text = "a" * width + " and\n the lid"
    assert sentences(text) == sentences(text, before=["Fine."])
    assert len(sentences(text)) == (1 if width + 4 > 60 else 2)


def test_a_run_on_is_read_in_pieces_and_none_is_lost():
    pieces = sentences("word " * (2 * LONGEST_SENTENCE + 1))
    assert [len(piece.split()) for piece in pieces] == [LONGEST_SENTENCE, LONGEST_SENTENCE, 1]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[기장이] 길어요", "기장"),
        ("[바지가] 커요", "바지"),
        ("[색감]은 좋아요", "색감"),
        ("[길이]가 좋아요", "길이"),
        ("[길]이가 좋아요", "길이"),
        ("[디스플레이] 최고", "디스플레이"),
        ("[효과] 있어요", "효과"),
        ("[허]리 커요", "허리"),
        ("[사]이즈 커요", "사이즈"),
        ("[배송]빨라요", "배송"),
        ("좋[아요]", None),
    ],
)
def test_korean_terms_are_whole_nouns(marked, expected):
    text = marked.replace("[", "").replace("]", "")
    span = tidy_term(text, marked.index("["), marked.index("]") - 1)
    assert (span and text[slice(*span)]) == expected
