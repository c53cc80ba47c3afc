"""The database follows the files, remembers looks and verdicts, and is not needed to read."""

import subprocess
import sys
from collections import Counter

import pytest
from loopback import Loopback, verdict

pytestmark = pytest.mark.slow

URL = "KAPPALOOP_DATABASE_URL"


@pytest.mark.parametrize("sql", ["sqlite", "postgresql"], indirect=True)
def test_the_migrations_make_the_schema_of_the_models(certified, sql):
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext
    from sqlalchemy import inspect
    from sqlmodel import SQLModel

    certified.run("run", code=0)
    options = {"version_table": "kappaloop_version", "compare_server_default": True}
    with sql.connect(certified) as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert context.get_current_revision() == "0002"
        assert compare_metadata(context, SQLModel.metadata) == []
        for name, table in SQLModel.metadata.tables.items():  # Alembic does not compare these.
            key = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_a_database_from_a_later_release_is_refused(calibrated, sql):
    calibrated.run("run", "--no-holdout", code=0)
    sql(calibrated, "UPDATE kappaloop_version SET version_num = '0999'")
    assert "later kappaloop" in calibrated.run("confirm", code=2).err
    assert calibrated.steps() == ["calibrate"]


def test_the_copy_can_be_queried_and_goes_with_its_trail(story, sql):
    story.run("run", code=1)
    failed = "SELECT step FROM kappaloop_entry WHERE kappa < 0.6 ORDER BY seq"
    assert sql(story, failed) == ["calibrate", "monitor", "monitor"]
    story.trail_path.unlink()
    story.lock_path.unlink()
    story.run("run", "--dry-run")
    assert sql(story, failed) == []
    keys = sql(story, "SELECT entry FROM kappaloop_look")
    assert Counter(key.rpartition(":")[0] for key in keys) == {"": 5, "shown": 1}


def test_a_damaged_file_is_named_and_can_be_thrown_away(calibrated):
    (file := calibrated.root / "state/kappaloop.db").write_text("not a database " * 99)
    calibrated.run("status", code=0)
    assert "move it away" in calibrated.run("confirm", code=3).err
    file.unlink()
    calibrated.run("confirm", code=0)


def test_checkouts_on_one_server_share_their_looks(calibrated, postgresql, tmp_path):
    for errors in (20, 21, 22):
        own = calibrated.copy(tmp_path / f"copy-{errors}")
        own.edit_prompt("Role", f"Take {errors}.")
        own.rejudge(own.side("holdout")[:errors])
        own.run("run", code=1)
    assert "3 looks at it failed" in calibrated.run("confirm", code=2).err


def test_a_verdict_is_paid_for_once(fresh, sql, tmp_path, monkeypatch):
    """On a server, by any of the checkouts that share it."""
    fresh.set("judge.verdicts", None)
    fresh.set("judge.model", "openai:gpt-4o-2024-08-06")

    def answer(call):
        return verdict("yes" if int(call.data["text"][-2]) % 2 else "no", "Odd text: \0 \ud83d")

    second = fresh.copy(tmp_path / "second") if sql.url else fresh
    with Loopback(answer) as server:
        server.point(monkeypatch)
        fresh.run("calibrate", code=0)
        fresh.trail_path.unlink()
        fresh.lock_path.unlink()
        second.run("calibrate", code=0)
        assert len(server.calls) == 40


def test_a_connection_that_was_dropped_while_the_judge_ran(fresh, postgresql, monkeypatch):
    fresh.set("judge.verdicts", None)
    fresh.set("judge.model", "openai:gpt-4o-2024-08-06")
    fresh.set("judge.concurrency", 1)
    idle = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state = 'idle'"

    def answer(call):
        dropped.extend([] if dropped else postgresql(fresh, idle))
        return verdict("yes" if int(call.data["text"][-2]) % 2 else "no")

    dropped = []
    with Loopback(answer) as server:
        server.point(monkeypatch)
        fresh.run("calibrate", code=0)
    assert any(dropped)


@pytest.mark.parametrize(
    ("url", "code", "clue"),
    [
        ("hunter2", 2, "not a database URL"),
        ("mysql://me:hunter2@/db", 2, "not a database URL"),
        ("postgresql://me:x@hunter2@/db?host={folder}", 2, "%40"),
        ("postgresql://me:hunter2@/db?host={folder}", 3, "Check the URL and server"),
    ],
)
def test_a_bad_url_stops_a_step_and_not_a_check(certified, monkeypatch, url, code, clue):
    monkeypatch.setenv(URL, url.format(folder=certified.root))  # It holds no server's socket.
    refusal = certified.run("run", code=code).text
    assert clue in refusal and "hunter2" not in refusal
    certified.run("check", code=0)


_IMPORTS = """
import sys
from importlib.metadata import entry_points

main = entry_points(group="console_scripts")["kappaloop"].load()

def imports(*command):
    try:
        main(command)
    except SystemExit as stop:
        assert not stop.code, command
    return set(sys.modules)

heavy = {"sqlmodel", "sqlalchemy", "alembic", "psycopg", "openai", "anthropic"}
assert not imports("check") & {*heavy, "numpy", "rich.console"}
assert not imports("agree", "gold/labels.csv", "gold/verdicts/quality.csv") & heavy
assert not imports("audit", "verify") & heavy
"""


def test_check_agree_and_verify_import_no_database_and_no_sdk(certified):
    command = [sys.executable, "-c", _IMPORTS]
    done = subprocess.run(command, cwd=certified.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
