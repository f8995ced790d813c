import json
from datetime import UTC, datetime

import pytest
from reading_help import TEXTS, as_csv, as_lines, read

from aspectstream.models.errors import UserError
from aspectstream.processors.decoding.pseudonyms import pseudonym
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.files.reading import open_reviews

OTHER_TEXTS = [
    "Thank you for telling us about the handle.",
    "We are sorry, and a new lid is on its way.",
    "The next model will have a longer cord.",
]
VALUES = {
    "I": ["r1", "r2", "r3"],
    "P": ["007", "007", "012"],
    "N": ["Kettle", "Kettle", "Urn"],
    "U": ["u1", "u2", "u1"],
    "R": [5, 1, 4],
    "H": ["Quick", "Leaks", "Nice"],
    "T": TEXTS,
    "D": ["2025-03-21"] * 3,
    "V": [0, 2, 1],
    "o": OTHER_TEXTS,
    "n": [31, 58, 44],
    "s": ["same"] * 3,
    "x": ["x1", "x2", "x3"],
    "d": ["2026-01-01"] * 3,
    "e": [""] * 3,
}
"""A capital is one of our fields; a small letter is a column that must not be taken for one."""
FIELDS = {"I": "review_id", "P": "product_id", "N": "product_name", "U": "user_id", "R": "rating"}
FIELDS |= {"H": "title", "T": "text", "V": "helpful_votes"}
LAYOUTS = {
    "Shopify": "P:product_handle,s:state,R:rating,H:title,U:author,e:email,T:body,o:reply,"
    "D:created_at,d:replied_at",
    "Loox": "I:id,s:status,R:rating,U:nickname,T:review,D:date,P:productId,x:handle",
    "Yotpo": "I:id,H:review_title,T:review_content,R:review_score,D:date,P:product_id,"
    "N:product_title,o:product_description,U:display_name,o:comment_content",
    "Trustpilot": "I:Review Id,D:Review Created (UTC),U:Review Consumer User Id,x:Review Username,"
    "H:Review Title,T:Review Content,R:Review Stars,x:Reference Id,o:Company Response Content",
    "Bazaarvoice": "I:Id,P:ProductId,U:AuthorId,x:UserNickname,n:RatingRange,R:Rating,H:Title,"
    "T:ReviewText,d:LastModificationTime,D:SubmissionTime,V:TotalPositiveFeedbackCount",
    "Magento": "I:Review ID,D:Created,s:Status,H:Title,U:Nickname,T:Detail,P:SKU",
    "Etsy": "U:reviewer,D:date_reviewed,R:star_rating,T:message,x:order_id",
    "Yelp": "I:review_id,U:user_id,P:business_id,R:stars,V:useful,n:funny,T:text,D:date",
    "Steam": "I:recommendationid,U:author.steamid,T:review,D:timestamp_created,"
    "d:timestamp_updated,V:votes_up,n:weighted_vote_score",
    "App Store": "U:author.name.label,D:updated.label,R:im_rating.label,I:id.label,H:title.label,"
    "T:content.label,s:content.attributes.type",
    "App Store Connect": "s:type,I:id,R:attributes.rating,H:attributes.title,T:attributes.body,"
    "U:attributes.reviewerNickname,D:attributes.createdDate",
    "Play Console": "P:Package Name,D:Review Submit Date and Time,R:Star Rating,e:Review Title,"
    "d:Review Last Update Date and Time,T:Review Text,o:Developer Reply Text",
    "clothing": "x:,P:Clothing ID,n:Age,H:Title,T:Review Text,R:Rating,V:Positive Feedback Count",
    "Datafiniti": "s:id,N:name,P:asins,o:categories,d:dateAdded,D:reviews.date,e:reviews.id,"
    "V:reviews.numHelpful,R:reviews.rating,T:reviews.text,H:reviews.title,U:reviews.username",
    "fine food": "I:Id,P:ProductId,U:UserId,x:ProfileName,V:HelpfulnessNumerator,R:Score,D:Time,"
    "H:Summary,T:Text",
    "Flipkart": "P:Product,R:Rate,H:Review,T:Summary",
    "Olist": "I:review_id,x:order_id,R:review_score,H:review_comment_title,"
    "T:review_comment_message,D:review_creation_date,d:review_answer_timestamp",
    "German": "P:Artikelnummer,D:Datum,R:Bewertung,H:Überschrift,T:Kommentar",
    "Chinese": "P:商品ID,R:评分,T:评论内容,D:评论时间",
    "a survey": "D:Timestamp,R:Overall rating,T:What did you think of your order?",
    "a review that is a number": "R:rating,n:review,T:blurb",
    "a comment that never varies": "s:comment,T:review",
}


