"""The two GitHub workflows that `init --ci github` writes.

No `${{ }}` stands inside a script: whatever comes from outside reaches the shell as a variable.
"""

import json
import re
from pathlib import Path

from kappaloop.errors import InputError

# Other characters mean something in a path filter or an expression.
_PLAIN_PATH = re.compile(r"[\w. /-]+")

_INSTALL = """\
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install kappaloop
        working-directory: .
        env:
          SOURCE: ${{ vars.KAPPALOOP_SOURCE }}
        # kappaloop is not on PyPI, so a package of that name there would be someone else's.
        run: |
          case "$SOURCE" in
            . | ./* | ../* | /* | *://*) pip install --quiet -- "$SOURCE" ;;
            *)
              echo "::error::Set the repository variable KAPPALOOP_SOURCE to a path \\
          (./vendor/kappaloop) or a git URL (git+https://HOST/OWNER/kappaloop@COMMIT). \\
          A pull request from a fork gets no variables: for those, write it into this file."
              exit 1
              ;;
          esac"""

_KEYS = """\
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          KAPPALOOP_API_KEY: ${{ secrets.KAPPALOOP_API_KEY }}
          # Without its address, a gateway's key and your items would go to the vendor.
          OPENROUTER_BASE_URL: ${{ secrets.OPENROUTER_BASE_URL || vars.OPENROUTER_BASE_URL }}
          OPENAI_BASE_URL: ${{ secrets.OPENAI_BASE_URL || vars.OPENAI_BASE_URL }}
          ANTHROPIC_BASE_URL: ${{ secrets.ANTHROPIC_BASE_URL || vars.ANTHROPIC_BASE_URL }}"""

_UNSET_EMPTY = """\
          # The SDKs in a judge's own program would take an empty variable for an address.
          for name in {OPENROUTER,OPENAI,ANTHROPIC}_BASE_URL; do
            [ -n "${!name}" ] || unset "$name"
          done"""

_AS_TEXT = """\
          # The output may quote items, which the runner must not take for its own commands.
          token="$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')"
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT"""

_SUMMARY = """\
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: kappaloop audit report --format markdown >> "$GITHUB_STEP_SUMMARY\""""

CHECK = """\
# Is the record sound, and may certified judges still gate? It commits nothing and takes no look.
name: "kappaloop check<WHERE>"

on: pull_request

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: <FOLDER>

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
<INSTALL>
      - name: Verify the record
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: kappaloop audit verify --against "$BASE"
      - name: Measure what changed
        env:
<KEYS>
        run: |
<UNSET_EMPTY>
<AS_TEXT>
          # Exit 1 is a judge that may not gate. The next step says whether that fails the build.
          kappaloop run --no-holdout || [ "$?" = 1 ]
      - name: May every judge gate?
        if: ${{ !cancelled() }}
        run: kappaloop check --once-certified
<SUMMARY>
"""

