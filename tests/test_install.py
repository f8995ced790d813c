"""What an installation promises: its Pythons, its advice, its downloads and no telemetry."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from aspectstream.models.discovery import encoder
from aspectstream.models.discovery.options import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from aspectstream.models.papers import parser

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text("utf-8")
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


@pytest.mark.parametrize(("name", "broken"), [("tokenizers", "1.0.1"), ("py-rattler", "0.22.0")])
def test_versions_known_to_break_us_are_ruled_out(name, broken):
    [declared] = (each for each in map(Requirement, PROJECT["dependencies"]) if each.name == name)
    assert broken not in declared.specifier


def test_ci_resolves_wheels_for_every_declared_python():
    declared = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{n}" for n in range(30))
    assert f"pythons=({' '.join(declared)})" in (ROOT / ".ci" / "check-wheels").read_text("utf-8")


def make_venv(folder, pythons):
    """Have `make` create .venv where the only Pythons are stand-ins with the given versions."""
    if not (make := shutil.which("make")):
        pytest.skip("make is not installed")
    for name, version in pythons.items():
        (folder / name).write_text(
            f'#!/bin/sh\n[ "$1" = -m ] && echo "made by {name}" && exit\n'
            f'exec "{sys.executable}" -c "import sys; sys.version_info = {version}; $2"\n'
        )
        (folder / name).chmod(0o755)
    words = [make, "--file", ROOT / "Makefile", ".venv/bin/pip"]
    return subprocess.run(
        words, cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True
    )


def test_make_passes_over_a_python_that_is_too_new(tmp_path):
    done = make_venv(tmp_path, {"python3": (3, 14, 0), "python3.12": (3, 12, 1)})
    assert "made by python3.12" in done.stdout, done.stderr


@pytest.mark.parametrize("version", [(3, 10, 9), (3, 14, 0)])
def test_make_says_how_to_get_a_supported_python(tmp_path, version):
    done = make_venv(tmp_path, {"python3": version})
    assert done.returncode != 0
    assert "uv python install" in done.stderr
    assert "made by" not in done.stdout


def test_nothing_advises_installing_us_by_name():
    """The name is not ours on any package index."""
    patterns = ("*.md", "docs/**/*.md", "models/**/*.py", "processors/**/*.py", "streams/**/*.py")
    advice = re.compile(r"""(?:pipx?|tool) install ['"]?aspectstream|aspectstream\[\w+\]['"]""")
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    assert ROOT / "README.md" in files and advice.search("pip install aspectstream")
    assert [file for file in files if advice.search(file.read_text("utf-8"))] == []


# Prints a switch as the library is about to load, and stops there, so nothing can be sent.
WATCH = """
import os, sys
module, library, switch = sys.argv[1:]

def stop_at_the_library(event, arguments):
    if event == "import" and arguments[0] == library:
        print(os.environ.get(switch), flush=True)
        os._exit(0)

sys.addaudithook(stop_at_the_library)
__import__(module)
"""


@pytest.mark.parametrize(
    ("module", "library", "switch"),
    [
        ("tagger.network", "onnxruntime", "ORT_DISABLE_TELEMETRY"),
        ("discovery.encoder", "onnxruntime", "ORT_DISABLE_TELEMETRY"),
        ("discovery.encoder", "huggingface_hub", "HF_HUB_DISABLE_TELEMETRY"),
    ],
)
def test_telemetry_is_off_before_a_library_loads(module, library, switch):
    variables = {name: value for name, value in os.environ.items() if name != switch}
    words = [sys.executable, "-c", WATCH, f"aspectstream.models.{module}", library, switch]
    assert subprocess.check_output(words, env=variables, text=True).strip() == "1"


def test_telemetry_is_off_for_any_program_in_the_image():
    last_stage = DOCKERFILE.rpartition("\nFROM ")[2]
    assert [switch for switch in SWITCHES if f"{switch}=1" not in last_stage] == []


@pytest.fixture
def downloads(monkeypatch):
    """With an empty cache, notes each encoder's name and revision instead of downloading it."""
    asked = set()

    def download(name, file, revision="main"):
        asked.add((name, revision))
        return file

    monkeypatch.setattr(encoder, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(encoder, "hf_hub_download", download)
    return asked


def test_encoders_are_downloaded_at_the_documented_commits(downloads):
    encoder.fetch_encoders()
    page = (ROOT / "docs" / "reference" / "install.md").read_text("utf-8")
    assert len(downloads) == 2
    for name, revision in downloads:
        assert re.fullmatch("[0-9a-f]{40}", revision)
        assert f"`{name}` at commit `{revision[:7]}`" in page


def test_the_image_holds_the_models_for_every_language(downloads, monkeypatch):
    parsers = []
    monkeypatch.setattr(parser, "fetch_pipeline", parsers.append)
    for step in re.findall(r'python -c "(.*?)"', DOCKERFILE):
        exec(step, {})
    assert {name for name, _ in downloads} == {DEFAULT_ENCODER, MULTILINGUAL_ENCODER}
    assert sorted(parsers) == ["en", "ko", "zh"]


def test_redirected_output_is_utf_8_in_any_locale(installed_command, tmp_path):
    (tmp_path / "one.csv").write_text("text\nThe zip is terrible 😀\n", "utf-8")
    assert "terrible 😀" in installed_command("run", "one.csv", PYTHONIOENCODING="cp1252").stdout


def test_a_terminal_shows_what_it_can():
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    program = (
        "from aspectstream.streams.process import *; configure_process(); print('\\xe9\\u597d')"
    )
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stdout:  # noqa: PTH123
        subprocess.run([sys.executable, "-c", program], stdout=stdout, env=variables, check=True)
        assert shown.read(2) == "é?".encode("cp1252")
