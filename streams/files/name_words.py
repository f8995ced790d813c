"""Guess a column's field from the words in its name, when the whole name is not a known one.

A name suggests a field if it has one of that field's key words, and no word that makes it something
else: `buyerEval` may be the rating, and `average_rating` is not.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from ...models.text.detection import common_english
from ...processors.decoding.extra import words_in

Side = Literal["Pros", "Cons"]


class _Words:
    """A set of words. Chinese, Japanese and Korean join theirs, so those match inside a word."""

    def __init__(self, listed: str) -> None:
        self._whole = frozenset(plain_words(listed))
        self._parts = [word for word in self._whole if word >= "\u3040"]

    def __contains__(self, word: str) -> bool:
        return word in self._whole or (not word.isascii() and any(p in word for p in self._parts))

    def among(self, words: Sequence[str]) -> bool:
        return any(word in self for word in words)


def plain_words(name: str) -> list[str]:
    """Split a column's name into words, without accents.

    >>> plain_words("Data_Avaliação")
    ['data', 'avaliacao']
    """
    return words_in(normalize("NFC", re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))))


_FILLER = _Words(
    """review reviews reviewer rev comment comments cmt feedback fb customer cust client buyer user
    guest author shopper consumer member my your the of on at in out and de da do del di du der des
    la overall main full given value label raw original orig str string num number no at utc gmt iso
    local unix epoch ms seconds attributes node fields data source payload details info snippet
    avis resena recensione avaliacao rezension"""
)
_PRODUCT = _Words(
    """product products prod item goods article listing offer game app application
    movie film book album song podcast course hotel property place venue restaurant business
    firm company airline car vehicle drug wine beer recipe tour attraction produkt artikel produit
    producto produto prodotto produk urun товар товара 商品 产品 製品 상품 제품"""
)
_REPLY = _Words(
    """reply replies replied response responses responded antwort reponse respuesta resposta
    risposta antwoord odpowiedz ответ 回复 回覆 返信 답글 답변"""
)
_SHOP = _Words(
    """seller merchant owner developer dev vendor shop store admin staff manager management host
    company business brand support moderator agent official answer answers handler verkaufer vendeur
    vendedor venditore 商家 卖家 판매자"""
)
_CHANGE = _Words("update updated modified modification edit edited changed 修改 更新 수정")
_ID = _Words(
    "id ids sku skus asin asins gtin ean upc isbn mpn code ref reference key uuid slug handle no "
    "nr number num codigo 编号 番号 번호 코드"
)
_NAME = _Words("name title nom nombre nome titel titre titulo naam название 名 명 이름")
_RATING = _Words(
    """rating ratings rate rated star stars score eval evaluation valuation grade mark nota note
    sterne bewertung etoiles estrellas estrelas stelle puntuacion calificacion valoracion
    classificacao avaliacao pontuacao valutazione punteggio voto beoordeling ocena betyg puan
    оценка рейтинг 评分 星级 打分 評分 評価 평점 별점 점수"""
)
_DATE = _Words(
    """date time datetime timestamp dt ts day when created posted published submitted written
    datum fecha erstellt tarih tanggal дата 日期 时间 時間 日時 日付 投稿日
    일자 일시 날짜 작성일 등록일"""
)
_TEXT = _Words(
    """text txt body content comment comments feedback review message opinion contents texte texto
    testo tekst commentaire comentario commento kommentar отзыв текст 内容 正文 本文 내용 본문"""
)
_TITLE = _Words(
    "title headline heading subject titel titre titulo titolo заголовок 标题 タイトル 제목 헤드라인"
)
_NOT_A_HEADLINE = _Words("author user reviewer customer job page category order course role")
_NOT_A_RATING = _Words(
    """average avg mean aggregate count total sum max min best worst range scale top helpful
    helpfulness vote votes weighted sentiment confidence relevance predicted spam nps distribution
    histogram percent tax exchange conversion return hourly delivery shipping service quality price
    cleanliness location food comfort fit size sleep communication packaging id url image type name
    qty quantity 平均 数量 평균"""
)
_NOT_ITS_DATE = _Words(
    """order purchase purchased bought delivery delivered ship shipped shipping birth stay stayed
    visit visited travel trip flown experience check checkin checkout release released launch scrape
    scraped scraping crawl crawled fetched collected retrieved extracted export exported import
    imported ingested sync synced load loaded seen join joined since registered signup account
    expiry expires deleted moderated played play playtime zone start end first invited request
    answer due next opened closed hired 购买 订单 下单 주문 구매 배송"""
)
_NOT_A_PRODUCT = _Words(
    """order user customer reviewer author buyer review category type group brand seller image url
    version parent rating tag option size color colour"""
)
_NOT_THE_TEXT = _Words(
    """id url link date time type status title count length language lang name author rating
    translation translated summary"""
)
_LIKED = (
    "pro|pros|like|likes|liked|positive|positives|advantages?|plus|pluses|strengths|good|best|love"
    "|loved|benefits|upsides?|vorteile?|positiv|avantages?|positifs?|ventajas|positivos?|vantagens"
    "|pregi|voordelen|pluspunten|zalety|достоинства|плюсы|优点|優點|最满意|장점|좋은점|良い点"
)
_DISLIKED = (
    "con|cons|contras?|contro|dislikes?|disliked|negative|negatives|disadvantages?|minus|minuses"
    "|weaknesses|bad|worst|hate|hated|drawbacks?|downsides?|nachteile?|negativ|inconvenients?"
    "|negatifs?|desventajas|negativos?|desvantagens|difetti|nadelen|minpunten|wady|недостатки"
    "|минусы|缺点|缺點|最不满意|단점|아쉬운점|悪い点"
)
_LIKES, _DISLIKES = (re.compile(rf"\b(?:{side})\b").search for side in (_LIKED, _DISLIKED))
_DENIES = re.compile(r"\b(?:not|didn t|don t|least)\b").search
_ASKS = re.compile(r"what (?:did|do|didn|don|was|were|you)\b").match
_OF_A_SIDE = _Words(
    "text txt body content point points things thing notes list aspects side most what i you we "
    "about it did not didn t least puntos pontos"
)
_LONGEST_NAME = 8
"""A name of more words than this is a survey's question, and its words say little."""


