# A tag such as v0.1.0 makes a draft release. A run by hand only builds the files.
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
        include:
          - { os: ubuntu-24.04, targets: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, targets: aarch64-unknown-linux-gnu }
          - { os: macos-latest, targets: "aarch64-apple-darwin,x86_64-apple-darwin" }
          - { os: windows-latest, targets: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGETS: ${{ matrix.targets }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGETS" && rustup default 1.95
      - name: Check that the tag names the version
        if: github.ref_type == 'tag'
        run: cargo pkgid | grep "@${GITHUB_REF_NAME#v}$"
      - run: pip install "maturin>=1.17,<2"
      - run: cargo xtask dist --target "$TARGETS"
      - name: Install the wheel, and run it on the samples
        run: |
          pip install --no-index --find-links target/dist sidx
          sidx --root samples search retry | grep 3f2a9c10
          sidx --root samples by-file src/main.rs | grep 3f2a9c10
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Join the files and their checksums
        run: |
          mkdir dist
          mv built/*/sidx-* dist
          sort -k2 built/*/SHA256SUMS > dist/SHA256SUMS
          cd dist && sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "sidx ${GITHUB_REF_NAME#v}" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
