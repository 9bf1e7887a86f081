name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  HANDOVER_OFFLINE: "1"

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  other-systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            skip: ""
          # These drive a pseudo-terminal, signals or bash, which Windows lacks.
          - os: windows-latest
            skip: --ignore tests/test_terminal.py --ignore tests/faults --ignore tests/test_docs.py
    steps:
      # Fixtures and snapshots are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest --quiet --numprocesses auto ${{ matrix.skip }}
