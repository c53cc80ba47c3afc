"""The workflows' own shell steps, run in fresh clones of a local remote. The data is simulated."""

import os
import shutil
from datetime import UTC, date, datetime, time, timedelta

import pytest
import time_machine
from loopback import Http, Loopback
from production.github_runner import Hub
from workbench import Bench

from kappaloop import Workspace

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.name != "posix" or not (shutil.which("jq") or os.environ.get("CI")),
        reason="the runner's stand-ins need bash and jq",
    ),
]
RUN, VERIFY, CHECK = "Take the steps that are due", "Verify the record", "May every judge gate?"


def start(tmp_path, folder="."):
    hub = Hub(tmp_path / "hub", folder)
    bench = Bench(hub.workspace).freeze()
    bench.run("init", "--ci", "github", code=0)
    hub.push()
    return hub, bench


class Diary:
    """What the team lived through, and from that alone, whether the judge might gate on a day."""

    def __init__(self, clock):
        self.clock, self.today, self.events = clock, None, []

    def on(self, day):
        self.today = date.fromisoformat(f"2025-{day}")
        self.clock.move_to(datetime.combine(self.today, time(6, 17), UTC))

    def note(self, state, *, renewed=False):
        self.events.append((self.today, state, renewed))

    def answer(self, day):
        past = [event for event in self.events if event[0] <= day]
        state = past[-1][1] if past else "calibrate"
        recent = any(renewed and (day - when).days <= 31 for when, _, renewed in past)
        return state, recent and state in ("frozen", "monitor")


@pytest.fixture
def diary():
    with time_machine.travel(0, tick=False) as clock:
        yield Diary(clock)


def test_a_month(tmp_path, diary):
    diary.on("01-06")
    hub, bench = start(tmp_path, "evals/judges")
    diary.on("02-03")
    bench.add(40, 1, sample="2025-02")
    hub.push()
    done = hub.run("monthly", "main")
    assert done.failed == [] and hub.posts == [], done.log
    hub.pull()
    assert (bench.state, bench.trail()[-1]["actor"]) == ("monitor", "github-actions")
    hub.git("switch", "--create", "rubric")
    bench.edit_prompt()
    bench.rejudge(wrong=bench.side("calibration")[:1])
    hub.push()
    assert hub.run("check", "rubric").failed == [CHECK]


def test_a_dimension_that_only_records_fails_no_job(tmp_path):
    hub, bench = start(tmp_path)
    tone = Bench(bench.root, "tone")
    tone.made = bench.made
    tone.add(40, 15, split="calibration")
    hub.push()
    assert hub.run("check").failed == []
    assert hub.run("monthly", "main").failed == [] and hub.posts == []


def test_a_lost_certificate_counts_under_any_name(frozen):
    Bench(frozen.root, "tone")
    frozen.run("check", code=1)
    assert list(frozen.run("check", "--once-certified", "--json", code=0).json["dimensions"]) == [
        "quality"
    ]
    assert "none blocks" in frozen.run("run", "tone", "--once-certified", code=0).err
    frozen.edit_prompt()
    frozen.run("fix", "--why", "A clearer rule.", code=0)
    frozen.run("check", "--once-certified", code=1)
    frozen.config.rename(frozen.config.with_stem("worth"))
    frozen.labels.write_text(frozen.labels.read_text().replace("quality", "worth"))
    assert "worth: calibrate" in frozen.run("check", "--once-certified", code=1).out


