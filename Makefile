PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint papers bench docs figures wheel

demo: .venv/installed
	$(BIN)/gadyn bifurcate examples/plateau.toml --plot diagram.png

test: .venv/installed-test
	$(BIN)/pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

papers: .venv/installed
	$(BIN)/python -m papers

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

figures: .venv/installed
	$(BIN)/python -m tests.docs.pages

# The wheel is built from the source archive, so a file that either leaves out fails the check.
wheel: .venv/installed-dev
	rm -rf dist
	$(BIN)/python -m build --outdir dist
	PYTHON="$(PYTHON)" .ci/check-install dist/*.whl

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
