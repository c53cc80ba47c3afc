"""What users stored with any release opens, whole, today. Never remake a file in workspaces/.

Each is simulated, and holds a recorded, a live, a panel and a demoted judge, with its database and
the `status --json` that its own release printed. stored_workspace.py makes the next one.
"""

import json
import shutil
from pathlib import Path

import pytest
import time_machine
from loopback import Loopback
from workbench import ROOT, cli

RELEASES = sorted((Path(__file__).parent / "workspaces").glob("*.zip"))
WORDING = ("reason", "advice", "notes", "next")


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def printed(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    found = json.loads(Path("status.json").read_text())["dimensions"]
    last = json.loads(Path("state/live.trail.jsonl").read_text().splitlines()[-1])
    with time_machine.travel(last["at"]) as clock:
        clock.shift(3600)
        yield found


def kept(old, new):
    """Later releases may add keys, and reword sentences."""
    if isinstance(old, dict):
        return all(key in new and (key in WORDING or kept(old[key], new[key])) for key in old)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(kept, old, new))
    return old == new


@pytest.mark.parametrize("database", [True, False])
def test_it_verifies_and_reads_as_it_did(printed, database):
    if not database:
        Path("state/kappaloop.db").unlink()
    assert cli("audit", "verify").code == 0
    now = cli("status", "--json").json["dimensions"]
    assert kept(printed, now)
    assert [name for name, status in now.items() if not status["may_gate"]] == ["drifted"]
    assert cli("audit", "report").code == 0


def test_its_looks_and_paid_verdicts_still_stand(printed, monkeypatch):
    prompt = Path("configs/prompts/live.md")
    before = prompt.read_text()
    with Loopback() as server:
        server.point(monkeypatch)
        assert cli("judge", "gold/samples/2026-12/items.jsonl", "live").code == 0
        prompt.write_text(f"{before}\nBe brief.")
        assert cli("fix", "live", "--why", "An edit").code == 0
        prompt.write_text(before)
        assert cli("recalibrate", "live").code == 0
        assert "which stands" in cli("confirm", "live").text
    assert not server.calls
    assert cli("attribute", "drifted", "--cause", "model").code == 0
    assert cli("audit", "verify").code == 0


@pytest.mark.parametrize("printed", RELEASES[1:], ids=lambda path: path.stem, indirect=True)
def test_a_promoted_challenger_rests_on_its_drawn_look_and_its_cut(printed):
    certificate = cli("check", "scored", "--json").json["dimensions"]["scored"]["certificate"]
    assert (certificate["model"], certificate["pool"]["path"]) == ("second", "pool.jsonl")
    (cut,) = certificate["fitted"]["cuts"]
    assert cut == printed["scored"]["certificate"]["fitted"]["cuts"][0]
    assert cli("audit", "report", "scored").code == 0
    assert "scored@second-1" in Path("kappaloop-report.html").read_text("utf-8")

    labels = Path("gold/looks/scored@second-1/labels.csv")
    labels.write_text(labels.read_text().replace(",yes", ",no", 1))
    assert cli("check", "scored").code == 1


def test_the_example_in_this_repository_verifies(tmp_path):
    assert RELEASES
    for name in ("configs", "gold", "state"):
        shutil.copytree(ROOT / name, tmp_path / name)
    assert cli("-C", tmp_path, "audit", "verify").code == 0
    found = cli("-C", tmp_path, "status", "--json").json["dimensions"].values()
    assert [status["state"] for status in found] == ["monitor", "monitor", "degraded"]
