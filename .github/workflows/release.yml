name: Release

# A tag such as v0.2.0 makes a draft release. A run by hand only builds and tries the files.
on:
  push:
    tags: ["v[0-9]+.*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, node: linux-x64 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, node: linux-arm64 }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, node: win32-x64, suffix: .exe }
          - { os: windows-11-arm, target: aarch64-pc-windows-msvc, node: win32-arm64, suffix: .exe }
          - { os: macos-15-intel, target: x86_64-apple-darwin, node: darwin-x64 }
          - { os: macos-15, target: aarch64-apple-darwin, node: darwin-arm64 }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      EXECUTABLE: target/${{ matrix.target }}/release/spirvana${{ matrix.suffix }}
    steps:
      # The wheel's licence files are links.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo xtask dist "$TARGET"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: '"$EXECUTABLE" --version | grep --fixed-strings --line-regexp "Spirvana ${GITHUB_REF_NAME#v}"'
      - name: Try the executable
        run: '"$EXECUTABLE" opt -O examples/tint.spvasm -o - | "$EXECUTABLE" val -'
      - name: Lay it out for the npm package
        run: |
          mkdir -p native/${{ matrix.node }}/bin
          cp "$EXECUTABLE" native/${{ matrix.node }}/bin

      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: bindings/python
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --locked --out wheels
      - name: Try the wheel
        run: |
          python -m pip install bindings/python/wheels/*.whl
          spirvana opt -O examples/tint.spvasm -o - | spirvana val -
          cp bindings/python/wheels/*.whl target/dist

      - uses: actions/upload-artifact@v4
        with:
          name: files-${{ matrix.target }}
          path: target/dist
      - uses: actions/upload-artifact@v4
        with:
          name: native-${{ matrix.target }}
          path: native

  npm:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - uses: actions/download-artifact@v4
        with:
          pattern: native-*
          merge-multiple: true
          path: bindings/js/dist/native
      - name: Pack the library with every executable
        working-directory: bindings/js
        run: |
          chmod +x dist/native/*/bin/*
          npm ci
          npm run build:library
          npm pack --pack-destination ../..
      - name: Try the package
        run: npx --yes --package ./spirvana-*.tgz spirvana opt -O examples/tint.spvasm -o out.spv
      - uses: actions/upload-artifact@v4
        with:
          name: files-npm
          path: spirvana-*.tgz

  draft:
    if: github.ref_type == 'tag'
    needs: npm
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: files-*
          merge-multiple: true
      - name: Gather the checksums in one file
        run: |
          sha256sum --check ./*.sha256
          rm ./*.sha256
          sha256sum spirvana-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" SHA256SUMS spirvana-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
