# Needs Rust 1.89+ and Python 3.11+. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint install-check bench validate install

demo: install
	$(BIN)/splitvote contention --generator fast --trials 1e8 --seed 1 --plot contention.png

test: install lint
	cargo test --locked
	cargo run --locked --profile test --example example
	$(BIN)/pytest --numprocesses auto
	$(MAKE) install-check

lint: .venv/group-test
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --locked --features python -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

install-check: .venv/group-test
	$(BIN)/python tests/install_check.py

bench: install .venv/group-bench
	PYTHONPATH=benches $(BIN)/python -m speed $(ARGS)

validate: install .venv/group-validate
	PYTHONPATH=benches $(BIN)/python -m validation $(ARGS)

install: $(BIN)/python
	$(PIP) --editable .

.venv/group-%: pyproject.toml | $(BIN)/python
	$(PIP) --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
