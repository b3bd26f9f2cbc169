name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  # Runners differ in their CPUs, so a cached build must not be native.
  RUSTFLAGS: ""

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - uses: Swatinem/rust-cache@v2
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: PATH=$PATH:$RUNNER_TEMP/bin .ci/run

  # The other tests need bubblewrap, or GNU's programs and man pages.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: "cargo test --locked -- completions:: layers:: manual:: model::cpu:: helper:: settings::"
      - run: scripts/check-install.sh archive "$(scripts/archive.sh dist target/debug/sayso)"

  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories

  archive:
    if: github.ref_type == 'tag'
    needs: [linux, macos, advisories]
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep -x "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends cmake libclang-dev bubblewrap busybox-static qemu-user
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/archive.sh dist
      - run: scripts/check-install.sh archive dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: sayso-${{ runner.os }}-${{ runner.arch }}
          path: dist/
          if-no-files-found: error
