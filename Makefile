# Every target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BENCH_VENV := .venv-bench
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
PACKAGE := $(shell find python -type f ! -name '*.pyc' ! -name '*.so')
# PyO3 rebuilds whenever it sees another interpreter.
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: build demo test lint format check-wheel check-packages bench accuracy clean

build: $(VENV)/.built

demo: build
	$(BIN)/genetempo demo --out demo

test: lint
	cargo test --locked --package genetempo-core
	$(BIN)/pytest

lint: build $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest genetempo._core --mypy-config-file pyproject.toml
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings

format: $(VENV)/.test
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	cargo fmt --all

dist/.wheel: $(VENV)/.tools $(RUST) $(PACKAGE)
	rm -f dist/*.whl
	$(BIN)/maturin build --locked --out dist
	touch $@

check-wheel: dist/.wheel
	.ci/try-install $(PYTHON) $(abspath dist)/*.whl

check-packages: check-wheel
	$(BIN)/maturin sdist --out dist
	.ci/try-install $(PYTHON) $(abspath dist)/*.tar.gz
	.ci/try-install $(PYTHON) git+file://$(CURDIR)

# The peers pin their own NumPy, so they get an environment to themselves and a real wheel.
bench: dist/.wheel $(BENCH_VENV)/.peers
	$(BENCH_VENV)/bin/pip install --quiet dist/*.whl
	$(BENCH_VENV)/bin/pip install --quiet --force-reinstall --no-deps dist/*.whl
	$(BENCH_VENV)/bin/python benches/run.py $(ARGS)

accuracy: build $(VENV)/.test
	$(BIN)/python benches/accuracy.py $(ARGS)

clean:
	rm -rf $(VENV) $(BENCH_VENV) target dist demo python/genetempo/_core*.so

%/bin/pip:
	$(PYTHON) -m venv $*
.PRECIOUS: %/bin/pip

$(VENV)/.tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --group build
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --group test
	touch $@

$(VENV)/.built: $(VENV)/.tools $(RUST)
	env -u CONDA_PREFIX VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --locked --quiet
	touch $@

$(BENCH_VENV)/.peers: pyproject.toml | $(BENCH_VENV)/bin/pip
	$(BENCH_VENV)/bin/pip install --quiet --group bench
# aeon caps pandas below 3.1, whose Kendall is 700 times as fast; its distances do not use pandas.
	$(BENCH_VENV)/bin/pip install --quiet --no-warn-conflicts 'pandas>=3.1'
	touch $@
