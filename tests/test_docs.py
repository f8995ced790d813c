"""The docs' examples give the output shown, their links work, and the reference is current."""

import json
import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir
from dataclasses import fields
from datetime import UTC, datetime
from math import isclose
from pathlib import Path

import click
import pytest
from ingesting import lexicon_of, publish, put, text_saying
from web.web_server import ok, served

import aspectstream
from aspectstream.processors.events import Review
from aspectstream.processors.filters import Filter
from aspectstream.streams.cli import app

ROOT = Path(__file__).parent.parent
DOCS, REFERENCE = ROOT / "docs", ROOT / "docs" / "reference"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
GENERATOR = runpy.run_path(str(DOCS / "generate.py"))
COMMANDS = dict(GENERATOR["all_commands"]())
DEMO = "streams/demo/reviews.jsonl"
# The models' arithmetic differs a little between processors, and so may a count or a quote.
LEAST_OF_A_LINE, LEAST_OF_ALL, NUMBERS_WITHIN = 0.5, 0.8, 0.1
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?=%?$)")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def steps(page):
    """Yield each command in a page's examples, with the output that is shown for it, if any."""
    for block in blocks(page, "(?:sh|console)"):
        if block.startswith("$ "):
            yield from (step.split("\n", 1) for step in re.split(r"(?m)^\$ ", block)[1:])
        else:
            yield from ((line, "") for line in re.split(r"(?<!\\)\n(?=\S)", block))


def are_alike(word, other):
    if all(numbers := [NUMBER.match(word), NUMBER.match(other)]):
        return isclose(*(float(each[0]) for each in numbers), rel_tol=NUMBERS_WITHIN)
    return word == other


def is_shown_by(shown, printed):
    """Say whether each line that is shown was printed, in that order. `…` marks a cut."""
    words, excerpts = printed.split(), list(filter(None, map(str.split, re.split("[…\n]", shown))))
    matched = 0
    for excerpt in excerpts:
        counts = [sum(map(are_alike, excerpt, words[start:])) for start in range(len(words))]
        if (most := max(counts, default=0)) < LEAST_OF_A_LINE * len(excerpt):
            return False
        matched, words = matched + most, words[counts.index(most) + 1 :]
    return matched >= LEAST_OF_ALL * sum(map(len, excerpts))


@pytest.fixture(scope="module")
def loaded_clone(tmp_path_factory, demo_reviews, downloaded_encoder):
    """A folder that has the demo's reviews where a clone does, and has them stored."""
    folder = tmp_path_factory.mktemp("clone")
    (folder / DEMO).parent.mkdir(parents=True)
    shutil.copy(demo_reviews, folder / DEMO)
    with chdir(folder):
        app(["run", DEMO], standalone_mode=False)
    return folder


