"""Each kind of misreading again, in other names and shapes than those of `misread/`."""

import json
from datetime import UTC, datetime

import pytest
from reading_help import TEXTS, as_csv, as_lines, read

from aspectstream.models.errors import UserError
from aspectstream.processors.decoding.limits import MAX_RECORD_BYTES

STARS = [5, 1, 4]
DAYS = ["2025-03-21", "2025-03-22", "2025-03-23"]
REPLIES = [
    f"Dear customer, {words}, and we hope very much to welcome you to our shop again before long."
    for words in ("we are glad that it pleases you", "we are sorry about it", "we have taken note")
]


@pytest.fixture
def table(tmp_path):
    return lambda columns, **options: read(tmp_path / "a.csv", as_csv(columns), **options)


@pytest.fixture
def document(tmp_path):
    return lambda value: read(tmp_path / "a.json", json.dumps(value, indent=1))


@pytest.mark.parametrize(
    ("pros", "cons"),
    [
        ("Likes", "Dislikes"),
        ("Positive_Review", "Negative_Review"),
        ("review_pros", "review_cons"),
        ("prosText", "consText"),
        ("What do you like best?", "What do you dislike?"),
        ("What did you like?", "What didn't you like?"),
        ("Vorteile", "Nachteile"),
        ("Avantages", "Inconvénients"),
        ("优点", "缺点"),
        ("장점", "단점"),
    ],
)
def test_both_sides_are_read_under_their_headings(table, pros, cons):
    sides = {pros: ["Quiet motor", "N/A"], cons: ["The switch\n\nThe cord", "Loud"]}
    alone = ["Pros:\nQuiet motor\n\nCons:\nThe switch\nThe cord", "Cons:\nLoud"]
    assert table(sides).all("text") == alone
    beside = table(sides | {"Review": ["Fine", ""], "Advice": TEXTS[:2]})
    assert beside.all("text") == [f"Fine\n\n{alone[0]}", alone[1]]


def test_sides_may_be_lists_and_are_never_counts(document, table):
    found = document([{"text": "Fine", "pros": ["Motor", "Lid"], "cons": []}])
    assert found.all("text") == ["Fine\n\nPros:\nMotor\nLid"]
    counted = table({"text": TEXTS, "likes": [1, 0, 2], "dislikes": "000", "liked": ["true"] * 3})
    assert counted.all("text") == TEXTS


def test_reading_the_sides_leaves_a_made_id_as_it_was(table):
    plain = table({"text": TEXTS}).all("review_id")
    assert table({"text": TEXTS, "cons": ["Loud"] * 3}).all("review_id") == plain
    joined = table({"pros": ["a"], "cons": ["b"]}, column=["text=pros", "text=cons"])
    assert joined.all("review_id") == table({"text": ["a\nb"]}).all("review_id")


@pytest.mark.parametrize("review", ["buyerFeedback", "cmt", "evaContent", "Meinung"])
@pytest.mark.parametrize(
    "reply",
    ["shop_reply_content_text", "ownerAnswer", "Antwort", "商家回复", "merchant_comment", "x"],
)
def test_the_shop_s_reply_is_not_the_review(table, review, reply):
    assert table({reply: REPLIES, review: TEXTS}).all("text") == TEXTS


def test_a_title_that_reviews_share_is_the_product_s(table, document):
    texts = [f"Review number {n}" for n in range(8)]
    assert document([{"title": "Leaks", "text": text} for text in texts]).reviews[0].title
    games = table({"review": texts, "app_id": "12" * 4, "Title": ["Bad North", "Doom"] * 4})
    assert (games.all("title"), games.all("product_id")) == ([None] * 8, list("12" * 4))
    assert games.all("product_name") == ["Bad North", "Doom"] * 4
    for stock in (["Five Stars", "One Star"], ["Terrific purchase", "Not good"]):
        assert table({"review": texts, "title": stock * 4}).all("title") == stock * 4


