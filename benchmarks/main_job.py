"""Time `tag` and `run` on one core and on two, and `run` as its input grows."""

import shutil
import tempfile
from itertools import islice
from pathlib import Path

from common import Run, arguments, aspectstream, endless_shop, read_rows, write_rows

STREAMS = ["tablets", "household", "womens-clothing", "hotels"]


def learnt(stream: Path, folder: Path) -> Path:
    aspectstream("lexicon", "build", stream, "-o", lexicon := folder / "lexicon.json")
    return lexicon


def run_with(lexicon: Path, stream: Path, cores: int | None = None) -> tuple[Run, int]:
    """Time `run` into an empty state with this lexicon, and also return the bytes stored."""
    state = lexicon.with_name("state")
    aspectstream("lexicon", "publish", lexicon, "--state", state)
    run = aspectstream("run", stream, "--state", state, cores=cores)
    stored = (state / "state.sqlite").stat().st_size
    shutil.rmtree(state)
    return run, stored


def report_stream(stream: Path, folder: Path, repeats: int) -> None:
    lexicon, rows = learnt(stream, folder), list(read_rows(stream))
    tag, run = {1: [], 2: []}, {1: [], 2: []}
    for cores in (1, 2) * repeats:
        tag[cores].append(aspectstream("tag", stream, "--lexicon", lexicon, cores=cores).seconds)
        run[cores].append(run_with(lexicon, stream, cores)[0].seconds)
    tag_1, tag_2, run_1, run_2 = (min(times) for times in (*tag.values(), *run.values()))
    dated = sum("created_at" in row for row in rows) / len(rows)
    print(
        f"| {stream.name.partition('.')[0]} | {len(rows):,} | {dated:.0%} "
        f"| {tag_1:.1f} s | {tag_2:.1f} s | {tag_1 / tag_2:.2f} "
        f"| {run_1:.1f} s, {tag_1 / run_1:.0%} | {run_2:.1f} s, {tag_2 / run_2:.0%} |",
        flush=True,
    )


def report_growth(data: Path, sizes: list[int], folder: Path) -> None:
    files = [write_rows(folder / f"{n}.jsonl", islice(endless_shop(data), n)) for n in sizes]
    lexicon = learnt(files[0], folder)
    for size, file in zip(sizes, files, strict=True):
        (run, stored), alone = run_with(lexicon, file), run_with(lexicon, file, cores=1)[0]
        print(
            f"run on {size:,}: {run.seconds:.1f} s ({run.cpu_seconds:.1f} s of CPU), "
            f"{run.megabytes:.0f} MB, {stored / size / 1000:.1f} kB stored a review; "
            f"on one core {alone.seconds:.1f} s"
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--streams", nargs="*", default=STREAMS)
    parser.add_argument("--sizes", type=int, nargs="*", default=[30_000, 300_000])
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many counts")
    given = parser.parse_args()
    print(f"--help: {min(aspectstream('--help').seconds for _ in range(5)):.2f} s\n")
    print("| Stream | Reviews | Dated | `tag`, one core | Two | Gain | `run`, one core | Two |")
    print("|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        for name in given.streams:
            report_stream(given.data / "streams" / f"{name}.jsonl.gz", Path(folder), given.repeats)
        if given.sizes:
            report_growth(given.data, given.sizes, Path(folder))


if __name__ == "__main__":
    main()
