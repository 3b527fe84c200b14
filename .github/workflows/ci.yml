name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            test: .ci/run
            package: make build && .ci/package linux
            main-job: |
              sudo apt-get install --yes ./dist/mcptray_*.deb
              make test-installed PREFIX=/usr
          - os: macos-15
            test: make test
            package: .ci/package macos
            main-job: |
              ditto -x -k dist/mcptray-*-macos-universal.zip /Applications
              codesign --verify --deep --strict /Applications/mcptray.app
              export MCPTRAY_TEST_INSTALLED=/Applications/mcptray.app/Contents/MacOS/mcptray
              lipo "$MCPTRAY_TEST_INSTALLED" -verify_arch arm64 x86_64
              go test -count=1 -v ./app/tests/mainjob
          - os: windows-2025
            test: go test -race ./...
            package: .ci/package windows
            main-job: |
              7z e -oinstalled dist/mcptray-*-windows-amd64.zip
              MCPTRAY_TEST_INSTALLED=$(cygpath -w "$PWD/installed/mcptray.exe") go test -count=1 -v ./app/tests/mainjob
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Test
        run: ${{ matrix.test }}
        env:
          RAPID_SEED: 1
      # A failed test must not hide whether the package works.
      - name: Package
        id: package
        if: ${{ !cancelled() }}
        run: ${{ matrix.package }}
      - name: Run the main job from the package
        if: ${{ !cancelled() && steps.package.outcome == 'success' }}
        run: ${{ matrix.main-job }}
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: dist/mcptray*
          if-no-files-found: error