def test_a_year(tmp_path, diary):
    diary.on("01-06")
    hub, bench = start(tmp_path, "evals/judges")
    diary.note("frozen", renewed=True)
    shown = []

    def job(name, failed, branch="main"):
        done = hub.run(name, branch)
        assert done.failed == failed, done.log
        shown.append((set(bench.side("holdout")), done.log + done.summary + str(hub.posts)))
        return done

    def month(day, size=40, wrong=1, *, state="monitor"):
        diary.on(day)
        ids = bench.add(size, wrong, sample=f"2025-{day[:2]}")
        hub.push()
        done = job("monthly", [] if state == "monitor" else [RUN])
        hub.pull()
        assert bench.state == state and state in done.summary
        assert bench.trail()[-1]["actor"] == "github-actions"
        diary.note(state, renewed=state == "monitor")
        return ids

    def merge(branch):
        hub.push()
        job("check", [], branch)
        hub.git("switch", "main")
        hub.git("merge", "--no-ff", branch)
        hub.push()

    month("02-03")
    month("03-03")
    tip = hub.git("rev-parse", "HEAD")
    diary.on("03-10")
    job("monthly", [])
    assert hub.posts == []

    # Nobody labels in April: one issue, and then a comment on it.
    for day in ("04-07", "04-14"):
        diary.on(day)
        job("monthly", [RUN])
    assert [(kind, "overdue" in body) for kind, body in hub.posts] == [
        ("create", True),
        ("comment", True),
    ]
    assert hub.git("rev-parse", "main", cwd=hub.remote) == tip
    month("05-05")
    hub.close_issues()

    # A prompt edit fails its pull request until its author has taken the look.
    diary.on("05-12")
    hub.git("switch", "--create", "rubric")
    bench.edit_prompt()
    bench.rejudge(wrong=bench.side("calibration")[:1])
    hub.push()
    assert "holdout-confirm" in job("check", [CHECK], "rubric").summary
    assert Workspace(hub.fresh() / "evals/judges").check().exit_code == 0
    bench.run("fix", "--why", "a clearer rubric", code=0)
    bench.run("run", "--no-holdout", code=0)
    diary.note("holdout-confirm")
    diary.on("05-13")
    bench.run("confirm", code=0)
    diary.note("frozen")
    merge("rubric")
    month("06-09")

    month("07-01", 40, 10, state="degraded")
    assert hub.posts[-1][0] == "create" and "provisionally" in hub.posts[-1][1]
    month("07-08", 160, 0)
    hub.close_issues()
    month("08-04")
    good = hub.git("rev-parse", "HEAD")
    drifted = month("09-01", 60, 30, state="degraded")
    assert hub.posts[-1][0] == "create" and "provisionally" not in hub.posts[-1][1]

    # August's record is sound in itself. Only the base shows that it drops the demotion.
    diary.on("09-02")
    hub.git("switch", "--create", "forget")
    hub.git("restore", "--source", good, "evals")
    hub.push()
    job("check", [VERIFY], "forget")
    hub.git("switch", "main")

    diary.on("09-10")
    hub.git("switch", "--create", "recover")
    first_holdout = set(bench.side("holdout"))
    bench.run("attribute", code=0)
    bench.edit_prompt("Examples", "Mind the new kind of answer.")
    bench.rejudge(also=drifted)
    (bench.root / "gold/samples/2025-09/verdicts.csv").unlink()
    bench.run("fix", "--why", "examples of the new traffic", code=0)
    assert "spent" in bench.run("run", code=1).text
    diary.note("holdout-confirm")
    diary.on("09-22")
    new = bench.add(100, 1)
    bench.run("split", "--renew", code=0)
    bench.run("run", code=0)
    diary.note("frozen", renewed=True)
    assert bench.side("holdout") == new and first_holdout.isdisjoint(new)
    merge("recover")
    for day in ("10-20", "11-20", "12-15"):
        month(day)

    diary.on("12-31")
    auditor = Workspace(hub.fresh() / "evals/judges")
    assert auditor.audit_verify().exit_code == 0
    days = [date(2025, 1, 1) + timedelta(days=n) for n in range(396)]
    for day in days:
        result = auditor.check(at=day.isoformat())
        found = result.dimensions["quality"]
        assert (found.state, found.may_gate) == diary.answer(day), day
        assert result.exit_code == (not found.may_gate)
    # 5 before the freeze, 31 + 3 overdue, 1 for the edit, 7 + 21 demoted, and 16 in the future.
    assert sum(not diary.answer(day)[1] for day in days) == 84
    assert not any(id_[1:] in text for holdout, text in shown for id_ in holdout)


def test_kappaloop_is_never_installed_by_name(tmp_path):
    hub, _ = start(tmp_path)
    for source in ("", "kappaloop", "kappaloop==0.1"):
        hub.context["vars.KAPPALOOP_SOURCE"] = source
        job = hub.run("check")
        assert job.failed[0] == "Install kappaloop" and "KAPPALOOP_SOURCE" in job.log
    hub.context["vars.KAPPALOOP_SOURCE"] = source = "git+https://git.invalid/k@v1; $(exit 1)"
    assert hub.run("check").failed == []
    assert (hub.home / "installs").read_text() == f"install --quiet -- {source}\n"


@pytest.mark.parametrize(("workflow", "kind"), [("check", "vars"), ("monthly", "secrets")])
def test_a_gateways_address_goes_with_its_key(tmp_path, workflow, kind):
    hub, bench = start(tmp_path)
    # A program shows what the job's environment holds, and calls no one.
    seen = tmp_path / "seen"
    (bench.root / "show.sh").write_text(f"env | grep _BASE_URL > {seen}")
    bench.set("judge.verdicts", None)
    bench.set("judge.command", ["sh", "show.sh"])
    hub.push()
    hub.context[f"{kind}.OPENAI_BASE_URL"] = "the-gateway"
    hub.run(workflow)
    assert seen.read_text() == "OPENAI_BASE_URL=the-gateway\n"


def test_a_refused_sample_opens_an_issue_and_reaches_the_webhook(tmp_path):
    hub, bench = start(tmp_path)
    bench.add(10, sample="$(touch pwned) @everyone")
    hub.push()
    posts = []
    with Loopback() as hook:
        hook.routes["/hook"] = lambda body: posts.append(body["text"]) or Http(200, "ok")
        hub.context["secrets.KAPPALOOP_WEBHOOK_URL"] = f"{hook.origin}/hook"
        assert hub.run("monthly").failed == [RUN]
    assert "has 10 labelled items" in posts[0]
    assert "\n    error: quality: sample $(touch pwned) @everyone has 10" in hub.posts[0][1]
    assert not list(hub.home.rglob("pwned"))


@pytest.mark.parametrize("obstacle", ["another commit", "another step", "protection"])
def test_a_demotion_reaches_the_remote_when_the_push_is_refused(tmp_path, obstacle):
    hub, bench = start(tmp_path)
    bench.add(60, 30, sample="2025-01")
    hub.push()

    def meanwhile():
        if obstacle == "protection":
            hook = hub.remote / "hooks/update"
            hook.parent.mkdir(exist_ok=True)
            hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
            hook.chmod(0o755)
            return
        if obstacle == "another step":
            bench.add(4)
            bench.run("split", code=0)
        hub.push()

    hub.before["Commit the trail"] = meanwhile
    job = hub.run("monthly")
    branch = "main" if obstacle == "another commit" else "kappaloop/record-1-1"
    assert job.failed == [RUN] + ["Commit the trail"] * (branch != "main"), job.log
    assert Workspace(hub.fresh(branch)).check().dimensions["quality"].state == "degraded"
    assert "degraded" in hub.posts[0][1] and (branch == "main" or branch in hub.posts[0][1])
