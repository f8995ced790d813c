# The first of these that runs and is supported. A version manager's shim may exist and not run.
PYTHONS := python3 python3.13 python3.12 python3.11
IS_SUPPORTED := -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null
PYTHON ?= $(shell for name in $(PYTHONS); do $$name $(IS_SUPPORTED) && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install demo test test-cluster cluster lint benchmarks constraints

demo: install
	$(BIN)/aspectstream demo $(ARGS)

install: .venv/.installed

# The workers fill two cores, so a numerical library's spare threads would only spin.
test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not cluster" --numprocesses 2 $(ARGS)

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
	set -e; for name in verdicts accuracy tag_speed peers main_job scale sampler worker http_api bertopic_time; \
		do echo "== $$name"; $(BIN)/python benchmarks/$$name.py $(ARGS); done

constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(or $(PYTHON),false) $(IS_SUPPORTED) || { \
		echo "Python 3.11, 3.12 or 3.13 is needed. Get one, as with: uv python install 3.13"; \
		echo "If it is not on your path, name it: make PYTHON=/path/to/python3.13"; exit 1; } >&2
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
