from contextlib import closing, contextmanager
from datetime import UTC, datetime

import pytest
import time_machine
from postgres import binaries, postgres
from records import Checkout
from remembered import remembered_intervals  # noqa: F401

URL = "KAPPALOOP_DATABASE_URL"


@contextmanager
def as_of(moment=None, actor="dev-1"):
    """For fixtures that are made before a test's own environment is."""
    moment = datetime.fromisoformat(moment).replace(tzinfo=UTC) if moment else datetime.now(UTC)
    with pytest.MonkeyPatch.context() as patch, time_machine.travel(moment, tick=False):
        patch.setenv("KAPPALOOP_ACTOR", actor)
        patch.delenv(URL, raising=False)
        yield


@pytest.fixture(scope="session")
def _story(tmp_path_factory):
    """Twelve steps through all eight states, in the first months of 2025."""
    own = Checkout(tmp_path_factory.mktemp("story"))
    own.add(40, 20, split="calibration")
    own.add(60, 1, split="holdout")
    with as_of("2025-01-05T09:00"):
        own.run("calibrate", code=1)
        own.run("attribute", "--cause", "rubric", code=0)
    with as_of("2025-01-06T09:00", "dev-2"):
        own.edit_prompt()
        own.rejudge(["i0040x"])
        own.run("fix", "--why", "The rubric was vague, as on i0001x and i0041x.", code=0)
        own.run("recalibrate", code=0)
    with as_of("2025-01-07T12:30", "dev-2"):
        own.run("confirm", code=0)
    for day, sample, size, wrong, code in [
        ("02-01", "1", 30, 0, 0),
        ("03-10", "2", 30, 7, 1),
        ("03-12", "2", 170, 0, 0),
    ]:
        with as_of(f"2025-{day}T06:00", "monthly job"):
            own.add(size, wrong, sample=sample)
            own.run("monitor", sample, code=code)
    with as_of("2025-03-20T09:00"):
        own.edit_prompt("Role")
        own.rejudge()
        own.run("recalibrate", code=0)
    with as_of("2025-03-22T09:00"):
        own.run("confirm", code=0)
    with as_of("2025-04-01T06:00", "monthly job"):
        own.add(40, 22, sample="3")
        own.run("monitor", "3", code=1)
    return own


@pytest.fixture
def story(_story, tmp_path):
    return _story.copy(tmp_path / "story")


@pytest.fixture(scope="session")
def _stages(tmp_path_factory):
    own, stages = Checkout(tmp_path_factory.mktemp("fresh")), {}
    own.add(40, split="calibration")
    own.add(60, 1, split="holdout")
    with as_of():
        for stage, step in (("fresh", "calibrate"), ("calibrated", "confirm")):
            stages[stage] = own.copy(tmp_path_factory.mktemp(stage))
            own.run(step, code=0)
    return stages | {"certified": own}


@pytest.fixture
def fresh(_stages, tmp_path):
    return _stages["fresh"].copy(tmp_path / "workspace")


@pytest.fixture
def calibrated(_stages, tmp_path):
    return _stages["calibrated"].copy(tmp_path / "workspace")


@pytest.fixture
def certified(_stages, tmp_path):
    return _stages["certified"].copy(tmp_path / "workspace")


@pytest.fixture(scope="session")
def _server():
    if not binaries():
        pytest.skip("PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql")
    with postgres() as url:
        yield url


class Sql:
    """The record's database, as someone who queries it sees it."""

    def __init__(self, url=None):
        self.url = url

    def connect(self, checkout):
        import sqlalchemy

        url = self.url or f"sqlite:///{checkout.root}/state/kappaloop.db"
        url = url.replace("postgresql:", "postgresql+psycopg:")
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin()

    def __call__(self, checkout, statement):
        with self.connect(checkout) as connection:
            result = connection.exec_driver_sql(statement)
            return result.scalars().all() if result.returns_rows else None

    def follows(self, checkout):
        """Whether it has a copy of exactly this trail."""
        copies = {}
        rows = "SELECT workspace || ' ' || hash FROM kappaloop_entry ORDER BY dimension, seq"
        for workspace, digest in (row.split(" ") for row in self(checkout, rows)):
            copies.setdefault(workspace, []).append(digest)
        return [entry["hash"] for entry in checkout.trail()] in copies.values()


@pytest.fixture
def postgresql(_server, monkeypatch):
    import psycopg

    with closing(psycopg.connect(_server, autocommit=True)) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    monkeypatch.setenv(URL, _server)
    return Sql(_server)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def sql(request):
    """Runs the test on SQLite and, among the slow tests, on PostgreSQL."""
    return request.getfixturevalue("postgresql") if request.param == "postgresql" else Sql()
