# `make run` and `make test` install what they need into .venv, at the locked versions.

VENV ?= .venv
BIN := $(VENV)/bin
# Python 3.11 comes first: it is the newest for which PyBullet has a wheel. Later ones compile it.
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
PYTHON ?= $(shell for python in python3.11 python3 python3.12 python3.13 python; do \
	$$python $(IS_RECENT) && echo $$python && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint versions.lock

.PHONY: run install test lint benchmark rl lock

run: install
	@$(BIN)/platepatrol run $(ARGS)

install: $(VENV)/.base

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python scripts/benchmark.py $(ARGS)

rl: $(VENV)/.rl

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file versions.lock $(ARGS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Plate Patrol needs Python 3.11 or newer. Install it, then run make again."; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { echo "Could not make $(VENV). On Debian or Ubuntu, install python3-venv."; exit 1; }

$(VENV)/.base: pyproject.toml versions.lock | $(BIN)/pip
	@echo "Installing into $(VENV), once. After Python 3.11 this compiles PyBullet, for about 10 minutes."
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.base
	@echo "Installing the test tools, Dask and TensorFlow into $(VENV), once."
	@$(INSTALL) --editable '.[dev,train,cluster]'
	@touch $@

$(VENV)/.rl: $(VENV)/.base
	@echo "Installing Stable-Baselines3 and PyTorch into $(VENV), once."
	@$(INSTALL) --editable '.[rl]'
	@touch $@
