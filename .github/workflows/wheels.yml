# This workflow is linted by `make lint-workflows`, but has never run on a hosted runner.
# It builds and checks the files of a release, and keeps them as artifacts. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # Each wheel is built on its own processor, so that it can be run there too.
        include:
          - os: ubuntu-24.04
            flags: --zig --compatibility manylinux2014
          - os: ubuntu-24.04-arm
            flags: --zig --compatibility manylinux2014
          - os: macos-15
          - os: macos-15-intel
          - os: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python -m pip install "pip>=25.1"
      - run: python -m pip install --group wheels
      - run: maturin build --locked --release --out dist ${{ matrix.flags }}
      - run: abi3audit --strict dist/*.whl
      - run: python tests/install/check.py dist/*.whl
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  source:
    name: Source distribution and crate
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python -m pip install maturin
      - run: maturin sdist --out dist
      - run: python tests/install/check.py dist/*.tar.gz
      - run: cargo package --locked && cp target/package/*.crate dist
      - uses: actions/upload-artifact@v7
        with:
          name: source
          path: dist
          if-no-files-found: error
