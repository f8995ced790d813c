"""Count false alerts on real reviews shuffled in time, and how soon planted trouble is caught.

A defect is a sentence added to a quarter of a product's later reviews. A new complaint is one added
to a twentieth of a category's, and a bad new product has a defect, with two stars, in half of its
own. Each stream goes through the installed command once. Its tags are then reshuffled through the
detectors at several thresholds. `--real` lists the alerts of streams as they were written.
"""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count, islice
from pathlib import Path
from statistics import mean, median

from common import Row, arguments, aspectstream, read_rows, write_rows
from msgspec.json import Decoder

from aspectstream.models.insights.detector import Detector, Sensitivity
from aspectstream.processors.alerts.detectors import Vocabulary, telling_words_in
from aspectstream.processors.events import TaggedReview

DEFECTS = {
    "tablets": [
        ["The battery died after two days.", "The battery will not hold a charge."],
        ["The screen cracked within a week.", "The screen flickers badly."],
        ["The charging port broke."],
    ],
    "womens-clothing": [
        ["The zipper broke the first time I wore it.", "The zipper is faulty."],
        ["The fabric is thin and cheap.", "The fabric ripped after one wash."],
        ["The seams came apart.", "The stitching is terrible."],
    ],
    "household": [
        ["The lid broke right away.", "The lid is flimsy and leaks."],
        ["The smell is awful."],
        ["The packaging was damaged."],
    ],
    "restaurants": [
        ["The bathroom was filthy.", "The restrooms were disgusting."],
        ["Our waiter was rude.", "The service was painfully slow."],
        ["The chicken was undercooked."],
    ],
}
NEW_COMPLAINTS = [
    ["The lanyard is flimsy.", "The lanyard snapped on day two.", "Awful lanyard."],
    ["It smells of mildew.", "There was mildew on it.", "It reeks of mildew."],
]
REVIEWS, LATER, LATER_IN_CATEGORY, OF_NEW_PRODUCT = 20_000, 80, 400, 40
THRESHOLDS = (10, 11, 12)
NEVER = float("inf")
decode = Decoder(TaggedReview).decode
Complaints = dict[str, list[str]]
"""One review's complaints map each aspect's id to the words used."""


def run_one_shuffle(
    rows: list[Row], defects: list[list[str]], folder: Path
) -> tuple[list[list[Complaints]], list[list[Complaints]]]:
    """Report on one shuffle. Return each product's complaints, and each defect's."""
    rng, hours = random.Random(0), count()
    start = datetime(2020, 1, 1, tzinfo=UTC)

    def run(name: str, reviews: list[Row]) -> list[Row]:
        for row in reviews:
            row.update(
                category="shop", created_at=(start + timedelta(hours=next(hours))).isoformat()
            )
        aspectstream("run", write_rows(folder / f"{name}.jsonl", reviews), "--state", folder)
        return aspectstream("export", "alerts", "--state", folder).rows()

    rng.shuffle(rows)
    largest = Counter(row["product_id"] for row in rows).most_common(len(defects))
    later = {p: [row for row in rows if row["product_id"] == p][:LATER] for p, _ in largest}
    held_back = {row["review_id"] for row in chain(*later.values())}
    others = (row for row in rows if row["review_id"] not in held_back)
    spare = [list(islice(others, LATER_IN_CATEGORY)) for _ in NEW_COMPLAINTS]
    newcomer, earlier = list(islice(others, OF_NEW_PRODUCT)), list(islice(others, REVIEWS))
    false = run("earlier", earlier)
    print(f"  {len(earlier):,} shuffled reviews: alerts {dict(Counter(a['kind'] for a in false))}")
    products: dict[str | None, list[Complaints]] = defaultdict(list)
    for review in map(
        decode, aspectstream("export", "reviews", "--state", folder).output.splitlines()
    ):
        if review.language == "en":
            products[review.product_id].append(complaints_in(review))

    def plant(
        kind: str, reviews: list[Row], sentences: list[str], share: float, **fields: int
    ) -> None:
        planted = [row for row in reviews if rng.random() < share]
        for row in planted:
            row.update(fields, text=f"{row.get('text', '').rstrip('. ')}. {rng.choice(sentences)}")
        ids = {row["review_id"] for row in planted}
        caught = [a for a in run(min(ids), reviews) if len(ids.intersection(a["review_ids"])) > 2]
        first = caught[0] if caught else {"at": "9", "title": "missed"}
        needed = sum(row["created_at"][:19] <= first["at"][:19] for row in planted)
        print(f"  {kind} {sentences[0]!r}: {len(caught)} alerts, at {needed}: {first['title']}")

    for own, sentences in zip(later.values(), defects, strict=True):
        plant("Defect", own, sentences, 0.25)
    for own, sentences in zip(spare, NEW_COMPLAINTS, strict=True):
        plant("New complaint", own, sentences, 0.05)
    plant(
        "New product", [row | {"product_id": "new"} for row in newcomer], defects[0], 0.5, rating=2
    )

    run("sentences", [{"review_id": text, "text": text} for text in chain(*defects)])
    exported = aspectstream("export", "reviews", "--state", folder).output.splitlines()
    tagged = {review.review_id: review for review in map(decode, exported)}
    return list(products.values()), [[complaints_in(tagged[s]) for s in each] for each in defects]


