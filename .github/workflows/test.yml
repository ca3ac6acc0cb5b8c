name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: rust:1.100-bookworm
      # The sandbox tests run bubblewrap, whose namespaces and mounts Docker denies by default.
      options: --privileged
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - run: ci/test

  fuzz-targets:
    runs-on: ubuntu-latest
    container: rust:1.100-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - run: ci/install-tools
      - run: ci/fuzz-targets