@pytest.mark.parametrize(
    "name",
    ["reviewRate", "rating_given", "cmt_star", "buyerEval", "Note client", "Оценка", "Hodnocení"],
)
def test_a_rating_is_found_by_its_words_or_values(table, name):
    assert table({name: STARS, "review": TEXTS}).all("rating") == STARS


@pytest.mark.parametrize(
    "name",
    [
        "date_review",
        "feedback_time",
        "dt",
        "Fecha de la reseña",
        "등록일",
        "评价日期",
        "Left On",
        "Päiväys",
    ],
)
def test_a_date_is_found_by_its_words_or_values(table, name):
    found = table({name: DAYS, "review": TEXTS})
    assert [str(each.date()) for each in found.all("created_at")] == DAYS


@pytest.mark.parametrize(
    "name",
    ["productAsin", "item_sku_code", "id_produit", "Movie ID", "drugName", "상품번호", "Hotel"],
)
def test_a_product_is_found_by_its_words(table, name):
    assert table({name: "aab", "review": TEXTS}).all("product_id") == list("aab")


def test_anything_with_an_id_and_a_name_that_repeat_is_the_product(table):
    found = table({"Plant ID": "1122", "Plant": ["Fern", "Fern", "Ivy", "Ivy"], "text": "abcd"})
    assert (found.all("product_id"), found.reviews[0].product_name) == (list("1122"), "Fern")


def test_what_is_said_of_the_product_is_not_the_review_s(table):
    product = {"Title": ["Dune"] * 3, "rating": [4.3] * 3, "author_title": ["Ann", "Bo", "Cy"]}
    found = table(product | {"review_rating": STARS, "review_summary": "abc", "review": TEXTS})
    assert (found.all("rating"), found.all("title")) == (STARS, list("abc"))
    assert found.all("product_name") == ["Dune"] * 3


def test_lookalikes_are_left_and_the_notes_say_what_is_missing(table):
    numbers = ["average_rating", "quantity", "room_rating", "breakfast_rating"]
    dates = ["order_date", "reply_date", "date_of_birth"]
    others = {"product_url": "abc", "review": TEXTS}
    found = table(dict.fromkeys(numbers, STARS) | dict.fromkeys(dates, DAYS) | others)
    assert f"left unused: {', '.join(numbers + dates)}, product_url." in found.notes
    assert "Not found: rating, date, product." in found.notes


@pytest.mark.parametrize(
    "content", ["", "\n\n", "rating,text\n", "[]", '{"reviews": []}', "<a><b/></a>"]
)
def test_an_empty_file_says_so(tmp_path, content):
    assert "empty" in read(tmp_path / "a", content).notes


def test_schema_org(document):
    reviews = [
        {
            "@type": "Review",
            "name": f"Title {stars}",
            "author": {"@type": "Person", "name": "Ann Lee"},
            "datePublished": day,
            "reviewBody": text,
            "reviewRating": {"@type": "Rating", "ratingValue": stars, "bestRating": "10"},
        }
        for text, stars, day in zip(TEXTS, STARS, DAYS, strict=True)
    ]
    product = {"@type": "Product", "name": "Kettle", "sku": "k1", "description": REPLIES[0]}
    listed = product | {"aggregateRating": {"ratingValue": 4.2}, "review": reviews}
    alone = [review | {"itemReviewed": product} for review in reviews]
    for found in map(document, (listed, {"@graph": [{"@type": "WebPage"}, listed]}, alone)):
        assert (found.all("text"), found.all("rating")) == (TEXTS, [2.5, 1, 2]), found.notes
        first = found.reviews[0]
        assert (first.title, first.product_id, first.product_name) == ("Title 5", "k1", "Kettle")
        assert first.created_at == datetime(2025, 3, 21, tzinfo=UTC)


