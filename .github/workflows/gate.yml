name: Gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: gate
        uses: ./
      - if: ${{ !cancelled() && steps.gate.outputs.reports != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: driftgate-report
          path: ${{ steps.gate.outputs.reports }}
