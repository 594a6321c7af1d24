# Copy to .github/workflows/leaks.yml. The runner must have mleak and your job's own packages installed.
name: Leaks
on: [push, pull_request]

jobs:
  leaks:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - name: Train, and fail on a new leak
        run: >
          mleak run --check --dir captures --baseline mleak-baseline.json
          --write "markdown=$GITHUB_STEP_SUMMARY" --write sarif=leaks.sarif --write html=leaks.html
          -- python train.py
      - name: Pack the run
        if: failure()
        run: mleak pack captures -o run.mleak.zst
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: leaks
          path: |
            leaks.html
            run.mleak.zst
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: leaks.sarif
