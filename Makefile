# `make run` and `make test` install what they need into .venv, at the locked versions.

VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)/oldest
PYTEST := -m pytest --numprocesses 2 --dist loadfile
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint versions.lock

.PHONY: run install test test-oldest lint docs benchmark rl lock

run: install
	@$(BIN)/platepatrol run $(ARGS)

install: $(VENV)/.base

test: $(VENV)/.dev
	$(BIN)/python $(PYTEST) $(ARGS)

# The same tests, on the oldest version of each library that pyproject.toml allows.
test-oldest: $(VENV)/.oldest
	$(OLDEST)/bin/python $(PYTEST) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, in site/.
docs: $(VENV)/.docs
	$(BIN)/python scripts/build_docs.py

benchmark: install
	$(BIN)/python scripts/benchmark.py $(ARGS)

rl: $(VENV)/.rl

lock: $(VENV)/.dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file versions.lock $(ARGS)

$(BIN)/pip:
	@sh scripts/make_venv.sh "$(VENV)" "$(PYTHON)"

$(VENV)/.base: pyproject.toml versions.lock | $(BIN)/pip
	@echo "Installing into $(VENV), once."
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.base
	@echo "Installing the test tools, Dask and TensorFlow into $(VENV), once."
	@$(INSTALL) --editable '.[dev,train,cluster]'
	@touch $@

$(VENV)/.oldest: $(VENV)/.dev
	@echo "Installing the oldest versions into $(OLDEST), once. This compiles PyBullet."
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	@$(BIN)/uv pip compile pyproject.toml --extra train --extra cluster --python $(OLDEST) \
		--resolution lowest-direct --quiet --output-file $(OLDEST)/versions.lock
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(OLDEST) \
		--constraint $(OLDEST)/versions.lock --editable '.[dev,train,cluster]'
	@touch $@

$(VENV)/.docs: $(VENV)/.base
	@echo "Installing the site's tools into $(VENV), once."
	@$(INSTALL) --editable '.[docs]'
	@touch $@

$(VENV)/.rl: $(VENV)/.base
	@echo "Installing Stable-Baselines3 and PyTorch into $(VENV), once."
	@$(INSTALL) --editable '.[rl]'
	@touch $@
