import pytest
from ingesting import ask
from kettles import SAID, ids, put, review

from aspectstream.models.errors import UserError
from aspectstream.processors.queries import search as query


def hits(encoding, text, top=20, **wanted):
    return ask(encoding.database, lambda own: query.search(own, encoding, text, top=top), **wanted)


def found(*arguments, **wanted):
    return {hit.review_id for hit in hits(*arguments, **wanted)}


@pytest.mark.parametrize("read_whole", [2000, 0], ids=["read whole", "by the index"])
def test_other_words_are_found_and_the_opposite_is_not(kettles, monkeypatch, read_whole):
    monkeypatch.setattr(query, "_READ_WHOLE", read_whole)
    assert found(kettles, "leaking water", 5) <= ids("leak")
    assert found(kettles, "the cable is short", 4) == ids("short")
    assert found(kettles, "fire", 2) == ids("fire")


@pytest.mark.parametrize("read_whole", [2000, 0], ids=["read whole", "by the index"])
def test_a_complaint_does_not_find_the_praise_that_it_negates(kettles, monkeypatch, read_whole):
    monkeypatch.setattr(query, "_READ_WHOLE", read_whole)
    monkeypatch.setattr(query, "_CANDIDATES", 20)
    praise = [review(f"easy-{at}", f"Easy to use, model {at}.", 5) for at in range(60)]
    hard = [review("hard", "It is hard to use.", 2), review("tricky", "Difficult to use.", 2)]
    put(kettles.database, [*hard, *praise])
    assert found(kettles, "not easy to use", 2) == {"hard", "tricky"}


def test_a_hit_has_its_sentence_and_exact_words_come_first(sqlite_kettles):
    text = "Nice colour. It showed <b>error</b> E42X twice, and E42X again today. Back to pans."
    put(sqlite_kettles.database, [review("code", text, 3), review("other", "Code E17.", 3)])
    best, *rest = hits(sqlite_kettles, "e42x")
    assert (best.review_id, best.rating) == ("code", 3) and "code" not in {
        h.review_id for h in rest
    }
    assert best.sentence == "It showed error E42X twice, and E42X again today."
    assert all(0 <= hit.score <= best.score <= 1 for hit in rest)


def test_the_filter_applies(sqlite_kettles):
    assert found(sqlite_kettles, "water", stars=5) <= ids("quick") | ids("fine")
    assert found(sqlite_kettles, "water", since="2030-01-01") == set()


def test_chinese_and_korean_are_searched_in_their_own_words(sqlite_kettles):
    texts = {
        "zh": ["等了两个星期才收到货", "壶盖漏水", "颜色很漂亮", "价格便宜"],
        "ko": [
            "택배가 오는 데 2주나 걸렸어요",
            "뚜껑에서 물이 새요",
            "색깔이 예뻐요",
            "가격이 저렴해요",
        ],
    }
    for language, own in texts.items():
        given = [
            review(f"{language}{at}", text, 3, language=language) for at, text in enumerate(own)
        ]
        put(sqlite_kettles.database, given)
    assert found(sqlite_kettles, "快递太慢", 1) == {"zh0"}
    assert found(sqlite_kettles, "배송 지연", 1) == {"ko0"}
    assert found(sqlite_kettles, "the lid leaks", 1, language="zh") == {"zh1"}


@pytest.mark.parametrize("text", ["", " ?! ", "leak " * 100, "\x00"])
def test_a_text_that_is_no_phrase_is_refused(sqlite_kettles, text):
    with pytest.raises(UserError, match="a word or a phrase"):
        hits(sqlite_kettles, text)


@pytest.mark.parametrize("text", ["the", '" OR NEAR(', "leak\ud800", "100%_"])
def test_any_other_text_is_only_text(sqlite_kettles, monkeypatch, text):
    monkeypatch.setattr(query, "_READ_WHOLE", 0)
    assert found(sqlite_kettles, text) <= {hit for kind in SAID for hit in ids(kind)}
