# Builds the wheel for a tag, tries it, and attaches it to a draft release.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/wheel
      - name: Install it, and measure the CPU's cases
        working-directory: ${{ runner.temp }}
        run: |
          python3 -m venv trial
          trial/bin/pip install "$GITHUB_WORKSPACE"/dist/*.whl
          test "$(trial/bin/cudacost --version)" = "cudacost ${GITHUB_REF_NAME#v}"
          trial/bin/cudacost run --filter row_sum/cpu --out trial.json
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl

  # Apart from the build, so that nothing which that downloads can write to the repository.
  draft:
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: wheel
      - run: gh release create "$GITHUB_REF_NAME" ./*.whl --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
