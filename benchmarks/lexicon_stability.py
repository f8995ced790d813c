"""Count the mentions that keep their aspect id when a lexicon is retrained on later reviews.

It also times a build on 20,000 reviews, on one core. Both use the installed command.
"""

import tempfile
from pathlib import Path

from common import Row, arguments, aspectstream, read_rows, write_rows

STREAMS = ["womens-clothing", "hotels", "tablets"]
SLICE = 6000


def aspect_ids(reviews: Path, lexicon: Path) -> dict[tuple[int, str, int], str | None]:
    tagged = aspectstream("tag", reviews, "--lexicon", lexicon).rows()
    return {
        (number, mention["field"], mention["start"]): mention["aspect_id"]
        for number, review in enumerate(tagged)
        for mention in review["mentions"]
    }


def kept_share(reviews: list[Row], folder: Path) -> float:
    """Return the share of assigned mentions that keep their id. The two slices overlap by half."""
    reviews = sorted(reviews, key=lambda review: review.get("created_at", ""))
    earlier = write_rows(folder / "earlier.jsonl", reviews[:SLICE])
    later = write_rows(folder / "later.jsonl", reviews[SLICE // 2 :][:SLICE])
    first, second = folder / "first.json", folder / "second.json"
    aspectstream("lexicon", "build", earlier, "-o", first)
    aspectstream("lexicon", "build", later, "-o", second, "--previous", first)
    before, after = aspect_ids(later, first), aspect_ids(later, second)
    kept = [after.get(mention) == aspect for mention, aspect in before.items() if aspect]
    return sum(kept) / len(kept)


def main() -> None:
    streams = arguments(__doc__).parse_args().data / "streams"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        clothes = list(read_rows(streams / "womens-clothing.jsonl.gz"))[:20_000]
        reviews = write_rows(folder / "reviews.jsonl", clothes)
        run = aspectstream("lexicon", "build", reviews, "-o", folder / "timed.json", cores=1)
        print(f"20,000 reviews: {run.cpu_seconds:.1f} CPU s, {run.megabytes:.0f} MB", flush=True)
        for name in STREAMS:
            share = kept_share(list(read_rows(streams / f"{name}.jsonl.gz")), folder)
            print(f"{name}: {share:.1%} of mentions keep their id", flush=True)


if __name__ == "__main__":
    main()
