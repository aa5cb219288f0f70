# Needs Rust 1.89+ and Python 3.11+. Everything else is installed into .venv.
# CONTRIBUTING.md says what each target is for.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
PYTEST := pytest --numprocesses auto --dist worksteal
# With these tools on its path, maturin finds the environment's Python, and Zig to link with.
MATURIN := env VIRTUAL_ENV="$(CURDIR)/.venv" PATH="$(CURDIR)/$(BIN):$$PATH" maturin
OLDEST_RUST := .ci/with-oldest-rust

.PHONY: demo install check lint lint-workflows test test-oldest test-arm test-source test-wheels
.PHONY: wheels docs bench validate

demo: install
	$(BIN)/splitvote contention --trials 1e8 --seed 1 --plot contention.png

install: $(BIN)/python
	$(PIP) --editable .

check: lint
	cargo test --locked --quiet --lib --tests
	$(MATURIN) develop --locked --quiet --profile quick >/dev/null
	$(BIN)/$(PYTEST) --quiet -m "not slow"

lint: .venv/group-test
	cargo fmt --check
	cargo clippy --locked --quiet --all-targets -- -D warnings
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy --locked --quiet --features python -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

lint-workflows: target/actionlint/bin/actionlint
	PATH="$(CURDIR)/$(<D):$$PATH" actionlint

target/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix "$(CURDIR)/target/actionlint" --channel conda-forge actionlint shellcheck

test: install lint
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(BIN)/python -m mypy.stubtest splitvote._core
	$(BIN)/pre-commit validate-config .pre-commit-config.yaml
	cargo test --locked
	cargo run --locked --profile test --example example
	$(BIN)/$(PYTEST)

# Each dependency at the lowest version that pyproject.toml allows. Those have wheels for Python 3.11.
# The oldest Matplotlib uses names that the newest pyparsing has deprecated.
OLDEST := .venv/oldest
TESTS ?= -m "not slow"
test-oldest: install .venv/group-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --no-deps \
		--all-extras pyproject.toml --output-file $(OLDEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --requirement $(OLDEST)/lowest.txt --group pytest
	echo "$(CURDIR)/python" > "$$(echo $(OLDEST)/lib/*/site-packages)/splitvote.pth"
	$(OLDEST)/bin/$(PYTEST) $(TESTS) -W ignore::pyparsing.PyparsingDeprecationWarning

ARM := --locked --target aarch64-unknown-linux-gnu --target-dir target/arm
test-arm: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER = aarch64-linux-gnu-gcc
test-arm: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER = qemu-aarch64 -L /usr/aarch64-linux-gnu
test-arm: export CARGO_PROFILE_TEST_OPT_LEVEL = 1
test-arm:
	$(OLDEST_RUST) cargo clippy $(ARM) --all-targets -- -D warnings
	$(OLDEST_RUST) cargo test $(ARM) --lib --test core sampler

# Every route that compiles from source, on the oldest Rust and without the optimiser. A git URL
# installs the last commit.
GIT_URL ?= "git+file://$(CURDIR)"
test-source: export CARGO_TARGET_DIR = $(CURDIR)/target/source
test-source: export MATURIN_PEP517_ARGS = --profile unoptimised
test-source: .venv/group-test
	$(OLDEST_RUST) cargo package --locked --allow-dirty $(PACKAGE)
	rm -rf out/sdist
	$(MATURIN) sdist --out out/sdist
	$(OLDEST_RUST) $(BIN)/python tests/install/check.py out/sdist/* $(GIT_URL)

# Zig links against the C library of manylinux2014, so no container is needed.
WHEEL_PROFILE ?= release
DIST ?= dist
ARCHES ?= x86_64 aarch64
WHEEL := build --locked --profile $(WHEEL_PROFILE) --zig --compatibility manylinux2014 --out $(DIST)
wheel_x86_64 = $(MATURIN) $(WHEEL) --target x86_64-unknown-linux-gnu --target-dir target/wheels
wheel_aarch64 = $(OLDEST_RUST) sh -c '$(MATURIN) $(WHEEL) --target aarch64-unknown-linux-gnu --target-dir target/arm'
wheels: .venv/group-wheels
	rm -f $(DIST)/splitvote-*.whl
	$(foreach arch,$(ARCHES),$(wheel_$(arch)) &&) true

test-wheels: .venv/group-wheels
	$(BIN)/abi3audit --strict $(DIST)/*.whl
	$(BIN)/python tests/install/check.py $(DIST)/*.whl

docs: install .venv/group-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs \
		--doctree-dir out/doctrees . out/site
	cp out/site/README.html out/site/index.html
	@echo "The manual is at out/site/index.html"

bench: install .venv/group-bench
	PYTHONPATH=benches $(BIN)/python -m speed $(ARGS)

validate: install .venv/group-validate
	PYTHONPATH=benches $(BIN)/python -m validation $(ARGS)

.venv/group-%: pyproject.toml | $(BIN)/python
	$(PIP) --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