MONTHLY = """\
# Takes new samples, checks for a swapped model, and commits the trail whatever the result.
name: "kappaloop monthly<WHERE>"

on:
  # A due date falls on any day of the month, so the job runs each week and when a sample lands.
  # In a public repository, GitHub turns a schedule off after 60 days with no activity.
  schedule:
    - cron: "17 6 * * 1"
  push:
    paths:
      - <SAMPLES>
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }} ${{ github.ref }}

defaults:
  run:
    shell: bash
    working-directory: <FOLDER>

jobs:
  monitor:
    if: >-
      github.event_name == 'schedule' ||
      github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v5
        with:
          # The branch's tip, with whatever an earlier run has committed since this one was queued.
          ref: ${{ github.ref }}
          persist-credentials: false
<INSTALL>
      - name: Install PostgreSQL's driver, if the database needs it
        env:
          DATABASE: ${{ secrets.KAPPALOOP_DATABASE_URL }}
        run: |
          if [ -n "$DATABASE" ]; then pip install --quiet "psycopg[binary]>=3.2"; fi
      - name: Verify the record
        run: kappaloop audit verify
      - name: Take the steps that are due
        env:
          KAPPALOOP_ACTOR: github-actions
          KAPPALOOP_WEBHOOK_URL: ${{ secrets.KAPPALOOP_WEBHOOK_URL }}
          KAPPALOOP_DATABASE_URL: ${{ secrets.KAPPALOOP_DATABASE_URL }}
<KEYS>
        run: |
<UNSET_EMPTY>
<AS_TEXT>
          code=0
          kappaloop run --once-certified ${KAPPALOOP_WEBHOOK_URL:+--notify} \\
            2> "$RUNNER_TEMP/errors" || code=$?
          cat "$RUNNER_TEMP/errors"
          # A refused sample needs a person, even while the judge may still gate.
          if [ "$code" = 0 ] && grep -q '^error:' "$RUNNER_TEMP/errors"; then code=1; fi
          exit "$code"
      - name: Commit the trail
        if: ${{ always() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -z "$(git status --porcelain -- state)" ]; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add -- state
          git commit --quiet --message "Record kappaloop's scheduled steps" -- state
          recorded="$(git rev-parse HEAD)"
          gh auth setup-git
          if git push --quiet origin "HEAD:$GITHUB_REF"; then exit 0; fi
          if git pull --quiet --rebase --autostash origin "$GITHUB_REF" &&
            git push --quiet origin "HEAD:$GITHUB_REF"; then exit 0; fi
          # The branch is protected, or has steps of its own. A demotion must not be lost to that.
          git rebase --abort 2> /dev/null || true
          branch="kappaloop/record-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git push --quiet origin "$recorded:refs/heads/$branch"
          echo "error: the trail could not be pushed to $GITHUB_REF. Merge the branch $branch." |
            tee -a "$RUNNER_TEMP/errors"
          exit 1
<SUMMARY>
      - name: Open an issue
        if: ${{ failure() }}
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: "kappaloop<WHERE>: a judge needs attention"
        run: |
          touch "$RUNNER_TEMP/errors"
          {
            echo "From $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
            echo
            # Indented, it is a code block, where no text is a link or a mention.
            { cat "$RUNNER_TEMP/errors"; kappaloop status 2>&1 || true; } |
              sed -n '1,300s/^/    /p'
          } > "$RUNNER_TEMP/issue.md"
          number="$(gh issue list --state open --search "kappaloop in:title" --json number,title \\
            --jq 'map(select(.title == env.TITLE))[0].number // empty')"
          if [ -n "$number" ]; then
            gh issue comment "$number" --body-file "$RUNNER_TEMP/issue.md"
          else
            gh issue create --title "$TITLE" --body-file "$RUNNER_TEMP/issue.md"
          fi
"""


def repository_of(root: Path) -> Path | None:
    """The top of the git repository that holds the workspace."""
    root = root.resolve()
    return next((top for top in (root, *root.parents) if (top / ".git").exists()), None)


def workflows(root: Path) -> dict[str, str]:
    """Each workflow's text, by its path from the workspace. GitHub reads only the repository's."""
    inside = root.resolve().relative_to(repository_of(root) or root.resolve())
    folder, nested = inside.as_posix(), bool(inside.parts)
    if not _PLAIN_PATH.fullmatch(folder):
        problem = "a workflow cannot name this folder. Use letters, digits, spaces, ., - and _."
        raise InputError.at(inside, None, problem)
    values = {
        "INSTALL": _INSTALL,
        "KEYS": _KEYS,
        "UNSET_EMPTY": _UNSET_EMPTY,
        "AS_TEXT": _AS_TEXT,
        "SUMMARY": _SUMMARY,
        "WHERE": f" ({folder})" * nested,
        "FOLDER": json.dumps(folder, ensure_ascii=False),
        "SAMPLES": json.dumps((inside / "gold/samples/**").as_posix(), ensure_ascii=False),
    }
    home = "../" * len(inside.parts) + ".github/workflows"
    suffix = "".join(f".{part}" for part in inside.parts).replace(" ", "_")
    return {
        f"{home}/kappaloop-{name}{suffix}.yml": re.sub("<([A-Z_]+)>", lambda m: values[m[1]], text)
        for name, text in (("check", CHECK), ("monthly", MONTHLY))
    }
