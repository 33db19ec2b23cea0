name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-musl, platform: linux-x64 }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-musl, platform: linux-arm64 }
          - { os: macos-latest, target: x86_64-apple-darwin, platform: darwin-x64 }
          - { os: macos-latest, target: aarch64-apple-darwin, platform: darwin-arm64 }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, platform: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: cargo build --release --locked -p clinit --target ${{ matrix.target }}
        env:
          # The allocator is C.
          CC_x86_64_unknown_linux_musl: musl-gcc
          CC_aarch64_unknown_linux_musl: musl-gcc
          # Without this the binary needs VCRUNTIME140.dll.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file target/${{ matrix.target }}/release/clinit | grep -E 'static(ally|-pie) linked'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/${{ matrix.target }}/release/clinit${{ matrix.suffix }}
          if-no-files-found: error

  # Everything is packed on Linux, because packing on Windows loses the executable bit.
  package:
    needs: binary
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - run: npm ci
        working-directory: editors/vscode
      - name: Pack an archive and an extension for each platform
        run: |
          mkdir packages
          for binary in "$PWD"/binaries/*/clinit*; do
            folder=$(dirname "$binary")
            platform=$(basename "$folder")
            chmod +x "$binary"
            cp LICENSE-* "$folder"
            case $platform in
              win32-*) zip -j "packages/clinit-$platform.zip" "$folder"/* ;;
              *) tar -czf "packages/clinit-$platform.tar.gz" -C "$folder" . ;;
            esac
            # The static Linux binary serves Alpine too.
            for target in $(printf '%s\n' "$platform" "${platform/linux/alpine}" | uniq); do
              CLINIT_BINARY=$binary npm --prefix editors/vscode run package -- --target "$target"
              mv editors/vscode/*.vsix "packages/clinit-$target.vsix"
            done
          done
          (cd packages && sha256sum clinit-* > SHA256SUMS)
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: packages

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