@pytest.fixture
def clone(loaded_clone, tmp_path, monkeypatch):
    shutil.copytree(loaded_clone, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_wrong_output_is_noticed():
    printed = "Problem Reviews Share\nruns large 18 20.0%\ntoo short 16 17.8%\n"
    assert is_shown_by("Problem Reviews Share\n…\ntoo short 16 17.8%", printed)
    assert is_shown_by("runs large 17 19.0%", printed)
    assert not is_shown_by("runs small 18 20.0%", printed)
    assert not is_shown_by("runs large 81 20.0%", printed)
    assert not is_shown_by("too short 16 17.8%\n…\nProblem Reviews Share", printed)


@pytest.mark.parametrize(
    "page",
    [
        ROOT / "README.md",
        *(
            DOCS / f"{name}.md"
            for name in ("tutorial", "problems", "reports", "alerts", "curating", "importing")
        ),
    ],
    ids=lambda page: page.name,
)
def test_commands_print_what_is_shown(page, clone, capsys, caplog, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    caplog.set_level("INFO")
    ran = 0
    for line, shown in steps(page):
        program, *words = shlex.split(line, comments=True)
        if program == "cat":
            Path(words[0]).write_text(shown, "utf-8")
        elif program == "aspectstream":
            caplog.clear()
            assert not app(words, standalone_mode=False), line
            printed = click.unstyle("\n".join([*capsys.readouterr(), *caplog.messages]))
            assert is_shown_by(shown, printed), f"{line}\n{printed}"
            assert printed.strip() or "-o" in words, line
            ran += 1
    assert ran


def test_the_notebook_examples_run(clone, capsys):
    for example in blocks(DOCS / "notebooks.md", "python"):
        exec(example, {})
    assert "battery" in capsys.readouterr().out


def test_the_requests_shown_are_answered(clone):
    lines = [
        line
        for page in (DOCS / "deploying.md", REFERENCE / "queries.md")
        for line, _ in steps(page)
    ]
    requests = [
        shlex.split(line.replace("localhost:8000", ""))[1:]
        for line in lines
        if line.startswith("curl")
    ]
    with served("serve", cwd=clone) as server, server.client() as client:
        posted, product, filtered = (
            ok(client.post(path, content=options[1]) if options else client.get(path))
            for path, *options in requests
        )
    assert posted["accepted"] == 1
    assert "battery" in [each["aspect"] for each in product["aspects"]]
    assert any(each["negative"] for each in filtered["aspects"])


def test_the_tagged_review_has_the_fields_shown():
    sent, shown = map(json.loads, blocks(REFERENCE / "fields.md", "json"))
    [tagged] = aspectstream.tag([sent])
    assert set(shown) <= set(tagged.__struct_fields__)
    assert tuple(shown["mentions"][0]) == tagged.mentions[0].__struct_fields__


def test_the_views_have_the_columns_shown_and_the_example_query_runs(any_database):
    page = REFERENCE / "database.md"
    text = page.read_text("utf-8")
    shared = re.findall(r"`(\w+)`", text.partition("Each begins")[2].partition(".")[0])
    views = re.findall(r"(?m)^\| `(\w+)` \|.*\| (.*) \|$", text)
    assert len(views) == 3
    publish(any_database, lexicon_of("headphones", {"a1": ["battery"]}))
    about = {"product_id": "p", "rating": 2, "created_at": datetime(2026, 8, 2, tzinfo=UTC)}
    put(
        any_database,
        [Review(review_id="r", category="headphones", text=text_saying("-battery"), **about)],
    )
    with any_database.read() as db:
        for view, own in views:
            columns = db.exec_driver_sql(f"SELECT * FROM {view}").keys()
            assert list(columns) == shared + re.findall(r"\w+", own)
        assert db.exec_driver_sql(blocks(page, "sql")[0]).all() == [("p", "battery", 1, 2)]


def test_the_generated_reference_is_current():
    pages = GENERATOR["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "Run `python docs/generate.py`."


def test_the_reference_has_the_whole_filter():
    reference = (REFERENCE / "queries.md").read_text("utf-8")
    assert [each.name for each in fields(Filter) if f"`--{each.name} " not in reference] == []


def test_the_manual_is_short():
    manual = [ROOT / "README.md", *set(DOCS.glob("*.md")) - {DOCS / "measurements.md"}]
    assert sum(len(page.read_text("utf-8").split()) for page in manual) < 8000


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8").lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            if not linked.exists() or (anchor and anchor not in anchors(linked)):
                broken.append(f"{page.relative_to(ROOT)}: {target}#{anchor}")
    assert broken == []


def test_paths_in_the_docs_exist():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    folders = "benchmarks|deploy|docs|models|processors|streams|tests"
    paths = set(re.findall(rf"[` ]((?:{folders})/[\w./-]*\w)", text))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_commands_in_the_docs_exist_and_take_their_flags():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    examples = [line for page in PAGES for line, _ in steps(page)]
    lines = [*examples, *re.findall(r"`(aspectstream [^`]*)`", text)]
    shown = [line[13:] for line in lines if line.startswith("aspectstream ")]
    assert shown
    for line in set(shown) - {"alerts"}:  # `alerts` alone stands for `alerts list`.
        [name] = (name for name in COMMANDS if f"{line.strip()} ".startswith(f"{name} "))
        flags = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert set(re.findall(r"(?<= )--?[a-z][\w-]*", line)) <= {*flags, "--help"}, line
