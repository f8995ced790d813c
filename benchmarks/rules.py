"""Measure how far deliberate and stray corrections of aspects spread, on tablet reviews."""

import random
import shutil
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

from common import arguments, read_rows, write_rows

import aspectstream
from aspectstream.models.lexicon.forms import normal_form

Mentions = dict[tuple[str, str, int, int], tuple[str, str | None]]
SPAN = ("review_id", "field", "start", "end")
SHUFFLES = 3


def mentions_in(state: Path) -> Mentions:
    return {
        (review.review_id, each.field, each.start, each.end): (normal_form(each.term), each.aspect)
        for review in aspectstream.reviews(state)
        for each in review.mentions
    }


def trial(state: Path, before: Mentions, term: str | None, sent: int, said: dict[str, Any]) -> None:
    """Correct some mentions of a term, or of any, and count the others that then change."""
    like = [at for at, (own, aspect) in before.items() if aspect and term in (None, own)]
    changed = []
    for seed in range(SHUFFLES):
        chosen = random.Random(seed).sample(like, min(sent, len(like)))
        copy = Path(shutil.copytree(state, tempfile.mkdtemp(dir=state.parent), dirs_exist_ok=True))
        aspectstream.feedback([dict(zip(SPAN, at, strict=True)) | said for at in chosen], copy)
        after = mentions_in(copy)
        changed.append(sum(after.get(at) != before[at] for at in before.keys() - set(chosen)))
    print(f"| {term or 'any'} | {said} | {sent} | {len(like) - sent:,} | {changed} |")


def main() -> None:
    rows = read_rows(arguments(__doc__).parse_args().data / "streams" / "tablets.jsonl.gz")
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "state")
        quarter = write_rows(Path(folder, "reviews.jsonl"), islice(rows, 3, None, 4))
        aspectstream.run(quarter, state=state)
        before = mentions_in(state)
        print("| Term | Correction | Sent | Like mentions left | Changed, in each shuffle |")
        for term in ("cable", "remote"):
            for sent in (1, 3, 5):
                trial(state, before, term, sent, {"aspect": None})
        for said in ({"aspect": None}, {"is_opinion": False}):
            for sent in (1, 30):
                trial(state, before, None, sent, said)


if __name__ == "__main__":
    main()
