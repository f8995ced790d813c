from ingesting import ask, lexicon_of, publish
from kettles import SAID, put, review

from aspectstream.processors.queries.comparison import compare


def test_a_planted_problem_is_a_real_change_and_a_steady_one_is_not(kettles):
    database, leaks = kettles.database, SAID["leak"][1]
    publish(database, lexicon_of("urns", {"a1": ["lid"]}))
    steady = [
        (text, stars)
        for kind in ("beep", "quick")
        for stars, texts in [SAID[kind]]
        for text in texts
    ]
    planted = [(text, 2) for text in leaks * 5]
    content = [("Great product.", 4)] * len(planted)
    added = [
        review(f"{batch}-{at}", text, stars, extra={"batch": batch}, category=category)
        for batch, category, said in (
            ("old", "kettles", steady * 3 + content),
            ("new", "kettles", steady * 3 + planted),
            ("urn", "urns", steady * 3 + content),
        )
        for at, (text, stars) in enumerate(said)
    ]
    put(database, added)
    for sides in (("batch", "old", "new"), ("category", "urns", "kettles")):
        found = ask(database, compare, *sides, kettles, where={"batch": ["old", "new", "urn"]})
        [risen] = (row for row in found.problems if row.change == "real" and row.difference > 0)
        assert risen.quote in leaks and risen.a_complaints == 0 and risen.b_complaints >= 20
        assert len(risen.review_ids) == risen.b_complaints
        assert all(row.aspect is None for row in found.problems)
        assert any("beep" in row.problem and row.change == "none" for row in found.problems)