@lru_cache(4096)
def suggestions(name: str) -> dict[str, int]:
    """Return the fields that a name suggests, each with how many of its words are unexplained.

    >>> suggestions("buyerEval"), suggestions("Game ID"), suggestions("seller_reply_date")
    ({'rating': 0}, {'product_id': 0}, {})
    """
    words = plain_words(name[:200])
    if len(words) > _LONGEST_NAME or _REPLY.among(words):
        return {}
    found = {}

    def suggest(field: str, *needed: _Words, unless: Sequence[_Words] = ()) -> None:
        if all(each.among(words) for each in needed) and not any(u.among(words) for u in unless):
            known = (_FILLER, *needed)
            found[field] = sum(not any(word in each for each in known) for word in words)

    if words and words[-1] in _NAME:
        suggest("product_name", _PRODUCT, _NAME, unless=[_NOT_A_PRODUCT])
    elif words and (words[-1] in _ID or words[0] in _ID):
        suggest("product_id", _PRODUCT, _ID, unless=[_NOT_A_PRODUCT])
    elif words and words[0] in _NAME:
        suggest("product_name", _PRODUCT, _NAME, unless=[_NOT_A_PRODUCT])
    elif len(words) == 1 and words[0] in _PRODUCT and words[0].isascii():
        found["product_name"] = 1
    if "product_name" not in found:
        suggest("title", _TITLE, unless=[_SHOP, _PRODUCT, _NOT_A_RATING, _NOT_A_HEADLINE])
    suggest("rating", _RATING, unless=[_NOT_A_RATING, _SHOP, _DATE])
    if _CHANGE.among(words):
        suggest("updated_at", _CHANGE, unless=[_NOT_ITS_DATE, _SHOP, _PRODUCT])
    else:
        suggest("created_at", _DATE, unless=[_NOT_ITS_DATE, _SHOP, _PRODUCT])
    if not found and not side_of(name):
        suggest("text", _TEXT, unless=[_NOT_THE_TEXT, _SHOP, _ID, _DATE, _RATING])
        if found.get("text") and not _PRODUCT.among(words):
            found["text"] += 1
    return found


@lru_cache(4096)
def side_of(name: str) -> Side | None:
    """Return "Pros" or "Cons" if a column's name indicates just one of them, or else None.

    >>> [side_of(name) for name in ("Negative_Review", "What did you like?", "positive_votes")]
    ['Cons', 'Pros', None]
    """
    words = plain_words(name[:200])
    phrase = " ".join(words)
    likes, dislikes = _LIKES(phrase), _DISLIKES(phrase)
    others = [word for word in words if not (_LIKES(word) or _DISLIKES(word))]
    if not (_ASKS(phrase) or all(word in _FILLER or word in _OF_A_SIDE for word in others)):
        return None
    if likes and not dislikes:
        return "Cons" if _DENIES(phrase) else "Pros"
    return "Cons" if dislikes and not likes else None


def is_reply(name: str) -> bool:
    """Tell whether a name says that the column holds an answer to the review."""
    words = plain_words(name)
    return _REPLY.among(words) and (len(words) <= 3 or not _is_question(name))


def is_the_shops(name: str) -> bool:
    """Tell whether a name mentions the seller, as "merchant_comment" does.

    It may yet be a review.
    """
    return _SHOP.among(plain_words(name)) and not _is_question(name)


def may_be_its_date(name: str) -> bool:
    """Tell whether a column's dates could be the review's own, going by its name."""
    words = plain_words(name)
    return not any(
        each.among(words) for each in (_NOT_ITS_DATE, _REPLY, _SHOP, _PRODUCT, _CHANGE, _ID)
    )


def is_filler(path: str) -> bool:
    """Tell whether the outer part of a nested name only says that the review is inside."""
    return all(word in _FILLER for word in plain_words(path))


def says_nothing(name: str) -> bool:
    """Tell whether a name has no word that we know, so that only its values can identify it.

    >>> [says_nothing(name) for name in ("column 3", "V2", "Hodnocení", "quantity")]
    [True, True, True, False]
    """
    words = [word for word in plain_words(name) if len(word) > 1 and word not in ("column", "col")]
    known = (common_english(), _NOT_A_RATING, _NOT_ITS_DATE, _REPLY, _SHOP, _ID, _CHANGE)
    return not any(word in each for word in words for each in known)


def _is_question(name: str) -> bool:
    return "?" in name or name.count(" ") >= _LONGEST_NAME - 2
