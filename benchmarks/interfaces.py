"""Time every command, route and Python function on 1, 1,000 and 300,000 reviews.

The reviews are five public streams as one category. It prints a Markdown table for each interface.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from urllib.parse import quote

import psycopg
from client import Client, serving
from common import COMMAND, Row, Run, arguments, aspectstream, endless_shop, measure, write_rows

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import Kafka, Postgres, Redis

Timings = Iterator[tuple[str, str]]
FEWEST_TO_LEARN_FROM, CALLS = 100, 5


@dataclass(frozen=True)
class Shop:
    folder: Path
    rows: list[Row]
    file: Path
    lexicon: Path

    @property
    def product(self) -> str:
        """The most reviewed."""
        return Counter(row["product_id"] for row in self.rows).most_common(1)[0][0]

    def filled(self, name: str) -> Path:
        """A copy of the state that `run` leaves, which is made on first use."""
        if not (original := self.folder / "filled").exists():
            aspectstream("lexicon", "publish", self.lexicon, "--state", original)
            aspectstream("run", self.file, "--state", original)
        return shutil.copytree(original, self.folder / name)

    def corrections(self) -> list[Row]:
        rows = (row for row in self.rows if " the " in row.get("text", "") or len(self.rows) == 1)
        span = {"start": 0, "end": 2, "polarity": "negative"}
        return [{"review_id": row["review_id"], **span} for row in islice(rows, 100)]


def shown(run: Run) -> str:
    return f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB"


def commands(shop: Shop) -> Timings:
    folder, user = shop.folder, shop.rows[0]["user_id"]
    state = folder / "filled"

    def timed(*words: str | Path | int) -> str:
        return shown(aspectstream(*words, "--state", state))

    yield "`tag`", shown(aspectstream("tag", shop.file, "--lexicon", shop.lexicon))
    if len(shop.rows) >= FEWEST_TO_LEARN_FROM:
        yield "`lexicon build`", shown(aspectstream("lexicon", "build", shop.file))
    yield "`run`, from nothing", shown(aspectstream("run", shop.file, "--state", folder / "new"))
    shutil.rmtree(folder / "new")
    aspectstream("lexicon", "publish", shop.lexicon, "--state", state)
    yield "`run`, with a lexicon", timed("run", shop.file)
    yield "`run`, again", timed("run", shop.file)
    for ending in ("jsonl", "csv", "parquet"):
        yield (
            f"`export reviews`, .{ending}",
            timed("export", "reviews", "-o", folder / f"o.{ending}"),
        )
    for kind in ("aspects", "weekly", "alerts", "opinions", "profiles"):
        yield f"`export {kind}`", timed("export", kind)
    yield "`drivers`", timed("drivers")
    yield "`highlights PRODUCT`", timed("highlights", shop.product)
    yield "`highlights --all`", timed("highlights", "--all")
    yield "`recommend USER`, with the fit", timed("recommend", user)
    yield "`recommend USER`", timed("recommend", user)
    users = islice(dict.fromkeys(row["user_id"] for row in shop.rows if "user_id" in row), 1000)
    yield "`recommend`, up to 1,000 users", timed("recommend", *users)
    yield "`backup`", timed("backup", folder / "backup")
    state = folder / "backup"
    yield "`feedback`, up to 100", timed("feedback", write_rows(folder / "f", shop.corrections()))
    yield "`erase`", timed("erase", user)
    for words in ("list", "show shop", "diff shop"):
        yield f"`lexicon {words.split()[0]}`", timed("lexicon", *words.split())
    first, second = (each["id"] for each in json.loads(shop.lexicon.read_bytes())["aspects"][1:3])
    edits = [f"rename shop {first} x", f"merge shop {second} x", "add-term shop x box"]
    edits += ["remove-term shop box", "rollback shop", f"publish {shop.lexicon}"]
    for words in edits:
        yield f"`lexicon {words.split()[0]}`", timed("lexicon", *words.split())
    if len(shop.rows) >= FEWEST_TO_LEARN_FROM:
        yield "`retrain`", timed("retrain")
    shutil.rmtree(state)


def python(shop: Shop) -> Timings:
    state, empty = shop.filled("python"), shop.folder / "python-run"
    aspectstream("lexicon", "publish", shop.lexicon, "--state", empty)
    rows = f"map(json.loads, open({str(shop.file)!r}))"
    calls = {
        "tag": f"tag({rows}, {str(shop.lexicon)!r})",
        "build_lexicon": f"build_lexicon({rows})",
        "run": f"run({str(shop.file)!r}, state={str(empty)!r})",
        "reviews": f"sum(1 for _ in reviews({str(state)!r}))",
        "aspects": f"aspects({str(state)!r})",
    }
    for name, call in calls.items():
        if name != "build_lexicon" or len(shop.rows) >= FEWEST_TO_LEARN_FROM:
            program = f"import json; from aspectstream import {name}; {call}"
            yield f"`{name}`", shown(measure([sys.executable, "-c", program]))
    for folder in (state, empty):
        shutil.rmtree(folder)


def routes(shop: Shop) -> Timings:
    first, state = shop.rows[0], shop.filled("served")
    names = {"{product}": shop.product, "{user}": first["user_id"], "{review}": first["review_id"]}
    aspectstream("recommend", first["user_id"], "--state", state)
    lexicon = shop.lexicon.read_bytes()
    aspect = json.loads(lexicon)["aspects"][1]["id"]
    shared = ["aspects", "trends", "drivers", f"reviews?aspect={aspect}"]
    reads = [f"products/{{product}}/{each}" for each in (*shared, "highlights", "pros-and-cons")]
    shared += ["products", "search?text=a", "lexicon", "lexicon/versions", "lexicon/diff"]
    reads += [f"categories/shop/{each}" for each in shared]
    reads += ["users/{user}/profile", "users/{user}/recommendations", "reviews/{review}", "reviews"]
    reads += ["categories", "alerts", "activity", "access", "/metrics", "/healthz", "/readyz"]

    def fresh(count: int) -> list[Row]:
        rows = (shop.rows[at % len(shop.rows)] for at in range(count))
        return [row | {"review_id": f"{time.time_ns()}-{at}"} for at, row in enumerate(rows)]

    def lines(rows: list[Row]) -> bytes:
        return "\n".join(map(json.dumps, rows)).encode()

    with serving(state) as address:
        client = Client(address)

        def timed(method: str, route: str, body: Callable[[], bytes], calls: int = CALLS) -> str:
            for mark, name in names.items():
                route = route.replace(mark, quote(name, safe=""))
            taken = median(client.call(route, body(), method)[0] for _ in range(calls))
            return f"{taken:,.0f} ms"

        for route in reads:
            yield f"`GET {route.partition('?')[0]}`", timed("GET", route, bytes)
        for route in ("tag", "reviews"):
            yield f"`POST {route}`, one", timed("POST", route, lambda: lines(fresh(1)))
            yield f"`POST {route}`, 1,000", timed("POST", route, lambda: lines(fresh(1000)))
        yield "`POST imports`, 1,000", timed("POST", "imports", lambda: lines(fresh(1000)))
        correction = lines(shop.corrections()[:1])
        yield "`POST feedback`", timed("POST", "feedback", lambda: correction, 1)
        for route in ("reviews/{review}", "users/{user}"):
            yield f"`DELETE {route}`", timed("DELETE", route, bytes, 1)
        rename = lines([{"edit": "rename", "aspect": aspect, "name": "x"}])
        route = "categories/shop/lexicon"
        yield f"`POST {route}/edits`", timed("POST", f"{route}/edits", lambda: rename, 1)
        yield f"`POST {route}/rollback`", timed("POST", f"{route}/rollback", bytes, 1)
        yield f"`PUT {route}`", timed("PUT", route, lambda: lexicon, 1)
    shutil.rmtree(state)


def cluster(shop: Shop) -> Timings:
    folder, counted = shop.folder, "SELECT sum(reviews) FROM review_totals WHERE grain = 'corpus'"
    with (
        Kafka(folder / "kafka") as kafka,
        Redis(folder / "redis") as redis,
        Postgres(folder / "postgres") as postgres,
        psycopg.connect(postgres.url, autocommit=True) as db,
    ):
        servers = ["--kafka", kafka.address, "--redis", redis.url, "--database", postgres.url]
        aspectstream("lexicon", "publish", shop.lexicon, *servers)
        yield "`send`", shown(aspectstream("send", shop.file, *servers))
        started = time.perf_counter()
        with subprocess.Popen([COMMAND, "worker", *servers], stderr=subprocess.DEVNULL) as worker:
            while (db.execute(counted).fetchone()[0] or 0) < len(shop.rows):
                assert worker.poll() is None, "The worker has stopped."
                time.sleep(0.1)
            yield "`worker`, until all are counted", f"{time.perf_counter() - started:.1f} s"
            worker.terminate()
        yield "`export aspects`", shown(aspectstream("export", "aspects", *servers))
        yield "`dead list`", shown(aspectstream("dead", "list", *servers))
        yield "`rebuild`", shown(aspectstream("rebuild", *servers))
        yield "`backup`", shown(aspectstream("backup", folder / "copy", *servers))
        db.execute("CREATE DATABASE other")
        other = postgres.url.rpartition("/")[0] + "/other"
        words = ["migrate", "--state", folder / "copy", "--database", other]
        yield "`migrate`", shown(aspectstream(*words))


INTERFACES = {each.__name__: each for each in (commands, routes, python, cluster)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 300_000])
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    given = parser.parse_args()
    tables: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    with tempfile.TemporaryDirectory() as top:
        lexicon = Path(top, "lexicon.json")
        sample = write_rows(Path(top, "sample.jsonl"), islice(endless_shop(given.data), 5000))
        aspectstream("lexicon", "build", sample, "-o", lexicon)
        for size in sorted(given.sizes, reverse=True):
            with tempfile.TemporaryDirectory() as name:
                rows = list(islice(endless_shop(given.data), size))
                shop = Shop(Path(name), rows, write_rows(Path(name, "shop.jsonl"), rows), lexicon)
                for interface in filter(given.only.__contains__, INTERFACES):
                    for what, taken in INTERFACES[interface](shop):
                        tables[interface][what][size] = taken
                        print(f"{size:,}: {what} {taken}", file=sys.stderr)
    for interface, table in tables.items():
        print(f"\n| {interface.title()} |", *(f"{size:,} |" for size in given.sizes))
        print("|---|" + "--:|" * len(given.sizes))
        for what, cells in table.items():
            print(f"| {what} |", *(f"{cells.get(size, '')} |" for size in given.sizes))


if __name__ == "__main__":
    main()
