"""After any edits, deletions and lexicon changes, every total equals a recount, for any filter.

The recount and the filter are written out here, from the exported reviews, apart from the code.
"""

import random
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import mean

import pytest
from ingesting import ask, corpus_of, deletion, finish_reassigning, lexicon_of, put, text_saying
from msgspec.structs import replace

from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.edits import AddTerm, Merge, RemoveTerm, Rename
from aspectstream.processors import curation, lexicons
from aspectstream.processors.events import Review
from aspectstream.processors.ingest import reassign
from aspectstream.processors.queries import scan
from aspectstream.processors.queries.aspects import all_aspects, category_view, product_view
from aspectstream.processors.queries.overview import categories
from aspectstream.processors.queries.profiles import all_profiles
from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.processors.queries.trends import all_weekly

LEXICONS = {
    ("bags", "en"): {"a1": ["zip", "slider"], "a2": ["strap", "handle"], "a3": ["price"]},
    ("bags", "zh"): {"a1": ["拉链"], "a2": ["质量", "做工"]},
    ("coats", "en"): {"a1": ["price"], "a2": ["lining", "zip", "strap"]},
}
TERMS = {
    "en": ["zip", "slider", "strap", "handle", "price", "lining"],
    "zh": ["拉链", "质量", "做工"],
}
ASIDES = ["", "Café order", "zipper's fine", "物流很快", "很快到了，物流很好", "流很 物流"]
EXTRAS = [
    None,
    {"size": 8, "verified": True},
    {"size": 8.0, "buyer": {"age": 30, "tags": ["gift", "repeat"]}},
    {"size": "8", "verified": False, "buyer": {"age": 30.5}},
    {"size": 80, "buyer": {"tags": ["gift wrap"], "age": None}},
]
WHERE = {
    "region": ["CA", "NY", "ca"],
    "size": [8, 80, 0],
    "verified": [True, False],
    "buyer.age": [30, 30.5],
    "buyer.tags": ["gift", "gift wrap", "wrap"],
}
WORDS = [
    "zip",
    "ZIP bad",
    "café",
    "order zipper",
    "zi",
    "物流",
    "物流很",
    "很快 great",
    "质",
    "title",
]
SIDES = ("positive", "neutral", "negative")
START = datetime(2025, 12, 20, tzinfo=UTC)


def any_moment(rng):
    """Often midnight, where weeks and the filter's dates begin."""
    return START + timedelta(days=rng.randrange(24), seconds=rng.choice([0, 0, -1, 40_000]))


def any_review(rng, number):
    """A third are drawn from a dozen reviews, which then stand on several products."""
    if rng.random() < 1 / 3:
        shared = a_review(random.Random(rng.randrange(12)), number)
        own = a_review(rng, number)
        dated = rng.choice([shared, shared, own]).created_at
        return replace(shared, product_id=own.product_id, extra=own.extra, created_at=dated)
    return a_review(rng, number)


def a_review(rng, number):
    category, language = rng.choice([*LEXICONS, ("Bags", "en"), ("hats", "en")])
    said = " ".join(
        rng.choice("+-=") + rng.choice(TERMS[language]) for _ in range(rng.randrange(5))
    )
    return Review(
        review_id=f"r{number}",
        category=category,
        language=language,
        product_id=rng.choice(["p", "q", "Q", None]),
        user_id=rng.choice(["u", "v", "w", None]),
        rating=rng.choice([1, 2, 2.5, 3.5, 4.6, 5, None]),
        title=rng.choice([None, "A title", "物流很慢"]),
        text=f"{text_saying(said)} {rng.choice(ASIDES)}".strip() or None,
        created_at=rng.choice([any_moment(rng)] * 4 + [None]),
        region=rng.choice(["CA", "NY", None]),
        extra=rng.choice(EXTRAS),
    )


def change_a_lexicon(rng, database):
    names = rng.choice(list(LEXICONS))
    corpus, term = corpus_of(database, *names), rng.choice(TERMS[names[1]])
    with database.write() as db:
        ids = [aspect.id for aspect in lexicons.live(db, corpus).aspects]
        edits = [AddTerm(rng.choice(ids), term), RemoveTerm(term), Merge(*rng.choices(ids, k=2))]
        edit = rng.choice([*edits, Rename(rng.choice(ids), f"name {corpus.lexicon_version}"), None])
        try:
            if edit:
                curation.edit(db, corpus, edit)
            else:
                curation.roll_back(db, corpus, rng.randint(1, corpus.lexicon_version))
        except UserError as error:
            assert "into itself" in str(error) or "No aspect" in str(error)
    return corpus


