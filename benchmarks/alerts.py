"""False alerts on real reviews shuffled in time, and how soon a planted defect is caught.

A defect is a sentence added to a quarter of a product's later reviews. Each stream goes through
the installed command once. Its tags are then reshuffled through the test at several thresholds.
"""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from pathlib import Path
from statistics import mean, median

from common import Row, arguments, aspectstream, read_rows, write_rows
from msgspec.json import Decoder

from aspectstream.models.insights.watch import Watch
from aspectstream.processors.alerts.detectors import SENSITIVITY, details_of, events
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
REVIEWS, LATER = 20_000, 80
THRESHOLDS = (9, 10, 11, 12, 13)
NEVER = float("inf")
decode = Decoder(TaggedReview).decode
Complaints = dict[str, list[str]]
"""One review's: the words used, by aspect id."""


def through_the_command(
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
    earlier = [row for row in rows if row["review_id"] not in held_back][:REVIEWS]
    false = run("earlier", earlier)
    print(f"  {len(earlier):,} shuffled reviews: alerts {dict(Counter(a['kind'] for a in false))}")
    products: dict[str | None, list[Complaints]] = defaultdict(list)
    for review in map(
        decode, aspectstream("export", "reviews", "--state", folder).output.splitlines()
    ):
        if review.language == "en":
            products[review.product_id].append(complaints_in(review))

    planted = {
        product: [row for row in own if rng.random() < 0.25] for product, own in later.items()
    }
    for product, sentences in zip(later, defects, strict=True):
        for row in planted[product]:
            row["text"] = f"{row.get('text', '').rstrip('. ')}. {rng.choice(sentences)}"
    alerts = [alert for alert in run("later", list(chain(*later.values()))) if alert not in false]
    for (product, own), sentences in zip(planted.items(), defects, strict=True):
        times = [a["at"][:19] for a in alerts if a["product_id"] == product]
        needed = sum(row["created_at"][:19] <= times[0] for row in own) if times else NEVER
        before = len(products[product])
        print(
            f"  {sentences[0]!r} after {before} reviews: {len(times)} alerts, at complaint {needed}"
        )

    sentences = [{"review_id": text, "text": text} for text in chain(*defects)]
    run("sentences", sentences)
    exported = aspectstream("export", "reviews", "--state", folder).output.splitlines()
    tagged = {review.review_id: review for review in map(decode, exported)}
    return list(products.values()), [[complaints_in(tagged[s]) for s in each] for each in defects]


def complaints_in(review: TaggedReview) -> Complaints:
    return {
        subject.aspect_id: list(chain(*map(details_of, mentions)))
        for subject, mentions in events(review.product_id, review.mentions).items()
        if subject.kind == "complaint"
    }


def alarms(reviews: list[Complaints], threshold: float) -> Iterator[tuple[int, str]]:
    watches: dict[str, Watch] = defaultdict(Watch)
    for trial, complaints in enumerate(reviews, 1):
        for aspect, words in complaints.items():
            if alarm := watches[aspect].add(trial, words, threshold):
                watches[aspect].begin(alarm, SENSITIVITY["complaint"].widest_step)
                yield trial, aspect


def complaints_needed(
    reviews: list[Complaints], defect: list[Complaints], threshold: float, rng: random.Random
) -> float:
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
    largest = sorted(products, key=len)[-5:]
    print(f"  The five largest products have {len(largest[0])} to {len(largest[-1])} reviews.")
    print(
        "  threshold, false alerts (mean, most); by defect, complaints needed (median, within 10)"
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
    parser.add_argument("--streams", nargs="+", choices=DEFECTS, default=["womens-clothing"])
    parser.add_argument("--shuffles", type=int, default=10)
    options = parser.parse_args()
    for name in options.streams:
        print(name)
        rows = read_rows(options.data / "streams" / f"{name}.jsonl.gz")
        with tempfile.TemporaryDirectory() as folder:
            named = [row for row in rows if row.get("product_id")]
            products, defects = through_the_command(named, DEFECTS[name], Path(folder))
        trade_off(products, defects, options.shuffles)


if __name__ == "__main__":
    main()
