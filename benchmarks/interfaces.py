"""Time every command, route and Python function on 1, 1,000 and 300,000 reviews.

The reviews are five public streams as one category. It prints a Markdown table for each interface.
With --state, it times copies of that state folder instead, and leaves out what reads a file of
reviews. GET routes and Python functions are discovered, so new ones are timed without an edit here.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from urllib.parse import quote, urlencode

import psycopg
from common import (
    COMMAND,
    Client,
    Row,
    Run,
    arguments,
    aspectstream,
    endless_shop,
    measure,
    serving,
    write_rows,
)

import aspectstream as library

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import Kafka, Postgres, Redis

Timings = Iterator[tuple[str, str]]
FEWEST_TO_LEARN_FROM, CALLS = 100, 3
TEXT = "the battery does not last"

# Each is a command's words. A name in braces is one of `Shop.names`, and a repeat is a warm call.
COMMANDS = """
    export reviews | export reviews -o {folder}/o.csv | export reviews -o {folder}/o.parquet
    export mentions | export aspects | export aspects --by quarter | export weekly | export alerts
    export opinions | export profiles | drivers | alerts list | problems | problems | strengths
    search {text} | compare --by stars {a} {b} | summary {product} | summary
    compare --by stars {a} {b} --problems | compare --by stars {a} {b} --problems
    report -o {folder}/o.html | report -o {folder}/o.xlsx | highlights {product} | highlights --all
    recommend {user} | recommend {user} | recommend --all | backup {folder}/backup
    alerts ack {alert} | feedback {corrections} | erase {user}
    lexicon list | lexicon show {category} | lexicon diff {category}
    lexicon rename {category} {aspect} x | lexicon merge {category} {other_aspect} x
    lexicon add-term {category} x box | lexicon remove-term {category} box
    lexicon add-aspect {category} stamina --example {text} | lexicon rollback {category}
    lexicon publish {lexicon}
"""
# The arguments of the functions that take more than a state. Those that change it come last.
ARGUMENTS = {
    "tag": "map(json.loads, open({file!r})), {lexicon!r}",
    "build_lexicon": "map(json.loads, open({file!r}))",
    "search": "{text!r}, state",
    "compare": "'stars', {a!r}, {b!r}, state",
    "report": "{folder!r} + '/o.html', state",
    "run": "{file!r}, state={empty!r}",
    "acknowledge": "{alert!r}, state",
    "feedback": "map(json.loads, open({corrections!r})), state",
    "add_aspect": "{category!r}, 'stamina', state, examples=[{text!r}]",
}


@dataclass(frozen=True)
class Shop:
    """A state to time, with the ids and files that calls on it need."""

    folder: Path
    state: Path
    rows: list[Row]
    """These are up to 1,000 of its reviews."""
    names: dict[str, str]
    """These are the ids and paths that calls need. A call that needs a missing one is left out."""

    @classmethod
    def of(cls, folder: Path, state: Path, **names: str) -> "Shop":
        """Find the ids to ask about, in a state's largest category."""
        category = library.categories(state)[0]
        wanted = {"category": category.category, "language": category.language}
        reviews = islice((each for each in library.reviews(state, **wanted) if each.text), 1000)
        rows = [
            {name: getattr(each, name) for name in ("review_id", "product_id", "user_id", "text")}
            | {"category": each.category, "rating": each.rating}
            for each in reviews
        ]
        span = {"start": 0, "end": 2, "polarity": "negative"}
        corrections = ({"review_id": row["review_id"], **span} for row in rows[:100])
        shown = ["lexicon", "show", category.category, "--language", category.language]
        lexicon = aspectstream(*shown, "--state", state).output
        (folder / "lexicon.json").write_bytes(lexicon)
        aspects = [each["id"] for each in json.loads(lexicon)["aspects"]]
        names |= {"aspect": aspects[1], "other_aspect": aspects[2], "text": TEXT, **wanted}
        names |= {"folder": str(folder), "lexicon": str(folder / "lexicon.json")}
        names["corrections"] = str(write_rows(folder / "corrections.jsonl", corrections))
        names["product"] = library.products(state, **wanted)[0].product_id
        names["review"] = rows[0]["review_id"]
        if users := [row["user_id"] for row in rows if row["user_id"]]:
            names["user"] = users[0]
        if category.reviews >= FEWEST_TO_LEARN_FROM:
            names |= {"a": "1-3", "b": "4-5"}
        if alerts := library.alerts(state):
            names["alert"] = alerts[-1].id
        return cls(folder, state, rows, names)

    @contextmanager
    def copy(self) -> Iterator[Path]:
        """Provide a fresh copy of the state, so that each interface starts with nothing cached."""
        with tempfile.TemporaryDirectory(dir=self.folder) as top:
            yield shutil.copytree(self.state, Path(top, "state"))


