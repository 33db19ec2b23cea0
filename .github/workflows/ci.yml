name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        java: [17, 25]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, tests: --workspace }
          # The tests that drive the binary lay their workspaces out with a Unix shell.
          - { os: windows-latest, tests: --workspace --lib }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: cargo test --locked --no-fail-fast ${{ matrix.tests }}
      - run: cargo run --locked -p clinit -- order Pool
        working-directory: examples/pool
