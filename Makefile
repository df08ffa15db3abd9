PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

INSTALLED := $(VENV)/.installed
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# mypy and import-linter read files, so they get the three source folders laid out as one package.
PACKAGE := build/package

.PHONY: run test lint docs benchmark install

run: $(INSTALLED)
	$(BIN)/recloop run

test: install
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(PACKAGE) && mkdir -p $(PACKAGE)
	cp -Rp simulator $(PACKAGE)/recloop && cp -Rp agents scenarios $(PACKAGE)/recloop
	MYPYPATH=$(PACKAGE) $(BIN)/mypy -p recloop
	PYTHONPATH=$(PACKAGE) $(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m recloop.scenarios.config.describe > docs/scenario.md

benchmark: install
	$(BIN)/python -m pip install --quiet fairsearchcore scikit-surprise
	$(BIN)/python benchmarks/suite.py $(ARGS)

install: $(INSTALLED) $(VENV)/.development

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.development: pyproject.toml | $(INSTALLED)
	$(INSTALL) --editable '.[dev]'
	touch $@
