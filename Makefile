# Each target sets up what it needs in .venv, at the versions in requirements.lock.

NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$name && break; done)
VENV = $(or $(PYTHON),$(error Duologue needs Python 3.11 or later; name one with PYTHON=...)) -m venv
BIN := .venv/bin
ALL := '.[dev,llm,ray,speech,trainers]'
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test lint lock

demo: .venv/installed
	$(BIN)/duologue demo

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Moves every pin but torch's to the newest release that pyproject.toml allows.
lock:
	$(VENV) --clear build/lock
	build/lock/bin/pip install --quiet $(ALL) "$$(grep '^torch==' requirements.lock)"
	echo '# Written by `make lock`. pip takes it as constraints.' > build/lock/pins
	build/lock/bin/pip freeze --exclude duologue | sed 's/+.*//' >> build/lock/pins
	mv build/lock/pins requirements.lock
	rm -r build/lock

$(BIN)/pip:
	$(VENV) .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing packages. The first time, this takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) $(ALL)
	@touch $@ .venv/installed
