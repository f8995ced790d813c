"""The installed command, when the input or the machine is at its worst."""

import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from reading_help import as_lines

REVIEWS = 3000


@pytest.fixture
def french(tmp_path):
    """No lexicon is learnt for a language that has no model, which keeps these runs short."""
    review = {"rating": 4, "language": "fr", "text": "Le couvercle ferme bien. " * 20}
    (tmp_path / "avis.jsonl").write_text(as_lines([review] * REVIEWS))
    return "avis.jsonl"


def with_little_room(folder, *words):
    return subprocess.run(
        [Path(sys.executable).with_name("aspectstream"), *words],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )


def test_a_full_disk_ends_in_one_line_and_a_second_run_finishes(command, french, tmp_path):
    stopped = with_little_room(tmp_path, "run", french)
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (2, False)
    assert "disk" in stopped.stderr.splitlines()[-1]

    command("run", french)
    assert len(command("export", "reviews").rows) == REVIEWS

    stopped = with_little_room(tmp_path, "export", "reviews", "-o", "out.csv")
    assert (stopped.returncode, stopped.stderr) == (2, "aspectstream: out.csv: File too large.\n")
    assert {path.name for path in tmp_path.iterdir()} == {french, ".aspectstream"}


def test_two_runs_on_one_folder_count_each_review_once(command, installed_command, french):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: installed_command("run", french), range(2)))
    again = command("run", french)
    assert f"{REVIEWS:,} already stored" in again.stderr
    assert f"{REVIEWS:,} reviews" in again.stdout
    assert all(not row["mentions"] for row in command("export", "reviews").rows)


def test_odd_texts_are_stored_and_bad_rows_are_shown_and_kept(command, tmp_path):
    texts = ["😀" * 5000, "x" * 100_000, "\ud83d\x00 The lid is awful."]
    bad = json.dumps({"text": "The cord is short", "rating": 11})
    (tmp_path / "odd.jsonl").write_text(as_lines({"text": text} for text in texts) + bad)
    assert "odd.jsonl, line 4: rating 11" in command("run", "odd.jsonl").stderr

    stored = {row["text"]: row["mentions"] for row in command("export", "reviews").rows}
    assert stored.keys() == {*texts[:2], "\ufffd\ufffd The lid is awful."}
    assert [each["start"] for each in stored["\ufffd\ufffd The lid is awful."]] == [7]
    (kept,) = (tmp_path / ".aspectstream" / "rejected").glob("*.jsonl")
    assert kept.read_text() == bad + "\n"
