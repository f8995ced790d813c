"""Run the `aspectstream` command, in this process or as the installed program."""

import contextlib
import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from aspectstream.streams import cli
from aspectstream.streams.process import log_to_stderr

PROGRAM = Path(sys.executable).with_name("aspectstream")


class Finished(subprocess.CompletedProcess):
    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


def run_installed(folder, *words, stdin="", status=0, **variables):
    done = subprocess.run(
        [PROGRAM, *map(str, words)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=folder,
        env=os.environ | variables,
    )
    return _checked(Finished(words, done.returncode, done.stdout, done.stderr), status)


def run_here(folder, *words, stdin="", status=0, **variables):
    """Call the program's `main`, which spares the second or two that its imports take.

    It tags in threads, as the Python functions do, and leaves this process's settings alone.
    """
    logger = logging.getLogger("aspectstream")
    level = logger.level
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.chdir(folder),
        CliRunner().isolation(stdin, variables) as (stdout, stderr, _),
    ):
        patch.setattr(sys, "argv", [PROGRAM.name, *map(str, words)])
        patch.setattr(logging.root, "handlers", [])
        patch.setattr(cli, "configure_process", log_to_stderr)
        patch.setattr(cli.gc, "freeze", lambda: None)
        with pytest.raises(SystemExit) as ended:
            cli.main()
        logger.setLevel(level)
        sys.stdout.flush()
        sys.stderr.flush()
        said = stdout.getvalue().decode(), stderr.getvalue().decode()
    return _checked(Finished(words, ended.value.code or 0, *said), status)


def _checked(done, status):
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done
