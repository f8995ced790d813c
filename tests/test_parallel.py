"""A command that tags in child processes gives what one core gives, and leaves none behind."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from ingesting import ask, publish, put, stored

import aspectstream
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.tagger.card import BUNDLED
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.admit import Revision, Submission
from aspectstream.processors.queries.alerts import all_alerts
from aspectstream.processors.queries.aspects import all_aspects
from aspectstream.processors.queries.profiles import all_profiles
from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.processors.queries.trends import all_weekly
from aspectstream.streams.runtime.pipeline import Pipeline
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings

LEXICON = Lexicon(category="headphones", aspects=[Aspect(name="battery"), Aspect(name="sound")])
forks = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="commands fork only on Linux, with two cores or more",
)


@pytest.fixture
def many(tmp_path, demo_reviews):
    """Several batches, with values that might not survive the trip between processes."""
    odd = {"category": "headphones", "order": 10**30, "note": {"a": [1.5, "\u2028\n😀"]}}
    rows = [json.loads(line) | odd for line in demo_reviews.read_text("utf-8").splitlines()]
    ids = ("review_id", "user_id")  # Alerts would discount one person's repeats.
    rows = [row | {name: f"{lap}{row[name]}" for name in ids} for lap in range(5) for row in rows]
    rows += [{"text": "电池很好"}, {"text": "Good zip", "spans": [{"start": 5, "end": 8}]}]
    rows[-2:] = [row | odd | {"review_id": f"x{at}"} for at, row in enumerate(rows[-2:])]
    (tmp_path / "many.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "lexicon.json").write_bytes(LEXICON.to_json())
    return rows


@forks
def test_tag_gives_the_lines_that_one_core_gives(many, tmp_path):
    program = Path(sys.executable).with_name("aspectstream")
    words = ["tag", "--lexicon", tmp_path / "lexicon.json"]
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    alone = subprocess.check_output([*one_core, program, *words, tmp_path / "many.jsonl"])
    assert alone.count(b"\n") == len(many)
    assert subprocess.check_output([program, *words, tmp_path / "many.jsonl"]) == alone
    with (tmp_path / "many.jsonl").open("rb") as redirected:
        assert subprocess.check_output([program, *words], stdin=redirected) == alone


@forks
def test_run_stores_on_either_engine_what_the_library_stores(
    installed_command, many, database, new_settings
):
    state = database.path.parent
    with connect(settings := new_settings(), create=True) as other:
        for each in (database, other):
            publish(each, LEXICON)
        place = ("--database", settings.database) if settings.database else ()
        installed_command("run", "many.jsonl", "--state", settings.state, *place)
        aspectstream.run(state.parent / "many.jsonl", state=state)
        for query in (all_aspects, all_weekly, all_alerts, all_profiles, all_reviews):
            assert ask(other, query) == ask(database, query) != []


@forks
def test_a_run_that_has_just_learnt_its_lexicon_stores_every_review(
    command, installed_command, many, downloaded_encoder
):
    assert f"{len(many):,} new" in installed_command("run", "many.jsonl").stderr
    assert command("export", "reviews").stdout.count('"lexicon":"headphones/en@1"') == len(many) - 1


def children_of(process):
    listing = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return list(map(int, listing.read_text().split()))


def state_of(pid):
    """S is sleeping, and Z has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def wait_until_all_are(state, pids):
    deadline, streak = time.monotonic() + 60, 0
    while streak < 10:
        assert time.monotonic() < deadline
        streak = streak + 1 if all(state_of(pid) == state for pid in pids) else 0
        time.sleep(0.02)


@pytest.fixture
def tagging_stalled(many, tmp_path):
    """Nobody reads its output yet, so it stays at its first batch, with more still to tag."""
    (tmp_path / "more.jsonl").write_bytes((tmp_path / "many.jsonl").read_bytes() * 15)
    words = [Path(sys.executable).with_name("aspectstream"), "tag", tmp_path / "more.jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, preexec_fn=heed_interrupts, **pipes) as process:
        process.stdout.readline()
        wait_until_all_are("S", children_of(process))
        yield process
        process.kill()


@forks
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_command(tagging_stalled, how):
    children = children_of(tagging_stalled)
    assert len(children) >= 2
    tagging_stalled.send_signal(how)
    _, errors = tagging_stalled.communicate(timeout=60)
    assert tagging_stalled.returncode in (-signal.SIGKILL, 130) and b"Traceback" not in errors
    wait_until_all_are("Z", children)


@forks
def test_a_killed_process_fails_the_command_in_one_line(tagging_stalled):
    os.kill(children_of(tagging_stalled)[0], signal.SIGKILL)
    _, errors = tagging_stalled.communicate(timeout=60)
    assert tagging_stalled.returncode == 2
    [line] = (each for each in errors.splitlines() if b"Columns left unused" not in each)
    assert b"has been killed" in line


@forks
def test_a_childs_error_is_the_commands(installed_command, many, tmp_path):
    model = shutil.copytree(BUNDLED / "en", tmp_path / "model")
    (model / "network.onnx").write_bytes(b"cut short")
    errors = installed_command("tag", "many.jsonl", "--model", model, status=2).stderr
    [line] = (each for each in errors.splitlines() if "Columns left unused" not in each)
    assert "damaged" in line


def test_history_that_another_writer_overtakes_counts_once(any_database):
    reviews = [Review(review_id=str(at), category="bags", text="Good zip.") for at in range(4)]
    rows = [Submission(each, Revision(1, at), from_file=True) for at, each in enumerate(reviews)]

    def batches():
        yield rows[:2]
        put(any_database, rows[:1])
        yield rows[2:]

    ingested = Pipeline(any_database, Settings()).ingest_history(batches())
    statuses = [each.status for part in ingested for each in part.admissions]
    assert statuses == ["unchanged", "new", "new", "new"] and len(stored(any_database)) == 4
