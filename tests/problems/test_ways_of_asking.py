import msgspec
import pytest
from kettles import ids
from web.web_server import served

import aspectstream
from aspectstream.processors.queries.problems import ProblemRow
from aspectstream.streams.terminal.tables import print_hits, print_problems


def test_the_command_the_route_and_the_function_agree(sqlite_kettles, command, tmp_path):
    state = tmp_path / ".aspectstream"
    problems = msgspec.to_builtins(aspectstream.problems(state, top=2, stars=(1, 2)))
    strengths = msgspec.to_builtins(aspectstream.strengths(state))
    hits = msgspec.to_builtins(aspectstream.search("fire", state, top=2))
    assert len(problems) == 2 and strengths and {hit["review_id"] for hit in hits} == ids("fire")
    assert command("problems", "--top", 2, "--stars", "1-2").rows == problems
    assert command("strengths").rows == strengths
    assert command("search", "fire", "--top", 2).rows == hits
    assert "sentence encoder" in command("search", "x", "--encoder", tmp_path, status=2).stderr
    with served("serve", "--state", state) as server, server.client() as api:
        assert api.get("/v1/problems?top=2&stars=1-2").json() == problems
        assert api.get("/v1/strengths").json() == strengths
        assert api.get("/v1/search?text=fire&top=2").json() == hits
        assert api.get("/v1/search?text=%20").status_code == 422
        assert api.get("/v1/problems?product=tin").status_code == 404
        edit = {"edit": "add-aspect", "name": "fire", "examples": ["It went up in flames."]}
        added = api.post("/v1/categories/kettles/lexicon/edits", json=edit).json()["aspects"][-1]
        assert added["definitions"][0]["weights"]["fire"] > 0
    with pytest.raises(aspectstream.UserError, match="top is 0"):
        aspectstream.problems(state, top=0)


def test_the_tables_show_text_as_text(capsys):
    row = ProblemRow("[red]leaks", "kettles", "en", None, None, 3, 0.25, 1.5, ["[/b] drips"], ["r"])
    print_problems([row], "Problem")
    print_hits([])
    shown = capsys.readouterr().out
    assert all(each in shown for each in ("[red]leaks", "25.0%", "-1.5", "[/b] drips", "None of"))
