# ARGS is passed on: make run ARGS="--source https://example.org"
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PACKAGES := agents config extraction frontends knowledge search store

# uv selects the Python version in .python-version, and downloads it if the machine has none.
BOOTSTRAPPED_UV := build/uv/bin/uv
UV ?= $(or $(shell command -v uv),$(BOOTSTRAPPED_UV))
INSTALL := $(UV) pip install --quiet --compile-bytecode

# pip rejects SPADE 4.1.3 and 4.1.4 on Python 3.14.1 and later, so a plain `pip install` resolves SPADE 4.1.2.
PIP_VENV := build/pip-venv

.PHONY: demo run setup test test-pip lint types constraints

demo: $(VENV)/.installed
	$(BIN)/python run_agents.py --demo $(ARGS)

run: $(VENV)/.installed
	$(BIN)/python run_agents.py $(ARGS)

setup: $(VENV)/.installed-dev

test: setup
	$(BIN)/pytest -n auto --dist loadfile $(ARGS)

# The agents' tests against the installed package, with the versions that pip resolves for a user.
# PYTHONSAFEPATH keeps the directory mia/ of the checkout from shadowing it in child processes.
# Worker processes import the tests' instrumentation through build/pip-path.
test-pip: $(VENV)/.created
	$(UV) venv --quiet --clear $(PIP_VENV)
	$(UV) build --quiet --wheel --clear --out-dir build/wheel
	$(INSTALL) --python $(PIP_VENV) pip
	$(PIP_VENV)/bin/python -m pip install --quiet --no-compile "$$(echo build/wheel/*.whl)[test]"
	mkdir -p build/pip-path && ln -sfn $(abspath tests) build/pip-path/
	PYTHONSAFEPATH=1 PYTHONPATH=$(abspath build/pip-path) \
		$(PIP_VENV)/bin/pytest -n auto --dist loadfile -o pythonpath=benchmarks tests/agents $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not follow the package-dir mapping, so it gets the installed layout as links.
types: setup
	mkdir -p build/typing/mia
	ln -sfn $(abspath $(PACKAGES) $(wildcard mia/*.py) mia/py.typed run_agents.py) build/typing/mia/
	cd build/typing && $(BIN)/mypy --config-file ../../pyproject.toml -p mia

# Pins the latest release of each library.
constraints: $(VENV)/.created
	$(UV) pip compile --quiet --upgrade --python $(VENV) --extra dev --no-annotate \
		--custom-compile-command "make constraints" --output-file constraints.txt pyproject.toml

$(BOOTSTRAPPED_UV):
	$(PYTHON) -m venv build/uv
	build/uv/bin/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.created: .python-version | $(filter $(BOOTSTRAPPED_UV),$(UV))
	$(UV) venv --quiet --clear $(VENV)
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt $(VENV)/.created
	$(INSTALL) --python $(VENV) -c constraints.txt -e .
	$(BIN)/python -m compileall -q mia $(PACKAGES)
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt $(VENV)/.created
	$(INSTALL) --python $(VENV) -c constraints.txt -e ".[dev]"
	$(BIN)/python -m compileall -q mia $(PACKAGES)
	touch $@ $(VENV)/.installed