def shake(rng, database):
    """Reviews come, change and go while reassignments are begun and left unfinished."""
    for _ in range(8):
        numbers = rng.choices(range(120), k=rng.choice([1, 10, 60]))
        batch = [any_review(rng, n) if rng.random() < 0.85 else deletion(f"r{n}") for n in numbers]
        put(database, batch, from_file=rng.random() < 0.5, ids_confirmed=True)
        steps = reassign.reassign(database, change_a_lexicon(rng, database).key, None)
        for _ in range(rng.randrange(3)):
            next(steps, None)
    finish_reassigning(database)


def any_filter(rng):
    since, until = sorted([any_moment(rng), any_moment(rng)])
    fields = rng.sample(list(WHERE), rng.choice([1, 1, 2]))
    every = {
        "category": rng.choice(["bags", "COATS", "hats"]),
        "language": rng.choice(["en", "zh"]),
        "product": rng.sample(["p", "q", "Q"], rng.choice([1, 1, 2])),
        "since": since,
        "until": until,
        "stars": sorted(rng.choices([1, 2, 2.5, 4.6, 5], k=2)),
        "where": {field: rng.sample(WHERE[field], rng.choice([1, 2])) for field in fields},
        "matching": rng.choice(WORDS),
    }
    wanted = {name: every[name] for name in rng.sample(list(every), rng.choice([1, 1, 2, 3]))}
    if wanted.get("language") == "zh" and "category" in wanted:
        wanted["category"] = "bags"
    return wanted


def values_of(review, field):
    found = review.region if field == "region" else review.extra
    for name in field.split(".") if field != "region" else ():
        found = (found or {}).get(name)
    listed = found if isinstance(found, list) else [found]
    return [int(each) if isinstance(each, str) and each.isdigit() else each for each in listed]


def holds(review, word):
    text = f"{review.title or ''}\n{review.text or ''}".lower()
    return word in (text if word[0] > "\u3400" else re.findall("[a-zé]+", text))


def keeps(wanted, review):
    at, rating = review.created_at, review.rating
    conditions = {
        "category": lambda name: review.category.lower() == name.lower(),
        "language": lambda code: review.language == code,
        "product": lambda ids: review.product_id in ids,
        "since": lambda moment: at and at >= moment,
        "until": lambda moment: at and at < moment,
        "stars": lambda ends: rating and ends[0] <= rating <= ends[1],
        "where": lambda fields: all(
            any(value in values for value in values_of(review, field))
            for field, values in fields.items()
        ),
        "matching": lambda words: all(holds(review, word) for word in words.lower().split()),
    }
    return all(conditions[name](value) for name, value in wanted.items())


def identity(review):
    words = (review.text or review.title or "").lower()
    is_long = len(words.encode()) >= 60
    if not words or not (review.user_id or is_long):
        return review.review_id
    same = review.category, review.language, review.user_id, review.rating, words
    day = review.created_at and review.created_at.date()
    return same if review.user_id and is_long else (*same, review.title, day)


def each_once(everything, wanted):
    """Of the reviews that have the wanted products and fields, those with no earlier twin."""
    variant = {name: wanted[name] for name in wanted.keys() & {"product", "where"}}
    twins = defaultdict(list)
    for review in everything:
        if keeps(variant, review):
            twins[identity(review)].append(review)

    def place(review):
        return review.created_at or START.replace(year=9999), review.product_id or ""

    return [
        review
        for review in everything
        if keeps(wanted, review)
        and not any(
            twin.product_id != review.product_id and place(twin) < place(review)
            for twin in twins[identity(review)]
        )
    ]


def recount(reviews, about, subject=lambda mention: mention.aspect):
    """A review counts once for a subject, on the side that most of its mentions take."""
    counted = Counter()
    for review in reviews:
        said = defaultdict(Counter)
        for mention in review.mentions:
            if subject(mention):
                said[subject(mention)][mention.polarity] += 1
        for name, sides in said.items():
            lead = sides["positive"] - sides["negative"]
            side = "positive" if lead > 0 else "negative" if lead < 0 else "neutral"
            counted[review.category, review.language, *about(review), name, side] += 1
    return counted


def counts_in(rows):
    """Each row is a key and something that has the three counts. None may be empty or repeated."""
    rows = list(rows)
    assert len({key for key, _ in rows}) == len(rows)
    assert all(any(getattr(row, side) for side in SIDES) for _, row in rows)
    return +Counter({(*key, side): getattr(row, side) for key, row in rows for side in SIDES})


def stars_of(reviews):
    ratings = [each.rating for each in reviews if each.rating]
    return pytest.approx(mean(ratings), abs=1e-4) if ratings else None


def monday(review):
    return review.created_at.date() - timedelta(review.created_at.weekday())


