import secrets
import shutil
from itertools import count

import pytest
from drawn_bench import DrawnBench


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    """No command can choose a look's seed, so the tests fix the source of chance."""
    seeds = count()
    monkeypatch.setattr(secrets, "token_hex", lambda size=32: f"{next(seeds):0{2 * size}x}")


@pytest.fixture
def fresh(tmp_path):
    return DrawnBench(tmp_path / "workspace")


@pytest.fixture(scope="session")
def made_once():
    return {}


def _copy_of(name, make, fresh, made_once, tmp_path_factory):
    if name not in made_once:
        made_once[name] = DrawnBench(tmp_path_factory.mktemp(name)).calibrated()
        make(made_once[name])
    made = made_once[name]
    shutil.copytree(made.root, fresh.root, dirs_exist_ok=True)
    fresh.made, fresh.truth, fresh.said = made.made, dict(made.truth), dict(made.said)
    return fresh


@pytest.fixture
def ready(fresh, made_once, tmp_path_factory):
    return _copy_of("ready", lambda bench: None, fresh, made_once, tmp_path_factory)


@pytest.fixture
def opened(fresh, made_once, tmp_path_factory):
    """A look at a judge that is never wrong."""
    return _copy_of("opened", DrawnBench.open, fresh, made_once, tmp_path_factory)


@pytest.fixture
def passed(fresh, made_once, tmp_path_factory):
    def make(bench):
        bench.open()
        bench.finish()

    return _copy_of("passed", make, fresh, made_once, tmp_path_factory)
