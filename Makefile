VERSION := $(shell cat .python-version)
BIN := .venv/bin

# The first of these commands that runs the version in .python-version. A pyenv shim can exist and still fail to run.
matching = $(firstword $(foreach python,$(1),$(shell \
	$(python) -c 'import sys; "%d.%d" % sys.version_info[:2] == "$(VERSION)" and print("$(python)")' 2>/dev/null)))
PYTHON ?= $(call matching,python$(VERSION) python3 python $(wildcard $(addsuffix /python$(VERSION),$(subst :, ,$(PATH)))))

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
	PYTHON=$(BIN)/python .ci/check-install dist/*.whl

# An environment that is missing, broken or of another version is made afresh.
ifeq ($(call matching,$(BIN)/python),)
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	$(if $(call matching,$(PYTHON)),,$(error Install Python $(VERSION), from python.org or with `pyenv install $(VERSION)`))
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
