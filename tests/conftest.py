import gc
import os
import shutil
import signal

import pytest
from fake_judge import fake_judge  # noqa: F401
from workbench import Bench

_OURS = ("KAPPALOOP_", "OPENAI_", "ANTHROPIC_", "OPENROUTER_", "AZURE_", "AWS_", "CLOUD", "GOOGLE_")

# The tests already use every core, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


_SLOWEST = {"state_machine", "twins", "installed", "swaps", "walks", "browser", "durability"}


def pytest_collection_modifyitems(items):
    """The long files start first, so that no core is left to finish one alone."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in _SLOWEST)


def pytest_collection_finish():
    """Spare each search for cycles the libraries that collection has loaded."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """No test may meet the developer's keys, database or webhook."""
    for name in list(os.environ):
        if name.startswith(_OURS) and not name.startswith("KAPPALOOP_TEST_"):
            monkeypatch.delenv(name)
    # The clouds' libraries would otherwise look for credentials at a metadata address.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("KAPPALOOP_ACTOR", "tester")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "workspace")


@pytest.fixture(scope="session")
def frozen_once():
    """Filled by the first test that needs it, so that it is made in a clean environment."""
    return []


@pytest.fixture
def frozen(bench, frozen_once, tmp_path_factory):
    if not frozen_once:
        frozen_once.append(Bench(tmp_path_factory.mktemp("frozen")).freeze())
    shutil.copytree(frozen_once[0].root, bench.root, dirs_exist_ok=True)
    bench.made = frozen_once[0].made
    return bench
