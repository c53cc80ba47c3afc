import shutil

import pytest
from unsure import prepare
from workbench import Bench


@pytest.fixture(scope="session")
def deferring_once():
    return []


@pytest.fixture
def deferring(bench, deferring_once, tmp_path_factory):
    """A frozen, recorded judge that defers by its confidence."""
    if not deferring_once:
        deferring_once.append(Bench(tmp_path_factory.mktemp("deferring")))
        prepare(deferring_once[0], gate__min_coverage=0.4).run("run", code=0)
    shutil.copytree(deferring_once[0].root, bench.root, dirs_exist_ok=True)
    bench.made = deferring_once[0].made
    return bench
