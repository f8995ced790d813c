"""The docs' examples run, their links lead somewhere, and they name every command."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path

import pytest
from ingesting import lexicon_of, publish, put, text_saying
from web.web_server import served

import aspectstream
from aspectstream.processors.events import Review
from aspectstream.processors.filters import Filter
from aspectstream.streams.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands(app))


def test_python_examples_run(tmp_path, monkeypatch, demo_reviews, downloaded_encoder, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo_reviews, "reviews.jsonl")
    for example in (block for page in PAGES for block in blocks(page, "python")):
        exec(example, {})
    assert "battery" in capsys.readouterr().out


def script_in(block):
    """In a console block, what follows `$ cat FILE` is that file, and other output is left out."""
    if not block.startswith("$ "):
        return block
    steps = (step.partition("\n") for step in re.split(r"(?m)^\$ ", block)[1:])
    return "\n".join(
        f"cat > {line[4:]} <<'END'\n{shown}END" if line.startswith("cat ") else line
        for line, _, shown in steps
    )


def test_shell_examples_run(tmp_path, demo_reviews, downloaded_encoder):
    """Those that need a cluster, training or a download of their own are only checked, below."""
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")

    def shell(script):
        strict = 'curl() { command curl --fail --noproxy "*" "$@"; }\n'
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        words = ["bash", "-ec", strict + script]
        done = subprocess.run(
            words, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, (script, done.stderr.decode())
        return done.stdout

    sent = json.loads(blocks(ROOT / "docs" / "reference.md", "json")[0])
    for name in ("reviews.jsonl", "later.jsonl"):
        (tmp_path / name).write_bytes(demo_reviews.read_bytes() + json.dumps(sent).encode())
    shell("aspectstream run reviews.jsonl")
    with served("serve", cwd=tmp_path) as server:
        posting = blocks(ROOT / "docs" / "api.md", "sh")[0]
        assert b"battery life" in shell(posting.replace("localhost:8000", server.url))
        filtering = blocks(ROOT / "docs" / "reference.md", "sh")[0]
        assert b"negative" in shell(filtering.replace("localhost:8000", server.url))
    for name in (
        "problems",
        "reports",
        "lexicon",
        "insights",
        "alerts",
        "sentiment",
        "recommendations",
    ):
        examples = blocks(ROOT / "docs" / f"{name}.md", "(?:sh|console)")
        assert shell("\n".join(map(script_in, examples)))


def test_the_tagged_review_has_the_fields_shown():
    sent, shown = map(json.loads, blocks(ROOT / "docs" / "reference.md", "json"))
    [tagged] = aspectstream.tag([sent])
    assert set(shown) <= set(tagged.__struct_fields__)
    assert tuple(shown["mentions"][0]) == tagged.mentions[0].__struct_fields__


def test_the_views_have_the_columns_shown_and_the_example_query_runs(any_database):
    page = ROOT / "docs" / "database.md"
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


def test_the_reference_has_the_whole_filter():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [each.name for each in fields(Filter) if f"`--{each.name} " not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor


def test_commands_in_the_docs_exist_and_take_their_flags():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    shown = re.findall(r"(?:^|`|bin/|\| )aspectstream ([a-z][^`|#\n]*)", text, re.MULTILINE)
    lines = [line for line in shown if not line.startswith(("tells", "train …"))]
    assert lines
    for line in lines:
        [name] = (name for name in COMMANDS if f"{line} ".startswith(f"{name} "))
        flags = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert set(re.findall(r"(?<= )--?[a-z][\w-]*", line)) <= {*flags, "--help"}, line


def test_the_reference_names_every_command():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [n for n in COMMANDS if f"`{n}" not in reference and not n.startswith("train")] == []
