import shutil
from functools import partial

import pytest
from live_judge import LiveJudge
from loopback import Loopback, verdict
from remembered import remembered_intervals  # noqa: F401
from workbench import Bench

from kappaloop.judges import calls


def by_parity(call):
    """Passes the items whose number is even."""
    return verdict("pass" if call.data.get("output", "")[-1:] in "02468" else "fail")


@pytest.fixture(autouse=True)
def server(clean_environment, monkeypatch):
    """Every test has its providers pointed at loopback, and waits little between retries."""
    monkeypatch.setattr(calls, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(calls, "LONGEST_WAIT", 0.004)
    with Loopback(by_parity) as loopback:
        loopback.point(monkeypatch)
        yield loopback


@pytest.fixture(
    params=["openai:gpt-4o-mini", "openrouter:qwen/qwen3-32b", "anthropic:claude-haiku-4-5"]
)
def model(request):
    return request.param


@pytest.fixture
def silence(monkeypatch):
    """Sets how many seconds a server may say nothing. No test can wait for the real number."""
    assert calls.SILENCE < 60
    return partial(monkeypatch.setattr, calls, "SILENCE")


@pytest.fixture
def judge(tmp_path):
    return partial(LiveJudge, tmp_path)


def as_the_raters(call):
    return verdict("yes" if int(call.data["text"][-5:-1]) % 2 else "no")


def small_live_judge(root):
    bench = Bench(root)
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:gpt-4o-2024-08-06")
    bench.set("gate.min_items", 20)
    bench.add(20, split="calibration")
    bench.add(20, split="holdout")
    return bench


@pytest.fixture
def live(tmp_path, server):
    """A live judge that agrees with the raters, and has not been measured."""
    server.answer = as_the_raters
    return small_live_judge(tmp_path / "live")


@pytest.fixture(scope="session")
def certified_once(tmp_path_factory):
    with Loopback(as_the_raters) as loopback, pytest.MonkeyPatch.context() as patch:
        loopback.point(patch)
        patch.delenv("KAPPALOOP_DATABASE_URL", raising=False)
        bench = small_live_judge(tmp_path_factory.mktemp("certified"))
        bench.run("run", code=0)
    return bench


@pytest.fixture
def certified(certified_once, tmp_path, server):
    """The same judge, frozen."""
    server.answer, bench = as_the_raters, Bench(tmp_path / "certified")
    shutil.copytree(certified_once.root, bench.root, dirs_exist_ok=True)
    bench.made = certified_once.made
    return bench