def nested(flat):
    record = {}
    for name, value in flat.items():
        *outer, last = name.split(".")
        inner = record
        for part in outer:
            inner = inner.setdefault(part, {})
        inner[last] = value
    return record


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout, as_json):
    kinds = {column[2:]: column[0] for column in LAYOUTS[layout].split(",")}
    columns = {name: VALUES[kind] for name, kind in kinds.items()}
    records = [nested({name: values[at] for name, values in columns.items()}) for at in range(3)]
    found = read(tmp_path / "a", json.dumps({"results": records}) if as_json else as_csv(columns))
    for kind, field in FIELDS.items():
        if kind in kinds.values():
            assert found.all(field) == VALUES[kind], found.notes
        elif kind != "I":
            assert found.all(field) == [None] * 3, found.notes
    day = datetime(2025, 3, 21, tzinfo=UTC) if "D" in kinds.values() else None
    assert found.all("created_at") == [day] * 3


@pytest.fixture
def table(tmp_path):
    def read_table(columns, **options):
        rows = len(next(iter(columns.values())))
        if not columns.keys() & {"comment", "a"}:
            columns = columns | {"text": [f"Review number {n}" for n in range(rows)]}
        return read(tmp_path / "a.csv", as_csv(columns), **options)

    return read_table


def test_the_mapping_is_reported(table):
    assert "rating=Stars" in table({"Stars": [5]}).notes


@pytest.mark.parametrize(
    "columns",
    [{"a": ["x", "y"], "b": [1, 2]}, {"a": TEXTS, "b": OTHER_TEXTS}],
    ids=["no text", "two texts"],
)
def test_doubt_about_the_text_stops_and_lists_the_columns(table, columns):
    with pytest.raises(UserError, match=r"^a.csv: .*columns are: a, b.*--column text=NAME"):
        table(columns)


def test_options_override_the_choice(table):
    columns = {"comment": TEXTS, "My Feedback": OTHER_TEXTS, "category": "abc", "id": "123"}
    found = table(columns, column=["text=my_feedback", "review_id="], category="kettles")
    assert (found.all("text"), found.all("category")) == (OTHER_TEXTS, ["kettles"] * 3)
    assert found.reviews[0].extra == {"comment": TEXTS[0], "id": "1"}
    joined = table(columns, column=["text=comment", "text=My Feedback"])
    assert joined.reviews[0].text == f"{TEXTS[0]}\n{OTHER_TEXTS[0]}"


@pytest.mark.parametrize(
    ("flag", "cause"), [("text", "FIELD=NAME"), ("stars=a", "rating"), ("text=z", "are: a")]
)
def test_a_mistaken_column_flag_says_what_is_possible(table, flag, cause):
    with pytest.raises(UserError, match=cause):
        table({"a": TEXTS}, column=[flag])


@pytest.mark.parametrize(
    ("columns", "distinct"),
    [
        ({"id": "1123"}, 4),
        ({"id": [*range(1500), 7]}, 1501),
        ({"review_id": "1122", "user_id": "abcd"}, 4),
        ({"review_id": "1123", "user_id": "aabc"}, 3),
    ],
    ids=["shared", "shared further down", "shared by users", "an edit"],
)
def test_an_id_that_different_reviews_share_is_not_theirs(table, columns, distinct):
    assert len(set(table(columns).all("review_id"))) == distinct


@pytest.mark.parametrize(
    ("name", "flags", "guessed"),
    [("Id", [], "Id"), ("Id", ["review_id=Id"], None), ("review_id", [], None), ("sku", [], None)],
)
def test_a_file_says_whether_its_id_column_was_a_guess(tmp_path, name, flags, guessed):
    (tmp_path / "a.csv").write_text(as_csv({name: "123", "text": TEXTS}))
    with open_reviews(tmp_path / "a.csv", ReadOptions(column=flags)) as file:
        assert file.guessed_id_column == guessed


def test_made_ids_survive_a_later_export_and_keep_twins_apart(table):
    first = table({"comment": ["Good", "Good"], "helpful": [0, 0]}).all("review_id")
    later = table({"comment": ["Bad", "Good", "Good"], "helpful": [1, 2, 3]}).all("review_id")
    assert later[1:] == first
    assert len(set(later)) == 3


def test_made_ids_never_change_between_releases(table):
    columns = {"comment": ["Good"], "sku": ["k"], "stars": [5], "date": ["2025-03-21"]}
    assert table(columns).all("review_id") == ["396910bb9edc62b19e76-1"]


