"""What a release stored opens, whole, in this one. Never regenerate these files: add a folder."""

import gzip
import json
from pathlib import Path

import pytest

import aspectstream

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    (tmp_path / ".aspectstream").mkdir()
    stored = gzip.decompress((request.param / "state.sqlite.gz").read_bytes())
    (tmp_path / ".aspectstream" / "state.sqlite").write_bytes(stored)
    return request.param


def test_the_state_gives_the_exports_that_it_gave(release, command):
    for kind, rows in json.loads(
        gzip.decompress((release / "exports.json.gz").read_bytes())
    ).items():
        exported = command("export", kind).rows
        pairs = zip(exported, rows, strict=True)
        assert rows and [{name: new[name] for name in old} for new, old in pairs] == rows


def test_the_state_keeps_its_markers_corrections_and_versions(release, command, tmp_path):
    again = [{"review_id": "deleted", "text": "Back."}, {"user_id": "erased", "text": "Back."}]
    (tmp_path / "again.jsonl").write_text("\n".join(map(json.dumps, again)))
    before = list(aspectstream.reviews(tmp_path / ".aspectstream"))
    command("run", "again.jsonl", "--category", "headphones")
    command("lexicon", "rollback", "headphones", 1)
    after = list(aspectstream.reviews(tmp_path / ".aspectstream"))
    assert [each.review_id for each in after] == [each.review_id for each in before]
    assert sum(each.corrections for each in after) == sum(each.corrections for each in before) > 0
    assert all(each.sentiment and each.lexicon == "headphones/en@3" for each in after)


def test_the_lexicon_still_tags(release):
    [review] = aspectstream.tag(["The batteries are awful."], release / "lexicon.json")
    assert [each.aspect for each in review.mentions] == ["stamina"]
