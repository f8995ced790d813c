"""Use an installed aspectstream in the ways that another version of a dependency could break.

Run it with that installation's Python, in an empty folder: `python use_install.py REVIEWS`.
"""

import pkgutil
import socket
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import httpx

import aspectstream

COMMAND = Path(sys.executable).with_name("aspectstream")


def learn_a_lexicon(reviews: str) -> None:
    summary = subprocess.check_output([COMMAND, "run", reviews], encoding="utf-8")
    assert "\nbattery " in summary, summary


def serve() -> None:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    server = subprocess.Popen([COMMAND, "serve", "--port", str(port)], stdin=subprocess.DEVNULL)
    patient = httpx.HTTPTransport(retries=8)  # Each waits twice as long: a minute in all.
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient) as client:
            for path in ("/healthz", "/openapi.json", "/metrics", "/"):
                client.get(path, timeout=30).raise_for_status()
    finally:
        server.terminate()
        server.wait()


def import_every_module() -> None:
    """The worker's too. Training needs an extra, and Alembic's `env` runs only under Alembic."""
    for module in pkgutil.walk_packages(aspectstream.__path__, "aspectstream."):
        if ".models.training." not in module.name and not module.name.endswith(".env"):
            import_module(module.name)


def fetch_a_parser_and_parse() -> None:
    from aspectstream.models.papers.parser import fetch_pipeline, parse

    [words] = parse(["The battery died."], str(fetch_pipeline(cache=Path("cache"))))
    assert [word.form for word in words if word.is_noun] == ["battery"], words


def detect_a_language() -> None:
    from aspectstream.models.text.detection import detect_language

    assert (detect_language("Muy bueno"), detect_language("Ok", "Swedish")) == ("es", "sv")


if __name__ == "__main__":
    assert not any(map(find_spec, ["models", "processors", "streams", "torch"]))
    learn_a_lexicon(sys.argv[1])
    serve()
    import_every_module()
    fetch_a_parser_and_parse()
    detect_a_language()
