# Builds and tests the wheels, and keeps them as artifacts. It publishes nothing.
name: Wheels
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/wheel
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: ls dist/mleak-"${GITHUB_REF_NAME#v}"-*.whl
      - run: scripts/test --wheel dist/*.whl --debootstrap
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ runner.arch }}
          path: dist/*.whl
          if-no-files-found: error
