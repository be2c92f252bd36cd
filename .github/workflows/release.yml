# A tag such as v0.1.0 makes a draft release. Started by hand, it only builds.
name: release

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
        # The oldest Ubuntu, since a binary needs the glibc that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    # A Windows binary that fails its smoke test is left out, and holds back no other.
    continue-on-error: ${{ startsWith(matrix.runner, 'windows') }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      MALOTE: target/dist/malote${{ startsWith(matrix.runner, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --profile dist --package malote
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$("$MALOTE" --version)" = "malote ${GITHUB_REF_NAME#v}"
      - run: packaging/smoke.sh "$MALOTE"
        timeout-minutes: 5
      - run: packaging/bundle.sh "$MALOTE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
