# Copy this to .github/workflows/journal.yml in the journal's private repository.
# Variable: JOURNAL_SOURCE, the git URL of this program; JOURNAL_SOURCE_REF pins a tag or commit.
# Secrets: JOURNAL_KEY, and ANTHROPIC_API_KEY or OPENAI_API_KEY.
name: Consolidate the journal

on:
  schedule:
    - cron: "17 3 * * *" # UTC
  workflow_dispatch:

permissions:
  contents: write

concurrency: journal

jobs:
  consolidate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - name: Install
        env:
          SOURCE: ${{ vars.JOURNAL_SOURCE }}
          REF: ${{ vars.JOURNAL_SOURCE_REF }}
        run: |
          git clone --quiet -- "${SOURCE:?set the variable JOURNAL_SOURCE}" program
          git -C program checkout --quiet "${REF:-HEAD}"
          program/deploy/install
      - name: Consolidate
        env:
          JOURNAL_REMOTE: ${{ github.server_url }}/${{ github.repository }}.git
          JOURNAL_GIT_TOKEN: ${{ github.token }}
          JOURNAL_DEVICE: github-actions
          JOURNAL_KEY: ${{ secrets.JOURNAL_KEY }}
          JOURNAL_MODEL: ${{ vars.JOURNAL_MODEL }}
          JOURNAL_SCHEDULE: ${{ vars.JOURNAL_SCHEDULE }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: program/deploy/run once
