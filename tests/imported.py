"""What the public API makes of a user's files."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from workbench import read_csv

from kappaloop import Workspace


@dataclass
class Imported:
    """The files of a new workspace. Labels are (id, dimension, rater, label, note), sorted."""

    items: dict
    ratings: list
    adjudications: list
    verdicts: list
    notes: list


def imported(*files, **options):
    with tempfile.TemporaryDirectory() as name:
        notes, root = Workspace(name).import_(*files, **options).notes, Path(name)

        def labels(pattern, note="note"):
            rows = (row for path in root.glob(pattern) for row in read_csv(path))
            keys = ("id", "dimension", "rater", "label", note)
            return sorted(tuple(row.get(key, "") for key in keys) for row in rows)

        lines = (
            line for p in root.glob("gold/items.jsonl") for line in p.read_bytes().splitlines()
        )
        return Imported(
            {item.pop("id"): item for item in map(json.loads, lines)},
            labels("gold/labels.csv"),
            labels("gold/adjudicated.csv"),
            labels("gold/verdicts/*.csv", "explanation"),
            notes,
        )


def agree(*files, **options):
    return Workspace().agree(*files, **options)


def left_out(notes):
    """How many of each kind of thing the user is told were not taken."""
    found = (re.match(r"Left out: (.*) \((\d+)\)", note) for note in notes)
    return {match[1]: int(match[2]) for match in found if match}


def accounted_for(path, needs_gold=False, **options):
    """The labels that an import would write, and those that the user is told it would not.

    `needs_gold` is for an export of the quiz that holds verdicts alone.
    """
    with tempfile.TemporaryDirectory() as name:
        (gold := Path(name, "gold.csv")).write_text("id,label\nq1,pass\nq2,fail\nq3,fail\n")
        files = [gold, path] if needs_gold else [path]
        plan = Workspace(name).import_(*files, dry_run=True, **options)
    taken = sum(n.get("labels", 0) + n.get("verdicts", 0) for n in plan.added.values())
    return taken + sum(left_out(plan.notes).values())
