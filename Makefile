# Needs Python 3.11 or later and make. Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt

.PHONY: demo lab test lint test-lab test-crews test-install test-lowest bench notebooks api pictures constraints

demo: .venv/.base  ## Write the example reports to out/demo
	$(BIN)/swarmeval demo -o out/demo

lab: .venv/.base  ## Open a working copy of the notebooks in JupyterLab
	$(BIN)/swarmeval lab

test: .venv/.dev  ## Run the tests, and check every notebook against its stored outputs
	@$(BIN)/python -m compileall -q swarmeval
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/.dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-lab: .venv/.browser  ## Drive JupyterLab and the reports in the Chromium on PATH, or $CHROMIUM
	$(BIN)/pytest --capture=no tests/browser

CREWS := $(patsubst data/crews/%/crew.py,.venv/crews/%/.installed,$(wildcard data/crews/*/crew.py))

test-crews: .venv/.dev $(CREWS)  ## Run the example crews, each in its own environment
	CREW_VENVS=.venv/crews REQUIRE_SANDBOX=1 $(BIN)/pytest tests/runner/command/test_examples.py

test-install: | $(BIN)/uv  ## Install the last commit from a wheel and from a git URL, and use it
	.ci/check-install

test-lowest: | $(BIN)/uv  ## Run the tests with every dependency at its lower bound
	.ci/check-lowest

bench: | .venv/.bench  ## Time each feature beside its alternative; ONLY=word picks cases
	@$(BIN)/python -m compileall -q swarmeval
	@$(BIN)/python tests/benchmarks/harness.py $(ONLY)
	@case '$(ONLY)' in ''|*stopping*) $(BIN)/python tests/benchmarks/savings.py;; esac

notebooks: | .venv/.base  ## Run the notebooks and store their outputs; ONLY=name picks some
	$(BIN)/python tests/refresh_notebooks.py $(ONLY)

api: | .venv/.base  ## Write docs/reference/api.md from the docstrings
	$(BIN)/python -m tests.manual.api

pictures: | .venv/.dev  ## Run each guide's opening example and retake its picture; ONLY=name picks some
	$(BIN)/python -m tests.manual.pictures $(ONLY)

constraints: | $(BIN)/uv  ## Pin any new dependency; UPGRADE=1 moves every pin to its latest release
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(if $(UPGRADE),--upgrade)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[run,dev,providers]'
	@touch $@ .venv/.base

.venv/.browser: .venv/.dev
	$(INSTALL) --editable '.[browser]'
	@touch $@

.venv/.bench: .venv/.dev
	$(INSTALL) --editable '.[bench]'
	@touch $@

.venv/crews/%/.installed: data/crews/%/requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --compile-bytecode --constraint constraints.txt --requirement $<
	@touch $@
