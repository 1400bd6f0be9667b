# Copy to .github/workflows/. In a project of your own, change `pip install .` to install pytest-vibevideo.
# The run-* artifacts hold rubrics and agents' logs. The artifact `report` is safe to publish.
name: Video benchmark
on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/cache@v6 # the speech model, the voice and the harness
        with:
          path: |
            ~/.cache/pytest-vibevideo/models
            ~/.cache/pytest-vibevideo/harnesses
            ~/.cache/huggingface
          key: vibevideo-${{ hashFiles('pyproject.toml') }}
      - name: Run this shard
        # It ends before the job's six hours do, so that what was paid for is uploaded.
        timeout-minutes: 330
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >
          pytest benchmark/ --system=astra --max-cost=200
          --shard=${{ matrix.shard }}/${{ strategy.job-total }}
          --run-dir=runs/shard-${{ matrix.shard }} --junitxml=junit-${{ matrix.shard }}.xml
      - name: Pack the run
        if: always()
        run: tar -cf shard-${{ matrix.shard }}.tar runs # artifacts refuse some names that an agent may use
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: run-${{ matrix.shard }}
          path: shard-*.tar
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: junit-${{ matrix.shard }}
          path: junit-*.xml

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/download-artifact@v8
        with:
          pattern: run-*
          merge-multiple: true
      - run: for archive in shard-*.tar; do tar -xf "$archive"; done
      - name: Merge the shards # fails on a gap or an overlap
        run: vibevideo report runs/shard-* --public --out report
      - if: always()
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: report
