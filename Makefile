PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install demo test test-cluster cluster lint benchmarks constraints

demo: install
	$(BIN)/aspectstream demo $(ARGS)

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/pytest -m "not cluster" $(ARGS)

test-cluster: .venv/.installed-dev
	@$(BIN)/pytest -m cluster $(ARGS)

cluster: install
	PYTHONPATH=deploy $(BIN)/python -m loopback $(ARGS)

lint: .venv/.installed-dev
	$(INSTALL) '.[train,encoders]'  # mypy reads their types.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: install
	$(INSTALL) '.[benchmarks,train]'
	set -e; for name in accuracy tag_speed peers main_job sampler worker http_api bertopic_time; \
		do echo "== $$name"; $(BIN)/python benchmarks/$$name.py $(ARGS); done

constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; the first time takes a minute or two." >&2
	@$(INSTALL) .
	@$(BIN)/python -m compileall -q __init__.py models processors streams
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; the first time takes a minute or two." >&2
	@$(INSTALL) '.[dev]'
	@$(BIN)/python -m compileall -q __init__.py models processors streams
	@touch $@
