import shutil

import pytest
from loopback import Loopback
from remembered import remembered_intervals  # noqa: F401
from support_desk import desk, follows_rules
from workbench import Bench


@pytest.fixture(autouse=True)
def server(clean_environment, monkeypatch):
    with Loopback(follows_rules) as server:
        server.point(monkeypatch)
        yield server


@pytest.fixture(scope="session")
def failed(tmp_path_factory):
    with Loopback(follows_rules) as server, pytest.MonkeyPatch.context() as patch:
        server.point(patch)
        patch.delenv("KAPPALOOP_DATABASE_URL", raising=False)
        bench = desk(tmp_path_factory.mktemp("failed"), calibration=80)
        assert bench.json("run", code=1)["state"] == "fix"
    return bench.root


@pytest.fixture
def due(failed, tmp_path):
    """A judge that lacks one rule, with its fix due."""
    bench = Bench(tmp_path / "due")
    shutil.copytree(failed, bench.root, dirs_exist_ok=True)
    return bench
