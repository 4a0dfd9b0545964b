# Apache Thrift's cross tests in four shards, joined into one result.
name: Cross tests

on:
  pull_request:
  push:
    branches: [master]

permissions:
  contents: read

jobs:
  runner:
    runs-on: ubuntu-24.04
    steps:
      - name: Build thrift-cross
        # The repository variable holds the address of your copy of thrift-cross.
        env:
          SOURCE: ${{ vars.THRIFT_CROSS_REPOSITORY }}
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable install --locked --git "$SOURCE" --root . thrift-cross
      - uses: actions/upload-artifact@v4
        with:
          name: thrift-cross
          path: bin/thrift-cross
          retention-days: 7 # A shard can be run again for this long.
          overwrite: true

  shard:
    needs: runner
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          # The test programs have no use for the job's token.
          persist-credentials: false
      # Replace this step by your own: install your languages' toolchains, and run `make precross`.
      # The tree is built in each shard, since an artifact of it would publish all that lies in it.
      - name: Build Thrift's test programs
        run: echo "::error::Put your own build of Thrift in the place of this step." && exit 1
      - uses: actions/download-artifact@v4
        with:
          name: thrift-cross
          path: bin
      - run: chmod +x bin/thrift-cross # An artifact loses run bits.
      # A shard with failures fails its job, so that "Re-run failed jobs" runs just that shard again.
      - name: Run this shard
        run: >-
          bin/thrift-cross run --skip-known-failures --retry-count 2
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --output-dir shard
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  # The verdict of the whole run. It also fails if a shard has left no whole results.
  merge:
    needs: shard
    # A job that is skipped would count as passed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: thrift-cross
          path: bin
      - run: chmod +x bin/thrift-cross
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: bin/thrift-cross merge shards/* --output-dir results --junit results/junit.xml
      # Open log/report.html in this artifact.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
          overwrite: true
