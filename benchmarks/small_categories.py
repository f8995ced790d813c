"""Measure aspect names and coverage when each of mixed-shop's products is a small category."""

import tempfile
from collections import Counter
from pathlib import Path
from time import process_time

from common import arguments, read_rows, write_rows

import aspectstream
from aspectstream.processors.retraining import borrowing


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--reviews", type=int, default=20, help="How many in each category.")
    given = parser.parse_args()
    seen: Counter[str] = Counter()
    rows = []
    for row in read_rows(given.data / "streams" / "mixed-shop.jsonl.gz"):
        seen[row["product_id"]] += 1
        if seen[row["product_id"]] <= given.reviews:
            rows.append(row | {"category": row["product_id"]})
    print("| Lexicons | Categories with one | Names | In one category only | Coverage | CPU |")
    for name, enough in (("borrowed", borrowing.ENOUGH), ("their own", 0)):
        borrowing.ENOUGH = enough
        with tempfile.TemporaryDirectory() as folder:
            state, start = Path(folder, "state"), process_time()
            aspectstream.run(write_rows(Path(folder, "reviews.jsonl"), rows), state=state)
            seconds = process_time() - start
            pairs = {(row.category, row.aspect) for row in aspectstream.aspects(state)}
            said = [m for r in aspectstream.reviews(state) for m in r.mentions if not m.implicit]
        names = Counter(aspect for _, aspect in pairs)
        print(
            f"| {name} | {len(dict(pairs))} of {len(seen)} | {len(names)} "
            f"| {list(names.values()).count(1)} "
            f"| {sum(bool(each.aspect) for each in said) / len(said):.0%} | {seconds:.0f} s |"
        )


if __name__ == "__main__":
    main()
