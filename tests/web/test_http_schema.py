"""Schemathesis sends what the description allows, and much that it does not."""

import subprocess

import pytest
from web_server import COMMAND, PRODUCT, TOKEN

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
REAL_IDS = f"""
[parameters]
"path.product_id" = "{PRODUCT}"
"path.category" = "headphones"
"""


@pytest.mark.parametrize(("engine", "seed", "examples"), [("sqlite", 1, 4), ("postgresql", 0, 8)])
def test_no_request_makes_a_server_error_or_an_undescribed_reply(
    engine, seed, examples, serve_demo, request, tmp_path
):
    """The engines get different requests, and PostgreSQL gets more, since it refuses more."""
    postgres = request.getfixturevalue("postgres_server") if engine == "postgresql" else None
    (tmp_path / "schemathesis.toml").write_text(REAL_IDS)
    with serve_demo(postgres) as server:
        words = [COMMAND.with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        words += ["--header", f"Authorization: Bearer {TOKEN}", "--exclude-path", "/v1/events"]
        words += ["--checks", CHECKS, "--phases", "fuzzing", "--max-examples", str(examples)]
        words += ["--seed", str(seed), "--suppress-health-check", "all", "--request-timeout", "90"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
