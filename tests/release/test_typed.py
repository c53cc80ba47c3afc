"""The package's types serve those who read them at run time, and those who check a program."""

import re
import subprocess
import sys
import typing

import pytest
from release.surface import exported_callables

CALLABLES = exported_callables()

# Under --strict, a function that returns Any as a declared type is an error too.
PROGRAM = """
from kappaloop import KappaloopError, Workspace, calibration_report, cohens_kappa

workspace = Workspace("evals")
report = calibration_report(["no", "yes"], ["no", "yes"])


def kappa() -> float:
    return cohens_kappa(["no", "yes"], ["no", "yes"], labels=["no", "yes"], weights="linear")


def figures() -> tuple[float | None, float | None, float | None, tuple[float, float] | None]:
    return report.kappa, report.human_kappa, report.agreement, report.interval


def counts() -> tuple[int, int, list[str], list[list[int]] | None, list[str]]:
    return report.n, report.unanswered, report.labels, report.confusion, report.notes


def passed() -> bool:
    return report.passed and all(each.passed for each in report.conditions)


def disagreements() -> list[tuple[object, str, str | None, dict[str, str]]]:
    return [(each.id, each.gold, each.verdict, each.ratings) for each in report.disagreements]


def added() -> int:
    return workspace.import_("results.csv", dimension="quality").added["quality"]["labels"]


def may_gate() -> bool:
    return workspace.check().dimensions["quality"].may_gate


def measured() -> int:
    status = workspace.check().dimensions["quality"]
    return status.measurement.n if status.measurement else 0


def attributed() -> str:
    clusters = workspace.attribute(show=True).dimensions["quality"].clusters
    return clusters[0].title if clusters else ""


def found_by_run() -> int:
    clusters = workspace.run(holdout=False).dimensions["quality"].clusters
    return clusters[0].size if clusters else 0


def exit_code() -> int:
    try:
        return workspace.confirm().exit_code
    except KappaloopError as error:
        return error.exit_code


report.kapa  # misspelt
workspace.check().exit_cod  # misspelt
workspace.check().dimensions["quality"].may_gait  # misspelt
workspace.attribute().dimensions["quality"].clustres  # misspelt
workspace.run().dimensions["quality"].clustres  # misspelt
"""


@pytest.mark.parametrize("name", CALLABLES)
def test_type_hints_resolve(name):
    assert "return" in typing.get_type_hints(CALLABLES[name])


@pytest.mark.slow
def test_mypy_accepts_documented_attributes_and_rejects_misspelt_ones(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # A user has none of this project's settings or plugins. The SDKs would only cost time.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\n[mypy-anthropic.*,openai.*]\nfollow_imports = skip\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = re.findall(r"^(.+):(\d+): error: .*\[([\w-]+)\]$", done.stdout, re.MULTILINE)
    misspelt = [
        ("program.py", str(number), "attr-defined")
        for number, line in enumerate(PROGRAM.splitlines(), 1)
        if line.endswith("# misspelt")
    ]
    assert errors == misspelt, done.stdout + done.stderr
