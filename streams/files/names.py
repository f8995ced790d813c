"""Recognise the names that shops, review apps and public data sets give to our fields.

A name is matched in lower case, without punctuation or digits. Each field's likeliest names come
first, and a group of names holds equals. Any other name is judged by its words, in `name_words.py`.
"""

import re
from functools import lru_cache

from ...processors.decoding.extra import words_in
from .name_words import is_filler, side_of, suggestions

_REVIEW = "(?:reviews?|comment|feedback)"
_PERSON = "(?:reviews?|comment)?(?:user|customer|reviewer|author|buyer|consumer|member|shopper)+"
_PRODUCT = "(?:product|item|business|listing|hotel|app|book|offering|clothing|article|restaurant)"
_WHOSE = "(?:reviews?|customer|user|reviewer|your|overall|product|total)"
_WHEN = "(?:at|on|date|time|datetime|timestamp)"
_MADE = "(?:created?|creation|posted|post|published|submitted|submission|submit|written|reviewed)"
_CHANGED = "(?:updated?|modified|modification|edited)"

_NAMES = {
    "review_id": [
        f"{_REVIEW}(?:id|uuid|key|number)|recommendationid|idreview|评论id",
        "id|uuid|guid|uniqu?e?id",
    ],
    "product_id": [
        "productid",
        "parent(?:asin|sku|productid)",
        f"{_PRODUCT}(?:external)?id|asins?|idproduct|商品id",
        "(?:product|item|variant)?sku|(?:product|item)(?:asin|handle|code|number|no|slug)|handle",
        "product|item|(?:comment)?postid|packagename|isbn|ean|gtin|upc|pageid|gmapid|artikelnummer"
        "|produkt|artikel|produit|producto|prodotto|商品|상품",
    ],
    "product_name": [f"{_PRODUCT}(?:name|title)|produktname|商品名称?|상품명"],
    "user_id": [
        "userid",
        f"{_PERSON}(?:(?:profile)?(?:reference)?(?:external)?id|key|number|steamid)|steamid|用户id",
        f"(?:{_PERSON})?email(?:address)?",
        f"{_PERSON}(?:nick|display|screen)?(?:name)?|(?:nick|display|profile|screen)name"
        "|用户名?|작성자",
    ],
    "category": [
        "category",
        "(?:product|main|primary)category|categoryname|primarycategories",
        "producttype|department(?:name)?|kategorie|cat[eé]gorie|categor[ií]a|类别|分类|카테고리",
    ],
    "rating": [
        "rating",
        f"{_WHOSE}*(?:stars?|starrating|ratings?|ratingstars?|ratingscore)|(?:review|ratings)?overall"
        "|n(?:umber|o|um)(?:of)?stars|sterne|[eé]toiles|estrellas|stelle|评分|星级|평점|별점",
        f"{_WHOSE}*score|rate|grade|note|nota|bewertung|puntuaci[oó]n|valoraci[oó]n|voto",
    ],
    "title": [
        f"{_REVIEW}+(?:title|headline|heading|header|summary|subject)",
        "title",
        "headline|heading|summary|subject|titel|titre|t[ií]tulo|titolo|überschrift|标题|제목",
    ],
    "text": [
        "text",
        f"(?:{_WHOSE}|full|written|verified)?(?:reviews?|comments?|feedback)+"
        "(?:text|body|content|comments?|message|description|details?)?|body|content|fulltext"
        "|testimonial|kommentar|bewertung(?:stext)?|rezension|avis|commentaire|texte|texto"
        "|coment[aá]rio|reseña|recensione|commento|评论(?:内容)?|评价(?:内容)?|内容|리뷰(?:내용)?|내용|후기",
        "description|message|opinion|sentence|verbatim|remarks?|notes|details?",
    ],
    "created_at": [
        f"createdat|unixreviewtime|{_REVIEW}(?:date|time)(?:gmt|utc)",
        f"{_REVIEW}(?:{_MADE}{_WHEN}?|{_WHEN})|dateofreview"
        f"|(?:reviews?)?(?:{_MADE}{_WHEN}|{_WHEN}s?{_MADE}{_WHEN}?)|reviewsubmitdateandtime",
        f"date|datetime|timestamp|{_MADE}|datum|fecha|data|日期|评论时间|时间|작성일|날짜",
        "at|time|day|dateadded|updated",
    ],
    "updated_at": [
        "updatedat",
        f"{_REVIEW}?(?:last)?(?:{_CHANGED}{_WHEN}?|{_WHEN}s?{_CHANGED})|reviewlastupdatedateandtime",
    ],
    "region": [
        "region",
        f"(?:{_PERSON}|reviews?)?(?:country(?:code)?|region|province)|territory|land|pays|pa[ií]s",
        f"marketplace|market|{_PERSON}(?:display)?(?:location|state|nationality)|地区|지역",
    ],
    "helpful_votes": [
        "helpfulvotes",
        "(?:reviews?)?(?:num|found)?(?:helpful|useful)(?:votes?|count)?|helpfulnessnumerator"
        "|(?:thumbsup|upvotes?|likes?|votesup)(?:count)?|(?:total)?positivefeedbackcount"
        "|votes(?:helpful|useful)|numberoflikes|reviewhelpfulness",
        "votes?|votesum",
    ],
    "language": ["language", "(?:reviews?|content)?(?:lang|language|languagecode)"],
    "spans": ["spans"],
    "deleted": ["deleted", "isdeleted"],
}
_PATTERNS = [
    (field, rank, re.compile(group))
    for field, groups in _NAMES.items()
    for rank, group in enumerate(groups)
]
_NESTED_FIELDS = _NAMES.keys() - {"language", "deleted", "spans"}
_ACCOUNT = re.compile("(?:user(?:name)?|screenname|email(?:address)?|用户名)$")
GUESS = 10
"""Ranks from this one upward belong to names that only suggest a field."""
_REMARK = re.compile(r"\(.*\)|\[.*\]")
_WRAPPING = re.compile(
    r"^(?:(?:attributes|node|fields|data|source|im|payload) )+"
    r"|(?: (?:label|value|rendered|oid|out of|of|to|utc|gmt|iso|ms|epoch|seconds))+$"
)