@contextmanager
def unless_missing(call: str) -> Iterator[None]:
    """Leave out a call that needs something which this shop lacks, such as an alert, and say so."""
    try:
        yield
    except KeyError as name:
        print(f"Left out: {call}, which needs {name}.", file=sys.stderr)


def shown(run: Run) -> str:
    return f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB"


def importing(file: Path, size: int, lexicon: Path, state: Path) -> Timings:
    """Time the commands that read a file of reviews. They leave it stored in `state`."""
    yield "`tag`", shown(aspectstream("tag", file, "--lexicon", lexicon))
    if size >= FEWEST_TO_LEARN_FROM:
        yield "`lexicon build`", shown(aspectstream("lexicon", "build", file))
    yield "`run`, from nothing", shown(aspectstream("run", file, "--state", state))
    shutil.rmtree(state)
    aspectstream("lexicon", "publish", lexicon, "--state", state)
    yield "`run`, with a lexicon", shown(aspectstream("run", file, "--state", state))
    yield "`run`, again", shown(aspectstream("run", file, "--state", state))


def commands(shop: Shop) -> Timings:
    lines = [each.strip() for each in COMMANDS.strip().replace("\n", "|").split("|")]
    lines += ["retrain"] * (len(shop.rows) >= FEWEST_TO_LEARN_FROM)
    with shop.copy() as state:
        for before, line in pairwise(["", *lines]):
            with unless_missing(line):
                words = [word.format(**shop.names) for word in line.split()]
                if "{category}" in line:
                    words += ["--language", shop.names["language"]]
                name = f"`{line.replace('{folder}/', '')}`{', again' * (line == before)}"
                yield name, shown(aspectstream(*words, "--state", state))


def python(shop: Shop) -> Timings:
    queries = [name for name in library.__all__ if name.islower() and name not in ARGUMENTS]
    empty = shop.folder / "empty"
    aspectstream("lexicon", "publish", shop.names["lexicon"], "--state", empty)
    with shop.copy() as state:
        for name in [*queries, *ARGUMENTS]:
            if name == "build_lexicon" and len(shop.rows) < FEWEST_TO_LEARN_FROM:
                continue
            with unless_missing(name):
                call = f"{name}({ARGUMENTS.get(name, 'state')})".format(
                    empty=str(empty), **shop.names
                )
                call = f"sum(1 for _ in {call})" if name == "reviews" else call
                program = f"import json; from aspectstream import {name}; state = {str(state)!r}"
                yield f"`{name}`", shown(measure([sys.executable, "-c", f"{program}; {call}"]))


