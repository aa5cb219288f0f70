# Needs Rust 1.89+ and Python 3.11+. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: demo test test-arm test-oldest-scipy lint install-check bench validate install

demo: install
	$(BIN)/splitvote contention --generator fast --trials 1e8 --seed 1 --plot contention.png

test: install lint
	cargo test --locked
	cargo run --locked --profile test --example example
	$(BIN)/pytest --numprocesses auto
	$(MAKE) install-check

# The NEON kernels, under emulation. `.ci/with-arm make test-arm` installs what this needs.
ARM := --locked --target aarch64-unknown-linux-gnu --target-dir target/arm
test-arm: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER = aarch64-linux-gnu-gcc
test-arm: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER = qemu-aarch64 -L /usr/aarch64-linux-gnu
test-arm:
	cargo clippy $(ARM) --all-targets -- -D warnings
	cargo test $(ARM) --lib --test core sampler

# `make test` uses the newest SciPy. The oldest has wheels only up to Python 3.12.
test-oldest-scipy: install .venv/group-test
	$(PIP) --upgrade --target .venv/oldest-scipy --only-binary :all: --group oldest-scipy
	PYTHONPATH=.venv/oldest-scipy $(BIN)/pytest --numprocesses auto tests/python/test_intervals.py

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
