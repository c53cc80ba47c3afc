"""Heads known from elsewhere. A trail that was cut short or rewritten whole lacks them."""

import json
import re
import subprocess
from pathlib import Path

from kappaloop.errors import InputError, Unfinished
from kappaloop.record.trail import SUFFIX


def given_head(text: str) -> str:
    head = text.strip().lower()
    if not re.fullmatch("[0-9a-f]{12,64}", head):
        raise InputError(
            f"--head {text[:70]!r} is no hash. Give a head that `kappaloop audit verify` printed, "
            "or at least its first 12 digits."
        )
    return head


def hashes_at(root: Path, ref: str) -> dict[str, list[str]]:
    """The entries' hashes in each trail, as a git commit has it."""
    commit = _git(root, ref, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    files = _git(root, ref, "ls-tree", "-z", "--name-only", commit.strip(), "state/").split("\0")
    return {
        Path(file).name.removesuffix(SUFFIX): _hashes(
            _git(root, ref, "cat-file", "blob", f"{commit.strip()}:./{file}"), ref, file
        )
        for file in files
        if file.endswith(SUFFIX)
    }


def _hashes(text: str, ref: str, file: str) -> list[str]:
    try:
        # A commit may hold git's conflict markers, and then both branches' entries count.
        return [str(json.loads(line)["hash"]) for line in text.split("\n") if line.startswith("{")]
    except (ValueError, KeyError, RecursionError):
        raise InputError(f"{file} is damaged in {ref}. Compare with an earlier commit.") from None


def _git(root: Path, ref: str, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
    except OSError:
        raise Unfinished("--against needs git. Install it, or use --head HASH.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(
            f"git cannot read {ref!r} here ({said}). Name a commit, branch or tag of this "
            "repository; a shallow clone may need `git fetch` first."
        )
    return done.stdout.decode(errors="replace")
