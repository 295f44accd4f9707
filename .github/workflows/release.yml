# A tag such as v1.2.3 makes a draft release. Started by hand, it only builds and tests.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      # Otherwise a user needs the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      # The Rust code, the C code and the wheel's tag all follow this.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install uv wheel
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - if: runner.os != 'Linux'
        run: cargo build --release --locked
      # A binary can need a glibc as new as the one it was built with, so Linux builds with an old one.
      - if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --env CARGO_HOME=/tmp/cargo \
            --volume "$(rustc --print sysroot):/rust:ro" --volume "$PWD:/rein" --workdir /rein \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" \
            bash -c 'PATH=/rust/bin:$PATH cargo build --release --locked'
      - run: .github/release/package target/release/rein dist
      - run: .github/release/check dist
      # Every system makes the main npm package, and the release takes one copy.
      - if: matrix.runner != 'ubuntu-24.04'
        run: rm dist/rein-lsp-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: .github/release/checksums dist "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