def test_one_category_s_good_is_not_another_s(table):
    columns = {"comment": ["Good", "Good"], "sku": ["", "k"]}
    kettles, urns = (table(columns, category=name).all("review_id") for name in ("kettles", "urns"))
    assert kettles[0] != urns[0]
    assert kettles[1] == urns[1]


def test_names_and_addresses_are_not_kept(table):
    found = table({"user_id": "0000", "Author": ["Ann Lee", "Anonymous", "ann lee", "kettlefan"]})
    assert found.all("user_id") == [None] * 4
    assert "Lee" not in repr(found.reviews)
    assert all(pseudonym(name).startswith("u-") for name in ("Ann", "김민준", "ann@example.com"))


@pytest.mark.parametrize(
    ("columns", "stars"),
    [
        ({"rating": [10, 2, 7, 1]}, [5, 1, 3.5, 1]),
        ({"rating": [100, 60, 20]}, [5, 3, 1]),
        ({"Rating (1-10)": [4, 2]}, [2, 1]),
        ({"rating": [4] * 1500 + [8] * 500}, [2] * 1500 + [4] * 500),
        ({"rating": [5, 4, 9, 0]}, [5, 4, None]),
        ({"score": [0.9, 0.1]}, [None, None]),
    ],
    ids=["ten", "hundred", "in the name", "sorted", "one slip, one unrated", "not a rating"],
)
def test_the_whole_column_gives_the_scale(table, columns, stars):
    assert table(columns).all("rating") == stars


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["04/03/2025"] * 1500 + ["21/03/2025"], "2025-03-04"),
        (["04/03/2025", "03/21/2025"], "2025-04-03"),
        (["04.03.2025"], "2025-03-04"),
        (["4-3-2025", "21-3-2025"], "2025-03-04"),
        (["25.03.04.", "25.03.21.", "24.12.09."], "2025-03-04"),
        (["04/03/25", "21/03/25"], "2025-03-04"),
    ],
)
def test_the_whole_column_gives_the_order_of_dates(table, dates, first):
    found = table({"date": dates})
    assert (str(found.reviews[0].created_at.date()), found.rejected) == (first, [])


@pytest.mark.parametrize("second", [["05/03/2025"], ["21/03/2025", "03/21/2025"]])
def test_dates_that_leave_doubt_need_an_option(table, second):
    columns = {"date": ["04/03/2025", *second]}
    with pytest.raises(UserError, match=r"on line \d.*--date-order"):
        table(columns)
    assert table(columns, date_order="mdy").reviews[0].created_at.month == 4


def test_one_doubtful_date_among_plain_ones_is_only_a_bad_row(table):
    assert table({"date": ["2025-03-04", "2025-03-05", "04/03/2025"]}).bad_lines == [4]


def test_a_column_that_is_passed_over_is_mentioned(table):
    assert '"Date" is not used' in table({"Date": ["2 weeks ago"]}).notes


def test_spam_replies_and_totals_are_not_reviews(tmp_path):
    content = "sku,comment_approved,comment_parent,rating,text\nk,0,0,1,Bad\n"
    found = read(tmp_path / "a.csv", content + "k,spam,0,5,Buy\nk,1,7,,Sorry\nAverage,,,3,\n")
    assert (found.all("text"), found.bad_lines) == (["Bad"], [3, 4, 5])


def test_too_many_categories_are_refused_before_anything_is_read(table):
    with pytest.raises(UserError, match="1,000 categories"):
        table({"category": range(1100)})


def test_our_own_events_may_hold_edits_deletions_and_no_text(tmp_path):
    events = [{"review_id": "r1", "rating": stars} for stars in (1, 2, 3, 4)]
    found = read(tmp_path / "a", as_lines([*events, {"review_id": "r1", "deleted": True}]))
    assert found.all("review_id") == ["r1"] * 5
    assert read(tmp_path / "a", as_lines([{"deleted": True, "text": "Good"}])).bad_lines == [1]


def test_a_catalogue_names_products_and_joins_variants(table, tmp_path):
    (tmp_path / "products.csv").write_text(
        "ID,SKU,Name,Category,Parent\n1,k,Kettle,kettles,\n2,k-red,Red kettle,,k\n"
        "3,u-big,Urn,urns,u\n4,a,A,,b\n5,b,B,,a\n"
    )
    found = table(
        {"sku": ["k-red", "k", "u-big", "other", "a"]}, catalogue=tmp_path / "products.csv"
    )
    assert found.all("product_id")[:4] == ["k", "k", "u", "other"]
    assert found.all("product_name")[:4] == ["Kettle", "Kettle", "Urn", None]
    assert found.all("category") == ["kettles", "kettles", "urns", "general", "general"]
    assert found.reviews[0].extra == {"variant_id": "k-red"}
