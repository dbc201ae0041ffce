# Builds the executables on each platform, and tests them there. A tag also gets a draft release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.9.x
      - run: deno task compile --target "$TARGET"
      - name: Check the permissions and the contents
        run: deno run -A scripts/check_embedding.ts --built dist
      - name: Smoke test
        run: |
          deno run -A scripts/test_repl_session.ts --binary dist/symbi --report "smoke-$TARGET.json"
          dist/symbi-lsp --version | grep '^symbi-lsp '
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(dist/symbi --version)" = "symbi ${GITHUB_REF_NAME#v}"
      # An artifact would lose the files' modes.
      - run: cp LICENSE dist && tar -czf "symbi-$TARGET.tar.gz" -C dist symbi symbi-lsp LICENSE
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.target }}
          path: |
            symbi-*.tar.gz
            smoke-*.json

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum symbi-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes symbi-*.tar.gz smoke-*.json SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
