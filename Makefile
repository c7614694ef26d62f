PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: reproduce-table2 install test lint docs bench train

reproduce-table2: $(VENV)/.with-opencv
	$(BIN)/bgbench reproduce table2 $(ARGS)

install: $(VENV)/.with-opencv

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: $(VENV)/.with-test
	$(BIN)/python -m benchmarks $(ARGS)

train: $(VENV)/.with-train
	$(BIN)/python -m bgbench.algorithms.net.training $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --editable '.[$*]'
	for extra in $$(echo $* | tr , " "); do touch $(VENV)/.with-$$extra; done
