name: desktops

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: desktops-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # The bundle must carry the LGPL and the GPL, which only Linux has at hand.
  gnu-texts:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/upload-artifact@v4
        with:
          name: gnu-texts
          path: /usr/share/common-licenses

  test-and-bundle:
    needs: gnu-texts
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle runs on no older system than the one that built it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install Qt's libraries, and a desktop for the double-click test
        if: runner.os == 'Linux'
        run: |
          sudo apt-get -qq update
          python workbench/sidebench/desktop/libraries.py | xargs sudo apt-get -qq install --no-install-recommends \
            fonts-dejavu-core xvfb xdotool libglib2.0-bin shared-mime-info desktop-file-utils

      - name: Test
        run: python packaging/launch.py --test -q -rs

      - uses: actions/download-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: gnu-texts
          path: build/gnu-texts
      - name: Build the bundle, and use it
        if: ${{ !cancelled() }}
        run: |
          python packaging/bundle/build.py --gnu-texts build/gnu-texts
          python packaging/check_install.py build/bundle/staged/sidebench*
      - uses: actions/upload-artifact@v4
        with:
          name: sidebench-${{ matrix.os }}
          path: dist/