@lru_cache(4096)
def meanings(name: str) -> dict[str, int]:
    """Return the fields that a known name could mean, each with a rank: 0 is the likeliest.

    >>> meanings("User_Rating_Out_Of_5"), meanings("reviews.text"), meanings("colour")
    ({'rating': 1}, {'text': 1}, {})
    """
    if len(name) > 60:
        return {}
    words = " ".join(words_in(_REMARK.sub("", name)))
    forms = {words.replace(" ", ""), _WRAPPING.sub("", words).replace(" ", "")}
    found: dict[str, int] = {}
    for field, rank, pattern in _PATTERNS:
        if any(map(pattern.fullmatch, forms)):
            found.setdefault(field, rank)
    return found


@lru_cache(4096)
def ranks(name: str) -> dict[str, int]:
    """Rank the fields for a name by `meanings` or, failing that, by its last part and its words.

    >>> ranks("stars"), ranks("userComment.thumbsUpCount"), ranks("date_review")
    ({'rating': 1}, {'helpful_votes': 11}, {'created_at': 15})
    """
    if known := meanings(name):
        return known
    outer, _, last = name.rpartition(".")
    if outer and is_filler(outer):
        # "user.id" and "author.description" are the user's, and not the review's.
        inner = {field: rank for field, rank in meanings(last).items() if field in _NESTED_FIELDS}
        if found := {f: GUESS + rank for f, rank in inner.items() if not is_vague(last, f)}:
            return found
    return {field: GUESS + 5 + unexplained for field, unexplained in suggestions(name).items()}


def is_known(name: str) -> bool:
    """Tell whether a header's cell or a record's field is a name that we know."""
    return bool(meanings(name)) or name.strip().lower() in ("pros", "cons")


def is_text(name: str) -> bool:
    """Tell whether a name indicates what the customer wrote."""
    if rank := ranks(name).get("text"):
        return not is_last_resort(name, "text") and rank <= GUESS + 5
    return field_of(name) == "text" or bool(side_of(name))


def is_vague(name: str, field: str) -> bool:
    """Tell whether a name is weak evidence for a field, so that the values must agree."""
    return field not in meanings(name) or is_last_resort(name, field)


def field_of(name: str) -> str | None:
    """Return the first field that a known name could mean, or None."""
    return next(iter(meanings(name)), None)


def is_last_resort(name: str, field: str) -> bool:
    """Tell whether a name is of the vaguest kind for a field, such as "id" or "score"."""
    return 0 < meanings(name).get(field, 0) == len(_NAMES[field]) - 1


def may_hold_names(name: str) -> bool:
    """Tell whether a column of users holds names, handles or e-mail addresses, and not ids."""
    return ranks(name).get("user_id", 0) % GUESS >= 2


def is_of_accounts(name: str) -> bool:
    """Tell whether a column's name indicates what people log in with, as "username" does."""
    return bool(_ACCOUNT.search("".join(words_in(name))))
