# Copy this to .github/workflows/, and set the variable NILWATCH_ARCHIVE to where you keep the archive.
name: nilwatch
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    services:
      redis:
        image: redis:8
        ports: ["6379:6379"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - name: Unpack nilwatch
        shell: bash
        env:
          ARCHIVE: ${{ vars.NILWATCH_ARCHIVE }}
        run: |
          mkdir "$RUNNER_TEMP/nilwatch"
          curl --fail --silent --show-error --location "$ARCHIVE" | tar -xz -C "$RUNNER_TEMP/nilwatch" --strip-components 1
          echo "$RUNNER_TEMP/nilwatch/bin" >>"$GITHUB_PATH"
      - name: Run the tests
        run: nilwatch check --provoke --sarif nilwatch.sarif -- mvn -B test
      - name: Show the findings at their lines
        if: ${{ !cancelled() && hashFiles('nilwatch.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: nilwatch.sarif
          category: nilwatch
