PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The editable install links each source file, so it is redone when the list of files changes.
SOURCES := $(shell find simulator agents scenarios -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
INSTALLED := $(VENV)/.installed-$(SOURCES)
INSTALL := $(BIN)/python -m pip install --quiet --config-settings editable_mode=strict --constraint constraints.txt

.PHONY: run test lint docs benchmark install

run: $(INSTALLED)
	$(BIN)/recloop run

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p recloop
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m recloop.scenarios.schema.reference > docs/scenario.md

benchmark: install
	$(BIN)/python -m pip install --quiet fairsearchcore scikit-surprise
	$(BIN)/python benchmarks/suite.py $(ARGS)

install: $(INSTALLED) $(VENV)/.development

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	rm -f $(VENV)/.installed-*
	touch $@

$(VENV)/.development: pyproject.toml | $(INSTALLED)
	$(INSTALL) --editable '.[dev]'
	touch $@
