name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: JDK ${{ matrix.java }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        java: [17, 25]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - name: Install Redis, since Sentinel and Cluster nodes must reach each other on loopback
        run: sudo apt-get update -q && sudo apt-get install -qy redis-server
      - run: scripts/test -Dfull -Prelease

  store-contract:
    name: ${{ matrix.server }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        server: ["redis:6.2", "redis:7.0", "redis:8.8", "valkey/valkey:9"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: >-
          mvn --batch-mode --no-transfer-progress verify -Dquick
          --projects integration-tests/boot3,integration-tests/boot4 --also-make
          '-Dit.test=*StoreContractIT' -Dmissing.remedy=
          -Didempotent.test.redis=${{ matrix.server }}
