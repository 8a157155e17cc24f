name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        name: Install the screen and the sandbox, and let them make namespaces
        run: |
          sudo apt-get update
          sudo apt-get install -y tmux bubblewrap socat
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'macOS'
        run: brew install tmux
      - if: runner.os == 'Windows'
        name: Keep the tests' paths under 260 characters
        run: echo 'PYTEST_ADDOPTS=--basetemp=C:/t' >>"$GITHUB_ENV"
      # With CI set, a test that lacks a tool fails. Only Linux has all of them.
      - run: CI=${{ runner.os == 'Linux' && 'true' || '' }} scripts/check