def check(database, everything, wanted):
    kept, answer = [each for each in everything if keeps(wanted, each)], partial(ask, database)
    assert answer(all_reviews, **wanted) == kept
    once = each_once(everything, wanted)

    rows = answer(all_aspects, **wanted)
    found = counts_in(((r.category, r.language, r.product_id, r.aspect), r) for r in rows)
    assert found == recount(kept, lambda review: [review.product_id])

    dated = [each for each in kept if each.created_at]
    rows = answer(all_weekly, **wanted)
    found = counts_in(((r.category, r.language, r.product_id, r.week, r.aspect), r) for r in rows)
    assert found == recount(dated, lambda review: [review.product_id, monday(review)])
    rows = answer(partial(all_weekly, by_product=False), **wanted)
    found = counts_in(((r.category, r.language, r.week, r.aspect), r) for r in rows)
    assert found == recount([r for r in once if r.created_at], lambda review: [monday(review)])

    views = answer(lambda selection: list(map(category_view, selection.per_corpus())), **wanted)
    aspects = [(view.category, view.language, each) for view in views for each in view.aspects]
    assert counts_in(((*at, a.aspect), a) for *at, a in aspects) == recount(once, lambda _: [])
    found = counts_in(((*at, (a.aspect, s.name)), s) for *at, a in aspects for s in a.sub_aspects)
    assert found == recount(once, lambda _: [], lambda m: m.sub_aspect and (m.aspect, m.sub_aspect))
    for rows in (views, answer(categories, **wanted)):
        assert sum(row.reviews for row in rows) == len(once)
        for row in rows:
            own = [r for r in once if (r.category, r.language) == (row.category, row.language)]
            assert (row.reviews, row.stars) == (len(own), stars_of(own))

    if len(wanted.get("product", ())) == 1:
        view = answer(product_view, **wanted)
        assert (view.reviews, view.stars) == (len(kept), stars_of(kept))
        found = counts_in(((a.category, a.language, a.aspect), a) for a in view.aspects)
        assert found == recount(kept, lambda _: [])

    profiles, signed = answer(all_profiles, **wanted), [each for each in once if each.user_id]
    assert {p.user_id: p.reviews for p in profiles} == Counter(r.user_id for r in signed)
    assert {
        (p.user_id, each.category, each.language, each.aspect): each.mentions
        for p in profiles
        for each in p.priorities
    } == Counter(
        (r.user_id, r.category, r.language, m.aspect)
        for r in signed
        for m in r.mentions
        if m.aspect
    )
    return len(kept)


def assigned_afresh(database, fresh, everything):
    """The same reviews, put once into an empty database that has the live lexicons."""
    with database.read() as db, fresh.write() as other:
        for names in LEXICONS:
            curation.load(other, lexicons.live(db, corpus_of(database, *names)))
    fields = Review.__struct_fields__
    put(
        fresh, [Review(**{at: getattr(r, at) for at in fields}) for r in everything], from_file=True
    )
    return ask(fresh, all_reviews)


def by_id(reviews):
    return {each.review_id: replace(each, lexicon=None) for each in reviews}


@pytest.mark.parametrize("seed", range(2))
def test_every_total_equals_a_recount(open_database, seed, monkeypatch):
    monkeypatch.setattr(reassign, "_STEP", 7)
    if seed:
        monkeypatch.setattr(scan, "_AT_ONCE", 40)
    rng, database, sizes = random.Random(seed), open_database(), defaultdict(list)
    with database.write() as db:
        for (category, language), aspects in LEXICONS.items():
            curation.load(db, lexicon_of(category, aspects, language=language, sub_aspects=True))
    put(database, [any_review(rng, number) for number in range(100)], from_file=True)
    for _ in range(2):
        shake(rng, database)
        everything = ask(database, all_reviews)
        assert len(each_once(everything, {})) < len(everything)
        for wanted in ({}, {"product": ["p", "q"]}, *(any_filter(rng) for _ in range(20))):
            kept = check(database, everything, wanted)
            for name in wanted:
                sizes[name].append(kept)
    assert len(sizes) == 8 and all(map(any, sizes.values()))
    assert by_id(assigned_afresh(database, open_database(), everything)) == by_id(everything)


def test_every_word_and_value_keeps_the_reviews_that_have_it(any_database):
    rng = random.Random(0)
    for _ in range(2):
        put(any_database, [any_review(rng, number) for number in range(80)])
    everything = ask(any_database, all_reviews)
    values = [{"where": {field: [value]}} for field in WHERE for value in WHERE[field]]
    for wanted in (*values, *({"matching": words} for words in WORDS)):
        kept = [each for each in everything if keeps(wanted, each)]
        assert ask(any_database, all_reviews, **wanted) == kept, wanted
