"""Time one large category on either database: its import, filtered queries and lexicon edits."""

import json
import sys
import tempfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median

import psycopg
from common import (
    Client,
    arguments,
    aspectstream,
    endless_shop,
    server_cpu_seconds,
    serving,
    write_rows,
)

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import Postgres

FILTERS = (
    "",
    "stars=1-2",
    "since=2017-01-01&until=2017-04-01",
    "where=region=CA",
    "matching=battery+life",
    "matching=the",
    "stars=1-5",
)
"""The last two keep most reviews, which is the worst case."""
CALLS = 3


class Shop:
    def __init__(self, folder: Path, postgres: Postgres | None) -> None:
        self.state, self.postgres = folder / "state", postgres
        self.database = ["--database", postgres.url] if postgres else []

    def timed(self, *words: str | Path) -> str:
        before = self._server_cpu_seconds()
        run = aspectstream(*words, "--state", self.state, *self.database)
        shown = f"{run.seconds:,.1f} s, {run.cpu_seconds:,.1f} s of CPU, {run.megabytes:,.0f} MB"
        spent = self._server_cpu_seconds() - before
        return shown + f"; PostgreSQL {spent:,.1f} s of CPU" * bool(self.postgres)

    def stored_bytes(self) -> int:
        if not self.postgres:
            return sum(path.stat().st_size for path in self.state.glob("state.sqlite*"))
        with psycopg.connect(self.postgres.url) as db:
            return db.execute("SELECT pg_database_size(current_database())").fetchone()[0]

    def _server_cpu_seconds(self) -> float:
        return server_cpu_seconds(self.postgres.process.pid) if self.postgres else 0


def queries(shop: Shop, aspect: str) -> None:
    routes = ["aspects?", "trends?", "products?", f"products?best_at={aspect}&", "drivers?"]
    routes += [f"reviews?aspect={aspect}&polarity=negative&"]
    print(
        "\n| Filter | Reviews |", *(f"{route.partition('=')[0].rstrip('?')} |" for route in routes)
    )
    with serving(shop.state, *shop.database) as address:
        client = Client(address)
        for wanted in FILTERS:
            paths = [f"categories/shop/{route}{wanted}" for route in routes]
            reviews = client.call(paths[0])[1]["reviews"]
            taken = (median(client.call(path)[0] for _ in range(CALLS)) for path in paths)
            print(f"| `{wanted}` | {reviews:,} |", *(f"{ms:,.0f} |" for ms in taken), flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--reviews", type=int, default=300_000)
    parser.add_argument("--postgresql", action="store_true", help="start one, with its defaults")
    parser.add_argument("--edits", type=int, default=5, help="how many of the edits to time")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shop = Shop(folder, stack.enter_context(Postgres(folder)) if given.postgresql else None)
        lexicon = folder / "lexicon.json"
        sample = write_rows(folder / "sample.jsonl", islice(endless_shop(given.data), 5000))
        aspectstream("lexicon", "build", sample, "-o", lexicon)
        shop.timed("lexicon", "publish", lexicon)
        file = write_rows(folder / "shop.jsonl", islice(endless_shop(given.data), given.reviews))
        print("run:", shop.timed("run", file))
        print(f"stored: {shop.stored_bytes() / given.reviews:,.0f} bytes a review", flush=True)
        first, second = json.loads(lexicon.read_bytes())["aspects"][1:3]
        queries(shop, first["id"])
        edits = [f"rename shop {first['id']} x", f"merge shop {second['id']} x", "rollback shop"]
        edits += ["add-term shop x box", "remove-term shop box"]
        print()
        for words in edits[: given.edits]:
            print(f"{words.split()[0]}:", shop.timed("lexicon", *words.split()), flush=True)


if __name__ == "__main__":
    main()