def complaints_in(review: TaggedReview) -> Complaints:
    events = Vocabulary().events(review.product_id, review.mentions)
    return {
        subject.aspect_id: list(filter(telling_words_in, details))
        for subject, details in events.items()
        if subject.kind == "complaint"
    }


def alarms(reviews: list[Complaints], threshold: float) -> Iterator[tuple[int, str]]:
    detectors: dict[str, Detector] = defaultdict(Detector)
    sensitivity = Sensitivity(threshold)
    for trial, complaints in enumerate(reviews, 1):
        for aspect, words in complaints.items():
            if alarm := detectors[aspect].add(trial, words, sensitivity):
                detectors[aspect].accept(alarm, sensitivity)
                yield trial, aspect


def complaints_needed(
    reviews: list[Complaints], defect: list[Complaints], threshold: float, rng: random.Random
) -> float:
    """Plant a defect, and return how many of its complaints come before the first alarm."""
    aspects = set(chain(*defect))
    drawn = rng.sample(reviews, min(len(reviews), 1000 + LATER))
    stream = [{at: words for at, words in each.items() if at in aspects} for each in drawn]
    start = len(stream) - LATER
    planted = [at for at in range(start, len(stream)) if rng.random() < 0.25]
    for at in planted:
        for aspect, words in rng.choice(defect).items():
            stream[at][aspect] = stream[at].get(aspect, []) + words
    caught = next((trial for trial, _ in alarms(stream, threshold) if trial > start), None)
    return sum(at < caught for at in planted) if caught else NEVER


def trade_off(
    products: list[list[Complaints]], defects: list[list[Complaints]], shuffles: int
) -> None:
    """Print false alarms against the complaints needed to catch a defect, at each threshold."""
    largest = sorted(products, key=len)[-5:]
    print(f"  The five largest products have {len(largest[0])} to {len(largest[-1])} reviews.")
    print(
        "  threshold, false alarms (mean, most); by defect, complaints needed (median, within 10)"
    )
    for threshold in THRESHOLDS:
        rng = random.Random(1)
        false = [
            sum(len(list(alarms(rng.sample(own, len(own)), threshold))) for own in products)
            for _ in range(shuffles)
        ]
        print(f"  {threshold:9}{mean(false):8.2f}{max(false):4}", end="")
        for defect in defects:
            needed = [complaints_needed(own, defect, threshold, rng) for own in largest * 8]
            print(f"{median(needed):10.1f}{mean(each <= 10 for each in needed):6.0%}", end="")
        print(flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--streams", nargs="*", choices=DEFECTS, default=["womens-clothing"])
    parser.add_argument("--real", nargs="+", default=[], metavar="STREAM")
    parser.add_argument("--shuffles", type=int, default=5)
    options = parser.parse_args()
    for name in options.real:
        with tempfile.TemporaryDirectory() as folder:
            aspectstream("run", options.data / "streams" / f"{name}.jsonl.gz", "--state", folder)
            raised = aspectstream("alerts", "--state", folder).rows()
        print(f"{name}: {len(raised)} alerts", *(each["message"] for each in raised), sep="\n  ")
    for name in options.streams:
        print(name)
        rows = read_rows(options.data / "streams" / f"{name}.jsonl.gz")
        with tempfile.TemporaryDirectory() as folder:
            named = [row for row in rows if row.get("product_id")]
            products, defects = run_one_shuffle(named, DEFECTS[name], Path(folder))
        trade_off(products, defects, options.shuffles)


if __name__ == "__main__":
    main()
