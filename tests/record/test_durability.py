"""A step is recorded whole or not at all: under kills, beside other steps, and on a full disk."""

import errno
import gc
import os
import random
import resource
import signal
import time
from collections import Counter
from itertools import count

import pytest

from kappaloop import KappaloopError, Workspace

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")]
ENGINES = ("sqlite", "postgresql")


def start(action):
    """Run `action` in a process of its own, which exits as the command would."""
    if child := os.fork():
        return child
    code = 70
    gc.disable()  # A collection would copy every page of the parent.
    try:
        code = action().exit_code
    except KappaloopError as error:
        code = error.exit_code
    finally:
        os._exit(code)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def sound(checkout):
    found = Workspace(checkout.root).audit_verify()
    assert found.verified, found
    return found


@pytest.mark.parametrize(
    ("sql", "kills"),
    [(own, 100) for own in ENGINES],
    indirect=["sql"],
)
def test_kills_at_random_moments_leave_each_step_whole_or_absent(calibrated, sql, kills):
    """`recalibrate` after an edit records two entries, the change and the measurement."""
    calibrated.edit_prompt()
    calibrated.rejudge()
    # Taken once here, so that no child spends its time on imports.
    Workspace(calibrated.copy(calibrated.root.with_name("copy")).root).recalibrate()
    rng, outcomes, verified, span, own = random.Random(0), Counter(), set(), 0.05, None
    while outcomes["whole"] + outcomes["absent"] < kills or not outcomes["whole"]:
        # A step that was killed is tried again in what it left behind.
        own = own or calibrated.copy(calibrated.root.with_name("copy"))
        child = start(Workspace(own.root).recalibrate)
        time.sleep(rng.uniform(0.2, 1) * span)
        os.kill(child, signal.SIGKILL)
        code = wait(child)
        assert code in (0, -signal.SIGKILL)
        files = (*own.committed().items(), any(own.root.glob("state/*.pending")))
        if files not in verified:
            sound(own)
            verified.add(files)
        whole = own.steps() != ["calibrate"]
        outcomes["finished" if code == 0 else "whole" if whole else "absent"] += 1
        span *= 0.7 if whole else 1.05  # So the kills fall within the step, on any machine.
        if whole:
            assert own.steps() == ["calibrate", "change", "recalibrate"]
            assert Workspace(own.root).check().dimensions["quality"].state == "holdout-confirm"
            own = None
    assert outcomes["absent"], outcomes


def failing_at(turn, failure, action):
    """`action`, with `failure` in place of one renaming, the call that ends each write."""

    def patched():
        calls, replace = count(1), os.replace
        os.replace = lambda *paths: failure() if next(calls) == turn else replace(*paths)
        result = action()
        return result if next(calls) > turn else os._exit(99)

    return patched


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def finishes_after(own, before, sql):
    """Nothing is lost, and the next command ends with exactly one look. Was the step whole?"""
    notes, whole = sound(own).notes, own.steps() == ["calibrate", "confirm"]
    assert Workspace(own.root).check().exit_code == (0 if whole else 1)
    after = own.committed()
    assert after[own.trail_path.name].startswith(before[own.trail_path.name])
    assert before.keys() <= after.keys()
    lags = whole and after[own.lock_path.name] == before[own.lock_path.name]
    assert any("before it wrote the lock file" in note for note in notes) == lags
    assert Workspace(own.root).run().dimensions["quality"].certificate.looks == 1
    assert own.steps() == ["calibrate", "confirm"] and sql.follows(own)
    assert '"frozen"' in own.lock_path.read_text()
    assert not [*own.root.glob("state/**/*.tmp"), *own.root.glob("state/*.pending")]
    sql(own, "DELETE FROM kappaloop_look")
    return whole


@pytest.mark.parametrize(
    ("failure", "expected"), [(die, -signal.SIGKILL), (no_space, 3)], ids=["kill", "full"]
)
def test_a_failure_at_each_write_loses_nothing(calibrated, sql, failure, expected):
    before, outcomes = calibrated.committed(), []
    for turn in count(1):
        own = calibrated.copy(calibrated.root.with_name("copy"))
        if (code := wait(start(failing_at(turn, failure, Workspace(own.root).confirm)))) == 99:
            break
        outcomes.append(finishes_after(own, before, sql))
        assert code == expected
    assert outcomes == [False] * 5 + [True]  # Three objects, the marker, the trail; the lock.


def test_files_that_cannot_grow_lose_nothing(calibrated, sql):
    """The kernel's own refusal, which reaches SQLite too, and leaves writes half done."""
    before, codes = calibrated.committed(), set()
    for most in (0, 3_000, 20_000, 10**6):
        own = calibrated.copy(calibrated.root.with_name("copy"))

        def limited(own=own, most=most):
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
            return Workspace(own.root).confirm()

        codes.add(code := wait(start(limited)))
        assert finishes_after(own, before, sql) == (code == 0)
    assert codes == {0, 3}


def test_of_eight_looks_at_once_one_is_taken(calibrated, sql):
    (calibrated.root / "state/kappaloop.db").unlink()
    children = [start(Workspace(calibrated.root).confirm) for _ in range(8)]
    assert sorted(map(wait, children)) == [0, *[2] * 7]
    assert calibrated.steps() == ["calibrate", "confirm"] and sql.follows(calibrated)
    sound(calibrated)


def test_eight_steps_at_once_are_all_recorded_and_no_reader_sees_one_half_done(certified, sql):
    workspace, folders = Workspace(certified.root), []
    for name in map(str, range(8)):
        certified.add(30, sample=name)
        folders.append((certified.root / "gold/samples" / name).rename(certified.root / name))
    children = {start(lambda own=own: workspace.monitor(own)) for own in folders}
    while children:
        assert workspace.check().exit_code == 0
        child, status = os.waitpid(min(children), os.WNOHANG)
        children -= {child}
        assert status == 0
        time.sleep(0.2)
    assert sorted(entry["details"]["sample"] for entry in certified.trail()[2:]) == list("01234567")
    assert sound(certified) and sql.follows(certified)


def test_eight_checkouts_start_on_one_new_server_at_once(calibrated, postgresql, tmp_path):
    copies = [calibrated.copy(tmp_path / f"copy-{n}") for n in range(8)]
    children = [start(Workspace(own.root).confirm) for own in copies]
    assert list(map(wait, children)) == [0] * 8
    assert postgresql(calibrated, "SELECT count(*) FROM kappaloop_entry") == [16]
    assert all(sound(own) and postgresql.follows(own) for own in copies)
