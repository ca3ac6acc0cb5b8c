# A campaign every night, in shards. To switch it on, copy this file to .github/workflows/.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: rust:1.100-bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - run: ci/install-tools
      - name: Fuzz
        # Status 1 only says that something was found; the merge reports that.
        run: >
          cargo run --release -- fuzz --time 4h --seed ${{ github.run_number }}
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  merge:
    needs: fuzz
    runs-on: ubuntu-latest
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: cargo run --release -- merge shards/* --out campaign
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: campaign
          path: campaign
