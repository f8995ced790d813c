"""Run the examples in docstrings. Walking by import name keeps numba's cache sound."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import pytest

import aspectstream


def modules_with_examples():
    yield "aspectstream"
    root = Path(aspectstream.__file__).parent
    for folder in pkgutil.iter_modules([root]):
        for path in sorted((root / folder.name).rglob("*.py")):
            if ">>> " in path.read_text("utf-8"):
                parts = path.relative_to(root).with_suffix("").parts
                yield ".".join(("aspectstream", *parts)).removesuffix(".__init__")


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_examples(name):
    if ".training." in name:
        pytest.importorskip("torch", reason="the train extra is not installed")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed
