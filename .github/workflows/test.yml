name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    name: Every check, with the real hosts
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the network namespaces that real hosts run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  installed:
    name: Installed on ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os != 'Windows'
        env:
          PYTHON: python
        run: |
          ./install.sh
          ~/.local/lib/twiceshy/bin/python scripts/smoke.py
      - if: runner.os == 'Windows'
        shell: powershell
        env:
          PYTHON: python
        run: |
          ./install.ps1
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          & "$HOME/.local/lib/twiceshy/Scripts/python.exe" scripts/smoke.py