@pytest.mark.parametrize("above", ["", "sep=;\n", "Our shop;;;;\n\n"])
def test_with_no_header_the_values_tell_the_columns(tmp_path, above):
    rows = [
        f"{n};170000000{n};B00X1;{stars};It boils water {n}." for n, stars in enumerate(STARS, 1)
    ]
    found = read(tmp_path / "a.csv", above + "\n".join(rows))
    assert (found.all("rating"), found.all("product_id")) == (STARS, ["B00X1"] * 3)
    assert not found.rejected
    assert found.reviews[0].created_at.year == 2023 and "no header" in found.notes


@pytest.mark.parametrize("rounded", ["8.12346E+12", "8,12346E+12", "8.12e+12", "8123460000000"])
def test_rounded_ids_merge_nothing(table, rounded):
    ids = dict.fromkeys(("review_id", "user_id", "Product ID"), [rounded] * 3)
    found = table(ids | {"text": TEXTS, "Product title": "aab"})
    assert (found.all("product_id"), found.all("user_id")) == (list("aab"), [None] * 3)
    assert len(set(found.all("review_id"))) == 3 and "spreadsheet rounded" in found.notes
    with pytest.raises(UserError, match=r"rounded.*--column product_id="):
        table(ids | {"text": TEXTS})


def test_a_rare_rounded_id_costs_its_row(table):
    found = table({"sku": [*range(30), "8.12346E+12"], "text": ["Good"] * 31})
    assert found.bad_lines == [32]


@pytest.mark.parametrize(
    ("ratings", "stars"),
    [
        ([10, 50, 35], [1, 5, 3.5]),
        ([20, 15, 12], [5, 3.75, 3]),
        ([-1, 0, 1], [1, 3, 5]),
        (["+1", "−1", "-0,5"], [5, 1, 2]),
        ([-2, 2, 1], [1, 5, 4]),
        ([0, 1, 1], [1, 5, 5]),
        ([5, -1, 4], [5, 4]),
    ],
)
def test_more_scales(table, ratings, stars):
    assert table({"rating": ratings, "text": TEXTS}).all("rating") == stars


def test_a_scale_in_doubt_needs_an_option(table):
    columns = {"rating": [20, 40, 40], "text": TEXTS}
    with pytest.raises(UserError, match="--rating-scale"):
        table(columns)
    assert table(columns, rating_scale=50).all("rating") == [2, 4, 4]
    assert table(columns, rating_scale=40, lowest_rating=20).all("rating") == [1, 5, 5]


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("ModerationStatus", ["APPROVED", "REJECTED", "SUBMITTED"], 2),
        ("state", ["published", "declined", "Removed by moderator"], 1),
        ("Status", ["Approved", "Pending", "Not Approved"], 2),
        ("is_spam", ["0", "TRUE", ""], 2),
        ("return_status", ["rejected"] * 3, 3),
        ("user_status", ["banned"] * 3, 3),
    ],
)
def test_rows_that_a_moderator_rejected_do_not_count(table, name, values, kept):
    assert len(table({name: values, "text": TEXTS}).reviews) == kept


def test_a_line_break_in_any_name_is_a_space(table):
    names = {"product": ["Steel\r\nkettle"], "category": ["Small\tthings"], "author": ["A\nB"]}
    [review] = table(names | {"text": ["Good"]}).reviews
    assert (review.product_id, review.category) == ("Steel kettle", "Small things")


def test_the_file_settles_the_language_of_short_texts(table):
    long = ["Der Deckel ist nach zwei Tagen kaputt.", "Die Lieferung war sehr schnell."] * 2
    found = table({"text": [*long, "", "Top", "Alles super", "Very good kettle"], "stars": "5" * 8})
    assert found.all("language")[4:] == ["de", "de", "de", None]
    assert table({"text": [*TEXTS, "Top"]}).all("language") == [None] * 4


def test_json_keyed_by_id(tmp_path, document):
    keyed = {f"-Nx{'abc'[at]}": {"body": text} for at, text in enumerate(TEXTS)}
    on_a_line = read(tmp_path / "a", as_lines([keyed]))
    for found in (document(keyed), document({"data": {"byId": keyed}, "ok": True}), on_a_line):
        assert (found.all("review_id"), found.all("text")) == (list(keyed), TEXTS)
    reviews = list(keyed.values())
    products = document({"k1": {"name": "Kettle", "reviews": reviews}, "k2": {"reviews": reviews}})
    assert products.all("product_id") == ["k1"] * 3 + ["k2"] * 3
    assert document({"k1": reviews, "k2": reviews}).all("text") == TEXTS * 2


