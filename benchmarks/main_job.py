"""Time `run`: from nothing, beside `tag` once a lexicon is in place, and as the input grows."""

import tempfile
from itertools import islice
from pathlib import Path

from common import Run, arguments, aspectstream, endless_shop, write_rows


def first_run(stream: Path, folder: Path) -> Path:
    """Returns the lexicon that was learnt."""
    state = folder / "first"
    run = aspectstream("run", stream, "--state", state)
    reviews = aspectstream("export", "reviews", "--state", state).rows()
    named = [m["aspect"] for review in reviews for m in review["mentions"] if not m["implicit"]]
    coverage = sum(map(bool, named)) / len(named)
    print(f"run, from nothing: {len(reviews):,} reviews, {show(run)}")
    print(f"  {len(set(named) - {None})} aspects, holding {coverage:.0%} of explicit mentions")
    print(f"run, again: {show(aspectstream('run', stream, '--state', state))}")
    lexicon = folder / "lexicon.json"
    shown = aspectstream("lexicon", "show", reviews[0]["category"], "--state", state)
    lexicon.write_bytes(shown.output)
    return lexicon


def beside_tag(stream: Path, lexicon: Path, folder: Path) -> None:
    tag = {}
    for cores in (1, 2):
        state = folder / f"cores-{cores}"
        aspectstream("lexicon", "publish", lexicon, "--state", state)
        tag[cores] = aspectstream("tag", stream, "--lexicon", lexicon, cores=cores)
        run = aspectstream("run", stream, "--state", state, cores=cores)
        print(f"{cores} core(s): tag {show(tag[cores])}; run {show(run)}")
        print(f"  run keeps {tag[cores].seconds / run.seconds:.0%} of tag's rate")
    print(f"tag on two cores is {tag[1].seconds / tag[2].seconds:.2f} times as fast as on one")


def growth(data: Path, sizes: list[int], folder: Path) -> None:
    for size in sizes:
        file = write_rows(folder / "many.jsonl", islice(endless_shop(data), size))
        run = aspectstream("run", file, "--state", folder / f"size-{size}")
        stored = (folder / f"size-{size}" / "state.sqlite").stat().st_size
        print(f"run on {size:,}: {show(run)}, {stored / size / 1000:.1f} kB stored a review")


def show(run: Run) -> str:
    return f"{run.seconds:.1f} s ({run.cpu_seconds:.1f} s of CPU), {run.megabytes:.0f} MB"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--stream", default="womens-clothing")
    parser.add_argument("--sizes", type=int, nargs="*", default=[], help="such as 30000 300000")
    options = parser.parse_args()
    stream = options.data / "streams" / f"{options.stream}.jsonl.gz"
    print(f"--help: {min(aspectstream('--help').seconds for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        if options.sizes:
            growth(options.data, options.sizes, Path(name))
        else:
            beside_tag(stream, first_run(stream, Path(name)), Path(name))


if __name__ == "__main__":
    main()
