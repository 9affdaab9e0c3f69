name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update --profile minimal --target "$TARGET"
      # The allocator is written in C.
      - run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build the wheel and install it
        run: |
          python3 -m venv venv
          venv/bin/pip install --constraint tests/integration/requirements.txt maturin
          # A static binary runs with either C library, so the wheel has both platform tags.
          venv/bin/maturin build --release --locked --target "$TARGET" --compatibility manylinux2014 musllinux_1_1 --out .
          venv/bin/pip install --no-index ./gresmap-*.whl
      - name: Check that the binary is static, has the tag's version, and works
        run: |
          binary=venv/bin/gresmap
          file "$binary" | grep -E 'statically linked|static-pie linked'
          test "$("$binary" --version)" = "gresmap ${GITHUB_REF_NAME#v}"
          "$binary" check --strict static/examples/hgx.txt
      - name: Create the archive
        run: |
          name="gresmap-$GITHUB_REF_NAME-$TARGET"
          mkdir "$name"
          cp venv/bin/gresmap LICENSE-APACHE LICENSE-MIT "$name"
          "$name/gresmap" man > "$name/gresmap.1"
          tar --create --gzip --owner=0 --group=0 --file "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            gresmap-*.tar.gz
            gresmap-*.whl
          if-no-files-found: error

  site:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update
      - name: Install wasm-split
        run: |
          release=https://github.com/WebAssembly/binaryen/releases/download/version_121
          curl --fail --silent --show-error --location "$release/binaryen-version_121-x86_64-linux.tar.gz" | tar -xz -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/binaryen-version_121/bin" >> "$GITHUB_PATH"
      - name: Install Neovim
        run: |
          release=https://github.com/neovim/neovim/releases/download/stable
          curl --fail --silent --show-error --location "$release/nvim-linux-x86_64.tar.gz" | tar -xz -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/nvim-linux-x86_64/bin" >> "$GITHUB_PATH"
      # The runner's chromedriver matches its Chrome, not its Chromium. The tests also build dist/.
      - run: CHROMIUM="$(command -v google-chrome)" .ci/run
      - name: Create the archive
        run: |
          name="gresmap-$GITHUB_REF_NAME-site"
          mv dist "$name"
          tar --create --gzip --owner=0 --group=0 --file "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v7
        with:
          name: site
          path: gresmap-*.tar.gz
          if-no-files-found: error

  publish:
    needs: [binary, site]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum gresmap-*.tar.gz gresmap-*.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes 'See CHANGELOG.md.' gresmap-*.tar.gz gresmap-*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