BAZAARVOICE = """<?xml version="1.0" encoding="ISO-8859-1"?>
<Feed xmlns="http://example.com/feed" name="shop" extractDate="2026-01-01">
<Product id="p1"><ExternalId>k1</ExternalId><Name>Kettle</Name><Description>It boils.</Description>
<ReviewStatistics><AverageOverallRating>4.2</AverageOverallRating></ReviewStatistics><Reviews>
<Review id="71"><ModerationStatus>APPROVED</ModerationStatus>
<UserProfileReference id="u1"><ExternalId>u1</ExternalId><DisplayName>Ann</DisplayName>
</UserProfileReference><Title>Café</Title><ReviewText><![CDATA[Fast & <b>quiet</b>]]></ReviewText>
<Rating>4</Rating><RatingRange>5</RatingRange><Cons>Cord</Cons>
<RatingValues><RatingValue id="Value"><Rating>2</Rating></RatingValue></RatingValues>
<SubmissionTime>2025-03-21T00:00:00Z</SubmissionTime><ClientResponses><ClientResponse>
<Response>Thank you for your kind words, which we have passed on.</Response></ClientResponse>
</ClientResponses></Review>
<Review id="72"><ModerationStatus>REJECTED</ModerationStatus><ReviewText>Buy</ReviewText></Review>
</Reviews></Product></Feed>"""


def test_a_bazaarvoice_feed(tmp_path):
    found = read(tmp_path / "a", BAZAARVOICE.encode("latin-1"))
    [review] = found.reviews
    assert (review.review_id, review.product_id, review.user_id) == ("71", "k1", "u1"), found.notes
    assert (review.title, review.text) == ("Café", "Fast & <b>quiet</b>\n\nCons:\nCord")
    assert (review.rating, review.product_name, found.bad_lines) == (4, "Kettle", [2])
    assert review.created_at == datetime(2025, 3, 21, tzinfo=UTC) and "Ann" not in repr(review)


@pytest.mark.parametrize(
    "record",
    [
        '<row stars="{0}" comment="Lid {0}&#10;leaks"/>',
        '<row><field name="stars">{0}</field><field name="body">Lid {0}<br/>leaks</field></row>',
        '<g:entry xmlns:g="g"><g:rating>{0}</g:rating><content type="text">Lid {0}\nleaks</content>'
        "</g:entry>",
        '<Review stars="{0}">Lid {0}\nleaks</Review>',
    ],
)
def test_other_xml(tmp_path, record):
    content = f"<all><title>Shop</title>{''.join(map(record.format, STARS))}</all>"
    found = read(tmp_path / "a", content)
    assert (found.all("rating"), found.all("text")) == (STARS, [f"Lid {n}\nleaks" for n in STARS])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><a><review><text>&b;</text></review></a>', "entity"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "entity"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a>&b;</a>', "entity"),
        ("<a><review><text>Cut", "not valid XML.* line 1"),
        ("<a>" * 100, "nested"),
        (f'<a><b c="{"x" * 2 * MAX_RECORD_BYTES}"/></a>', "tag of over"),
        ("<!DOCTYPE html><html></html>", "is not CSV"),
    ],
    ids=lambda value: value[:30],
)
def test_xml_that_is_refused(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path / "a.xml", content)


def test_a_huge_xml_review_costs_only_itself(tmp_path):
    reviews = (f"<review><text>{text}</text></review>" for text in ("x" * 3_000_000, "Good"))
    found = read(tmp_path / "a.xml", f"<a>{''.join(reviews)}</a>")
    assert (found.all("text"), found.bad_lines) == (["Good"], [1])
