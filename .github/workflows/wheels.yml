name: Wheels and tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  wheels:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    defaults:
      run:
        shell: bash
    env:
      NINJA_ENV_COMPILE: "1" # The tests then fail if the engine is interpreted.
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # constraints.txt is made for this version.

      - name: Build a wheel for each Python, and check that it plays the recorded episodes
        run: |
          python -m pip install "pip>=25.1" cibuildwheel==4.4.0
          python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

      - name: Install torch without CUDA
        if: runner.os == 'Linux'
        run: python -m pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
      - name: Install the wheel
        run: python -m pip install --constraint constraints.txt --group dev "$(ls wheelhouse/*-cp311-*.whl)[train,ray]"
      - name: Run the quick tests
        run: pytest -q --numprocesses auto