def routes(shop: Shop) -> Timings:
    ids = {name: quote(value, safe="") for name, value in shop.names.items()}
    ids |= {f"{name}_id": value for name, value in ids.items()}
    required = shop.names | {"by": "stars"}

    def fresh(count: int) -> bytes:
        rows = (shop.rows[at % len(shop.rows)] for at in range(count))
        new = (row | {"review_id": f"{time.time_ns()}-{at}"} for at, row in enumerate(rows))
        return "\n".join(map(json.dumps, new)).encode()

    rename = {"edit": "rename", "aspect": shop.names["aspect"], "name": "x"}
    lexicon, previewed = "categories/{category}/lexicon", ("/preview", "")
    changes = [
        *(("POST", route, size) for route in ("tag", "reviews") for size in (1, 1000)),
        *(("POST", route, 1000) for route in ("imports/preview", "imports")),
        ("POST", "feedback", Path(shop.names["corrections"]).read_bytes().splitlines()[0]),
        ("POST", "alerts/{alert_id}/ack", b""),
        ("DELETE", "reviews/{review_id}", b""),
        ("DELETE", "users/{user_id}", b""),
        *(("POST", f"{lexicon}/edits{end}", json.dumps(rename).encode()) for end in previewed),
        *(("POST", f"{lexicon}/rollback{end}", b"") for end in previewed),
        ("PUT", lexicon, Path(shop.names["lexicon"]).read_bytes()),
    ]
    with shop.copy() as state:
        aspectstream("recommend", "anyone", "--state", state)  # Or the agent would be fitting.
        with serving(state) as address:
            client = Client(address)
            for path, methods in client.call("/openapi.json")[1]["paths"].items():
                if "get" in methods and path != "/v1/events":
                    asked = methods["get"].get("parameters", ())
                    needed = [at["name"] for at in asked if at["required"] and at["in"] == "query"]
                    with unless_missing(path):
                        query = urlencode({name: required[name] for name in needed})
                        url = f"{path.format(**ids)}?{query}"
                        first, *later = (client.call(url)[0] for _ in range(1 + CALLS))
                        yield f"`GET {path}`", f"{median(later):,.0f} ms (first {first:,.0f})"
            for method, route, body in changes:
                size, body = (f", {body:,}", fresh(body)) if isinstance(body, int) else ("", body)
                with unless_missing(route):
                    taken, _ = client.call(route.format(**ids), body, method)
                    yield f"`{method} /v1/{route}`{size}", f"{taken:,.0f} ms"


def cluster(shop: Shop) -> Timings:
    if "file" not in shop.names:
        return
    folder, counted = shop.folder, "SELECT count(*) FROM stored_reviews"
    reviews = Path(shop.names["file"]).read_bytes().count(b"\n")
    with (
        Kafka(folder / "kafka") as kafka,
        Redis(folder / "redis") as redis,
        Postgres(folder / "postgres") as postgres,
        psycopg.connect(postgres.url, autocommit=True) as db,
    ):
        servers = ["--kafka", kafka.address, "--redis", redis.url, "--database", postgres.url]
        aspectstream("lexicon", "publish", shop.names["lexicon"], *servers)
        yield "`send`", shown(aspectstream("send", shop.names["file"], *servers))
        started = time.perf_counter()
        with subprocess.Popen([COMMAND, "worker", *servers], stderr=subprocess.DEVNULL) as worker:
            while db.execute(counted).fetchone()[0] < reviews:
                assert worker.poll() is None, "The worker has stopped."
                time.sleep(0.1 + reviews / 500_000)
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
    parser.add_argument("--state", type=Path, nargs="+", default=[], help="in place of --sizes")
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    given = parser.parse_args()
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    columns = {
        f"{at:,}" if isinstance(at, int) else at.name: at for at in given.state or given.sizes
    }

    def record(interface: str, column: str, timings: Timings) -> None:
        for what, taken in timings:
            tables[interface][what][column] = taken
            print(f"{column}: {what} {taken}", file=sys.stderr)

    with tempfile.TemporaryDirectory() as top:
        lexicon = Path(top, "lexicon.json")
        if not given.state:
            sample = write_rows(Path(top, "sample.jsonl"), islice(endless_shop(given.data), 5000))
            aspectstream("lexicon", "build", sample, "-o", lexicon)
        for column, source in columns.items():
            with tempfile.TemporaryDirectory() as name:
                folder, state = Path(name), Path(name, "state")
                if given.state:
                    shop = Shop.of(folder, shutil.copytree(source, state))
                else:
                    file = write_rows(
                        folder / "shop.jsonl", islice(endless_shop(given.data), source)
                    )
                    record("commands", column, importing(file, source, lexicon, state))
                    shop = Shop.of(folder, state, file=str(file))
                for interface in filter(given.only.__contains__, INTERFACES):
                    record(interface, column, INTERFACES[interface](shop))
    for interface, table in tables.items():
        print(f"\n| {interface.title()} |", *(f"{column} |" for column in columns))
        print("|---|" + "--:|" * len(columns))
        for what, cells in table.items():
            print(f"| {what} |", *(f"{cells.get(column, '')} |" for column in columns))


if __name__ == "__main__":
    main()
