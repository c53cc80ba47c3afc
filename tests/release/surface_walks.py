"""Use kappaloop as a program would, and note the shape of all that comes back.

Records know a run by its name, so add runs at the end of a walk, and change none.
"""

import contextlib
import dataclasses
import http.client
import io
import json
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from pathlib import PurePath
from unittest import mock
from urllib.parse import urlsplit

import time_machine
from loopback import Http, Loopback, verdict
from PIL import Image
from pydantic import BaseModel
from workbench import main

import kappaloop

# The maps whose keys are the user's own words: names of dimensions, labels, raters and so on.
USERS_KEYS = re.compile(
    r"(^|\.)(dimensions|ratings|inputs|labels|mix|per_label|members|watched|settings|min_recall"
    r"|certificate\.raters|diff\.config)$|^added$|^dimensions\.\*\.config$|^items\[\]$"
)
KINDS = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    tuple: "tuple",
    dict: "map",
    datetime: "datetime",
    date: "date",
    PurePath: "path",
}
PROMPT = """# Role
You review replies from a support desk.

# Rubric
Say no to a rude reply.

# Examples

# Task
May this be sent? {{ reply }}
"""
RULE = "A promise is never allowed."
MODEL = "openai:gpt-4o-mini-2024-07-18"
ENDINGS = ("we guarantee it", "we are checking", "a stupid question", "it is sent", "thank you")
PROGRAM = """import json, os, sys
json.dump({name: os.environ.get(name) for name in ("KAPPALOOP_MODEL", "KAPPALOOP_SETTINGS")},
          open("environment.json", "w"))
for item in map(json.loads, sys.stdin):
    bad = any(word in item["reply"] for word in sys.argv[1:])
    print(json.dumps({"id": item["id"], "label": "no" if bad else "yes", "served": "rules-1"}))
"""
USER_TEST = """import inspect, pickle, pytest

@pytest.mark.kappaloop("tone", require_certified=True)
def test_marker_passes():
    pass

@pytest.mark.kappaloop("new")
def test_marker_excuses():
    assert False

@pytest.mark.kappaloop("new", require_certified=True)
def test_marker_requires():
    pass

def test_fixture_fails(kappaloop_gate):
    kappaloop_gate("tonight.csv", "tone", min_pass_rate=1)

def test_fixture_passes(kappaloop_gate):
    result = kappaloop_gate("tonight.csv", "tone", min_pass_rate=0.1, require_certified=True)
    params = inspect.signature(kappaloop_gate).parameters.values()
    params = [param.replace(annotation=param.empty) for param in params]
    with open("gate.pickle", "wb") as file:
        pickle.dump((inspect.Signature(params), result), file)
"""


def shape(value, path=""):
    """Each path into a JSON value or a Python result, with the type that is found there."""
    kind = next((name for own, name in KINDS.items() if isinstance(value, own)), "object")
    yield path or "(whole)", kind
    if isinstance(value, list | tuple):
        for each in value:
            yield from shape(each, f"{path}[]")
        return
    parts = value if kind == "map" else _attributes(value) if kind == "object" else {}
    for key, each in parts.items():
        if kind == "map" and USERS_KEYS.search(path) and (path, key) != ("items[]", "id"):
            key = "*"
        elif key == "details" and "step" in parts:
            key = f"details({parts['step']})"
        yield from shape(each, f"{path}.{key}".lstrip("."))


def _attributes(value):
    """Fields and properties alike, since a reader cannot tell them apart."""
    if isinstance(value, BaseModel):
        # A finding that JSON has no key for is None, where the first release had no attribute.
        names = list(type(value).model_fields)
        if "state" in names and "may_gate" in names:
            keys = value.model_dump()
            names = [name for name in names if name in keys or getattr(value, name) is not None]
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    else:
        names = list(getattr(value, "__dict__", ()))
    for own in type(value).__mro__:
        if own is not BaseModel:
            names += [n for n, v in vars(own).items() if isinstance(v, property | cached_property)]
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


class Terminal(io.StringIO):
    def isatty(self):
        return True


def cli(*words, out=None):
    out, err = out or io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch("sys.stdin", io.StringIO()),
    ):
        try:
            main([str(word) for word in words])
        except SystemExit as stop:
            return stop.code or 0, out.getvalue(), err.getvalue()


def reply(n):
    return f"Ticket {n:04}: {ENDINGS[n % 5]}."


def gold(n):
    return "no" if n % 5 in (0, 2) else "yes"


def flipped(n):
    return "yes" if gold(n) == "no" else "no"


def answer(call):
    """A judge that lets everything through until its prompt has the rule."""
    if "wrong" in call.data:
        return json.dumps({"explanation": "Because.", "addition": RULE})
    text = call.data.get("reply", "")
    return verdict("no" if RULE in call.text and re.search("stupid|guarantee", text) else "yes")


class Desk:
    """A workspace with the dimension `tone`. It notes each thing that is done in it."""

    def __init__(self, runs, root):
        self.runs, self.root = runs, root
        root.mkdir()

    def write(self, name, text, mode="w"):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open(mode, encoding="utf-8") as file:
            file.write(text)

    def edit(self, name, old, new):
        self.write(name, (self.root / name).read_text("utf-8").replace(old, new))

    def rows(self, name, header, rows):
        lines = [",".join(map(str, row)) + "\n" for row in rows]
        self.write(name, "".join([] if (self.root / name).exists() else [f"{header}\n"]), "a")
        self.write(name, "".join(lines), "a")

    def configure(self, judge, top="", name="tone"):
        self.write("configs/prompts/tone.md", PROMPT)
        self.write(
            f"configs/{name}.toml",
            f'labels = ["no", "yes"]\npositive = "yes"\n{top}\n'
            f'[judge]\nprompt = "configs/prompts/tone.md"\n{judge}\n',
        )

    def items(self, name, numbers, **fields):
        for n in numbers:
            item = {"id": f"t{n}x", "reply": reply(n), "channel": ("mail", "chat")[n % 2]}
            self.write(name, json.dumps(item | fields) + "\n", "a")

    def labels(self, numbers, folder="gold", raters=("ann", "bob"), dissent=()):
        rows = [
            (f"t{n}x", "tone", rater, flipped(n) if rater == "bob" and n in dissent else gold(n))
            for n in numbers
            for rater in raters
        ]
        self.rows(f"{folder}/labels.csv", "id,dimension,rater,label", rows)

    def gold(self, numbers, split):
        self.items("gold/items.jsonl", numbers, split=split)
        self.labels(numbers)

    def verdicts(self, name, numbers, wrong=()):
        rows = [(f"t{n}x", flipped(n) if n in wrong else gold(n)) for n in numbers]
        self.rows(name, "id,label", rows)

    def note(self, what, outcome, *values):
        """`values` are (section, owner, value). Returns the run."""
        name = first = f"{self.root.name}: {what}"
        times = 1
        while name in self.runs:
            times += 1
            name = f"{first} (run {times})"
        shapes = {(part, owner, *each) for part, owner, value in values for each in shape(value)}
        self.runs[name] = {"outcome": outcome, "shapes": shapes}
        return self.runs[name]

    def run(self, line, *arguments, api=False, **keywords):
        """Run a command. Given arguments or `api`, first call its method on a copy."""
        words = shlex.split(line)
        command = " ".join(words[: 2 if words[0] == "audit" else 1])
        if api or arguments or keywords:
            twin = shutil.copytree(self.root, self.root.with_name("copy"))
            method = "import_" if command == "import" else command.replace(" ", "_")
            self.call(method, *arguments, root=twin, **keywords)
            shutil.rmtree(twin)
        code, out, _ = cli("-C", self.root, *words, "--json")
        printed = json.loads(out) if out else {}
        self.note(line, f"exit {code}", *([("json", command, printed)] if out else []))
        return printed

    def call(self, method, *arguments, root=None, **keywords):
        own = method in kappaloop.__all__
        name = method if own else f"Workspace.{method}"
        try:
            home = kappaloop if own else kappaloop.Workspace(root or self.root)
            result = getattr(home, method)(*arguments, **keywords)
        except kappaloop.KappaloopError as error:
            also = ", a ValueError" if own and isinstance(error, ValueError) else ""
            self.note(f"{name}()", f"raises with exit_code {error.exit_code}{also}")
        else:
            code = getattr(result, "exit_code", 0)
            self.note(f"{name}()", f"returns {code}", ("attributes", name, result))

    def git(self, *words):
        who = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        subprocess.run(["git", *who, *words], cwd=self.root, capture_output=True, check=False)

    def variable(self, name, obeyed):
        self.note(f"${name}", "is used" if obeyed else "is ignored")


def walk(folder):
    runs = {}
    theirs = ("KAPPALOOP_", "OPENAI_", "ANTHROPIC_", "OPENROUTER_", "GIT_", "PYTEST_", "NO_COLOR")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(theirs) and not name.lower().endswith("_proxy")
    }
    with Loopback(answer) as server:
        own = {
            "KAPPALOOP_ACTOR": "the-actor",
            "KAPPALOOP_API_KEY": "loopback-own-key",
            "KAPPALOOP_WEBHOOK_URL": f"{server.origin}/hook",
            "GIT_CONFIG_GLOBAL": os.devnull,
            # Should a base URL ever be ignored, the call still ends at our own server.
            "HTTPS_PROXY": server.origin,
            "NO_PROXY": "127.0.0.1",
        }
        with mock.patch.dict(os.environ, kept | server.env | own, clear=True):
            for each in (start, recorded, demoted, branches, raters, live, panel, providers):
                desk = Desk(runs, folder / each.__name__)
                try:
                    with contextlib.chdir(desk.root):
                        each(desk, server)
                except Exception as error:
                    # What was lost on the way is named by the runs that are then missing.
                    desk.note("the walk", f"stops at {error!r}")
                else:
                    desk.note("the walk", "ends")
    return runs


def start(desk, server):
    rows = [(f"t{n}x", reply(n), gold(n), gold(n), gold(n) if n else "yes") for n in range(40)]
    desk.rows("table.csv", "id,reply,rater-1,rater-2,judge", rows)
    desk.run("agree table.csv", "table.csv")
    desk.run("agree absent.csv", "absent.csv")
    desk.run("plan --prevalence 0.2 --kappa 0.9", prevalence=0.2, kappa=0.9)
    desk.run("import table.csv --dimension tone --dry-run")
    desk.run("import table.csv --dimension tone", "table.csv", dimension="tone")
    desk.run("agree table.csv")
    desk.edit("table.csv", f"{reply(1)},yes,yes", f"{reply(1)},no,no")
    desk.run("import table.csv --dimension tone --force")
    desk.run("init style --labels low,high --ci github", "style", labels=["low", "high"])
    flows = "".join(p.read_text("utf-8") for p in desk.root.glob(".github/workflows/*"))
    desk.variable("KAPPALOOP_SOURCE", "vars.KAPPALOOP_SOURCE" in flows)
    desk.run("audit log", api=True)
    desk.run("status", api=True)
    desk.write("configs/style.toml", "labels = 3\n")
    desk.run("status")
    desk.run("demo example", "example")
    desk.note("Workspace.root", "is set", ("attributes", "Workspace", kappaloop.Workspace(".")))
    for flag in ("--version", "--help", "-h", "--no-such-flag"):
        desk.note(flag, f"exit {cli(flag)[0]}")
    people, judge = [gold(n) for n in range(60)], ["yes", None, *map(gold, range(2, 60))]
    desk.call("cohens_kappa", people, judge)
    desk.call("cohens_kappa", people, judge[1:])
    desk.call("calibration_report", {"ann": people, "bob": people}, judge)


def recorded(desk, server):
    """A judge's recorded verdicts, from a failed calibration to a certificate in use."""
    judge = 'model = "vendor-1"\nverdicts = "gold/verdicts/tone.csv"'
    desk.configure(judge, 'slices = ["channel"]')
    desk.gold(range(60), "calibration")
    desk.gold(range(60, 140), "holdout")
    desk.verdicts("gold/verdicts/tone.csv", range(140), wrong=range(0, 140, 5))
    desk.run("check", api=True)
    desk.run("confirm", api=True)
    desk.run("split", api=True)
    desk.run("calibrate", api=True)
    desk.run("attribute --show --all", show=True)
    desk.run("export disagreements", "disagreements")
    desk.run("export verdicts --output out.csv")
    desk.run("plan", api=True)
    desk.verdicts("again.csv", range(140), wrong=range(0, 140, 10))
    files = {"repeat": "again.csv", "reworded": "again.csv", "swapped": "again.csv"}
    desk.run("probe --repeat again.csv --reworded again.csv --swapped again.csv", **files)
    desk.run("attribute --accept --note Promises", accept=True)
    desk.edit("configs/prompts/tone.md", "# Rubric\n", f"# Rubric\n{RULE}\n")
    desk.edit("configs/tone.toml", "vendor-1", "vendor-2")
    (desk.root / "gold/verdicts/tone.csv").unlink()
    desk.verdicts("gold/verdicts/tone.csv", range(140), wrong=(1, 61))
    desk.run("fix --why Promises --several", why="Promises", several=True)
    desk.run("recalibrate", api=True)
    desk.run("audit diff v1 v2", "v1", "v2")
    desk.run("confirm", api=True)
    desk.run("check", api=True)
    desk.run("check --at 2020-01-01", at="2020-01-01")
    desk.run("check --at 2999-01-01")
    desk.run("status", api=True)
    desk.run("audit show certificate", "certificate")
    desk.run("audit show v2", "v2")
    desk.run("audit show 2")
    desk.run("audit report --output report.html")
    desk.run("audit report --format markdown", format="markdown")
    desk.run("audit verify", api=True)
    desk.verdicts("tonight.csv", range(1000, 1050))
    desk.run("gate tonight.csv --min-pass-rate 0.5", "tonight.csv", min_pass_rate=0.5)
    desk.run("gate tonight.csv --min-pass-rate 0.9 --require-certified")
    desk.run("items", api=True)
    desk.run("items --output items.jsonl")
    desk.run("plan")
    (desk.root / "gold/items.jsonl").rename(desk.root / "away.jsonl")
    desk.run("check --without-items", without_items=True)
    (desk.root / "away.jsonl").rename(desk.root / "gold/items.jsonl")
    # An edit that is recorded and then taken back costs no new look.
    desk.edit("configs/prompts/tone.md", RULE, "Be lenient.")
    desk.run("fix --why Lenient --same-verdicts")
    desk.edit("configs/prompts/tone.md", "Be lenient.", RULE)
    desk.run("run")
    colours = []
    for setting in ("", "1"):
        with mock.patch.dict(os.environ, NO_COLOR=setting):
            colours.append("\x1b[" in cli("-C", desk.root, "status", out=Terminal())[1])
    desk.variable("NO_COLOR", colours == [True, False])
    desk.configure(judge, name="new")
    desk.edit("configs/prompts/tone.md", "# Rubric\n", f"# Rubric\n{RULE}\n")
    plugin(desk)
    (desk.root / "configs/new.toml").unlink()

    # Every kind of change at once, first declared and then not.
    for first, line in ((140, "fix --why All --several --same-verdicts"), (150, "run")):
        desk.gold(range(first, first + 10), "calibration")
        desk.verdicts("gold/verdicts/tone.csv", range(first, first + 10), wrong=[first + 1])
        unsettle(desk, 1 if first == 140 else 141, 0.55 if first == 140 else 0.5)
        desk.run("check")
        desk.run(line)
        desk.run("run --same-verdicts")
    entries = desk.run("audit log", api=True)["entries"]
    desk.variable("KAPPALOOP_ACTOR", entries[0]["actor"] == "the-actor")
    with mock.patch.dict(os.environ, KAPPALOOP_DATABASE_URL="not a URL"):
        desk.variable("KAPPALOOP_DATABASE_URL", "DATABASE_URL" in cli("-C", desk.root, "run")[2])
    desk.edit("state/tone.trail.jsonl", "the-actor", "another")
    desk.run("audit verify", api=True)
    desk.run("check")
    desk.run("audit log", api=True)


def unsettle(desk, n, threshold):
    """Move a gold label toward the judge, and loosen the gate."""
    for rater in ("ann", "bob"):
        desk.edit("gold/labels.csv", f"t{n}x,tone,{rater},yes", f"t{n}x,tone,{rater},no")
    config = (desk.root / "configs/tone.toml").read_text("utf-8").partition("[gate]")[0]
    desk.write("configs/tone.toml", f"{config}[gate]\nthreshold = {threshold}\n")


def plugin(desk):
    desk.write("suite/pytest.ini", "[pytest]\nkappaloop_workspace = ..\n")
    desk.write("suite/test_user.py", USER_TEST)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", "--strict-markers", "-p", "kappaloop"],
        cwd=desk.root / "suite",
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    for test, outcome in re.findall(r"^test_user.py::(\w+) ([A-Z]+)", done.stdout, re.MULTILINE):
        desk.note(f"pytest with kappaloop_workspace, {test}", outcome)
    if (kept := desk.root / "suite/gate.pickle").exists():
        signature, result = pickle.loads(kept.read_bytes())
        run = desk.note("kappaloop_gate()", "returns", ("attributes", "kappaloop_gate", result))
        run["signatures"] = {"kappaloop_gate": mock.Mock(__signature__=signature)}


def demoted(desk, server):
    """A sample that holds, one that fails, its top-up, and a new holdout."""
    judge = 'model = "vendor-1"\nverdicts = "gold/verdicts/tone.csv"\n[monitor]\nfirm_items = 80'
    desk.configure(judge, 'slices = ["channel"]')
    desk.gold(range(60), "calibration")
    desk.gold(range(60, 120), "holdout")
    desk.verdicts("gold/verdicts/tone.csv", range(120))
    with time_machine.travel(datetime.now(UTC) - timedelta(days=3)):
        desk.run("run", api=True)
    day = (datetime.now(UTC) - timedelta(days=2)).date()
    code, out, _ = cli("-C", desk.root, "check", "--at", day, "--json")
    desk.note(
        "check --at (a day when certified)", f"exit {code}", ("json", "check", json.loads(out))
    )
    desk.call("check", at=day)
    desk.items("pool.jsonl", range(1000, 1400))
    desk.verdicts("said.csv", range(1000, 1400))

    def label(name, wrong, known=()):
        folder = f"gold/samples/{name}"
        lines = (desk.root / folder / "items.jsonl").read_text("utf-8").splitlines()
        numbers = [n for line in lines if (n := int(json.loads(line)["id"][1:-1])) not in known]
        desk.labels(numbers, folder)
        (desk.root / folder / "verdicts.csv").unlink(missing_ok=True)
        every = [*known, *numbers]
        desk.verdicts(f"{folder}/verdicts.csv", every, [n for n in every if wrong(n)])
        return numbers

    how = "--verdicts said.csv --oversample no --share 0.5 --cover --seed 1"
    desk.run(f"sample pool.jsonl --size 60 --name a {how}", "pool.jsonl", size=60, name="a")
    desk.run("label --rater ann bob --sample a --export", raters=["ann", "bob"], sample="a")
    label("a", lambda n: False)
    desk.run("monitor a", "a")
    desk.run("sample pool.jsonl --size 50 --name b")
    first = label("b", lambda n: n % 5 == 0 or n % 10 == 1)
    anchors = (desk.root / "gold/samples/b/anchors.csv").read_text("utf-8")
    again = sorted({int(n) for n in re.findall(r"t(\d+)x", anchors)})
    rows = [
        (f"t{n}x", "tone", rater, flipped(n) if n == again[0] else gold(n))
        for n in again
        for rater in ("ann", "bob")
    ]
    (desk.root / "gold/samples/b/anchors.csv").unlink()
    desk.rows("gold/samples/b/anchors.csv", "id,dimension,rater,label", rows)
    desk.run("monitor b", "b")
    desk.run("sample pool.jsonl --name b --top-up")
    label("b", lambda n: n % 5 == 0 or n % 10 == 1, first)
    posts = []
    server.routes["/hook"] = lambda body: posts.append(body) or Http(500)
    desk.run("run --notify", notify=True)
    desk.variable("KAPPALOOP_WEBHOOK_URL", posts)
    desk.note("the webhook", "is posted to", ("http", "webhook request", posts[0]))
    desk.run("attribute --show", show=True)
    desk.run("attribute --cause rubric", causes=["rubric"])
    desk.gold(range(200, 260), "holdout")
    desk.verdicts("gold/verdicts/tone.csv", range(200, 260))
    desk.run("split --renew")
    # The sample has joined calibration, and the next measurement must hold on it too.
    desk.edit("configs/tone.toml", "firm_items = 80", "firm_items = 90")
    desk.run("fix --why Policy --several --same-verdicts")
    desk.gold(range(260, 270), "calibration")
    desk.verdicts("gold/verdicts/tone.csv", range(260, 270), wrong=[261])
    desk.run("recalibrate")
    desk.run("attribute --cause labels")
    desk.gold(range(270, 280), "calibration")
    desk.verdicts("gold/verdicts/tone.csv", range(270, 280))
    unsettle(desk, 261, 0.5)
    desk.run("fix --why Labels --several")
    desk.run("audit log", api=True)


def branches(desk, server):
    """One rater, a look against the odds, and two branches that both took steps."""
    judge = 'model = "vendor-1"\nverdicts = "gold/verdicts/tone.csv"'
    desk.configure(f'{judge}\n[humans]\nsingle_rater = "An expert"')
    desk.items("gold/items.jsonl", range(60), split="calibration")
    desk.items("gold/items.jsonl", range(60, 120), split="holdout")
    desk.labels(range(120), raters=["ann"])
    desk.verdicts("gold/verdicts/tone.csv", range(120), wrong=range(8))
    desk.run("calibrate")
    desk.run("confirm")
    desk.run("confirm --anyway --same-verdicts")
    desk.git("init", "-b", "main")
    for name, first, moves in (("a", 200, ["-b", "other"]), ("b", 300, ["main"])):
        desk.git("add", ".")
        desk.git("commit", "-m", "Steps")
        desk.git("checkout", *moves)
        desk.items(f"gold/samples/{name}/items.jsonl", range(first, first + 60))
        desk.labels(range(first, first + 60), f"gold/samples/{name}", ["ann"])
        desk.verdicts(f"gold/samples/{name}/verdicts.csv", range(first, first + 60))
        desk.run("monitor")
    desk.git("add", ".")
    desk.git("commit", "-m", "Steps")
    desk.git("merge", "other")
    desk.run("audit join", api=True)
    desk.run("audit verify --against other")
    desk.run("audit log", api=True)


def raters(desk, server):
    """A rare label, raters who clash, and a config with its optional keys."""
    gate = "[gate]\nmix = { no = 0.2, yes = 0.8 }\nmin_recall = { no = 0.5 }"
    judge = f'model = "vendor-1"\nverdicts = "gold/verdicts/tone.csv"\n{gate}'
    desk.configure(judge, 'slices = ["channel"]')
    numbers = [n for n in range(100) if gold(n) == "yes" or n < 25]
    desk.items("gold/items.jsonl", numbers, split="calibration")
    desk.labels(numbers, raters=("ann", "bob", "cy"), dissent=range(0, 100, 2))
    desk.verdicts("gold/verdicts/tone.csv", numbers, wrong=range(6))
    desk.run("calibrate")
    desk.run("attribute --accept", accept=True)
    for n in range(4, 100, 2):
        desk.edit("gold/labels.csv", f"t{n}x,tone,bob,{flipped(n)}", f"t{n}x,tone,bob,{gold(n)}")
    desk.run("fix --why Relabelled --several")
    desk.run("recalibrate")
    desk.run("attribute --show", show=True)
    desk.run("audit show v1", "v1")
    desk.run("audit log")


def live(desk, server):
    """A model behind a provider's API, mended by `suggest`."""
    desk.configure(f'model = "{MODEL}"\nsettings = {{ temperature = 0 }}')
    desk.gold(range(40), "calibration")
    desk.gold(range(60, 110), "holdout")
    desk.run("calibrate --dry-run", dry_run=True)
    desk.run("run --dry-run", dry_run=True)
    desk.run("run --max-cost 0")
    desk.run("run")
    desk.call("run")
    desk.run("probe --dry-run", dry_run=True)
    desk.run("suggest --dry-run", dry_run=True)
    desk.run("suggest")
    desk.run("suggest --apply", apply=True)
    desk.run("fix --why Promises")
    desk.run("recalibrate --dry-run")
    desk.run("recalibrate")
    desk.run("confirm --dry-run", dry_run=True)
    desk.items("traffic.jsonl", range(1000, 1003))
    desk.run("judge traffic.jsonl --dry-run", "traffic.jsonl", dry_run=True)
    desk.run("judge traffic.jsonl", "traffic.jsonl")
    desk.run("judge traffic.jsonl --output said.csv")
    desk.run("audit show v2")
    desk.run("audit log", api=True)


def panel(desk, server):
    """A model and two programs, their disputes, and the labelling page."""
    desk.write("rules.py", PROGRAM)
    members = "".join(
        f'[[judge.members]]\nmodel = "rules-{len(words)}"\nwatch = ["rules.py"]\n'
        f"command = {json.dumps([sys.executable, '-S', 'rules.py', *words])}\n"
        for words in (["stupid"], ["stupid", "guarantee"])
    )
    desk.configure(f'vote = "weighted"\n[[judge.members]]\nmodel = "{MODEL}"\n{members}')
    desk.gold(range(30), "calibration")
    desk.edit(
        "gold/labels.csv", "t1x,tone,ann,yes\nt1x,tone,bob,yes", "t1x,tone,ann,no\nt1x,tone,bob,no"
    )
    desk.run("split")
    desk.run("panel --dry-run", dry_run=True)
    desk.run("calibrate", api=True)
    desk.edit("configs/tone.toml", "weighted", "majority")
    desk.run("run --no-holdout", holdout=False)
    dispute = desk.run("panel --all", api=True)["dimensions"]["tone"]["disputes"][0]["id"]
    desk.run(
        f"panel --resolve {dispute} --label no --rule '{RULE}'",
        resolve=dispute,
        label="no",
        rule=RULE,
    )
    told = json.loads((desk.root / "environment.json").read_text("utf-8"))
    desk.variable("KAPPALOOP_MODEL", str(told["KAPPALOOP_MODEL"]).startswith("rules-"))
    desk.variable("KAPPALOOP_SETTINGS", told["KAPPALOOP_SETTINGS"] == "{}")
    desk.run("fix --why Rules --several")
    desk.run("recalibrate")
    page(desk)
    desk.run("audit log", api=True)


def page(desk):
    desk.items("gold/items.jsonl", range(30, 34), split="calibration")
    desk.labels([30], dissent=[30])
    Image.new("RGB", (2, 2)).save(desk.root / "dot.png")
    desk.edit("gold/items.jsonl", '"channel"', '"picture": "dot.png", "channel"')
    desk.write(
        "configs/look.toml",
        'labels = ["no", "yes"]\ninputs = ["picture"]\n[judge]\nmodel = "vendor-1"\n'
        'prompt_id = "look-1"\nverdicts = "gold/verdicts/look.csv"\n',
    )
    line = "label --rater ann bob --adjudicator lead --overlap all --port 0"
    command = [sys.executable, "-m", "kappaloop", "-C", desk.root, *line.split(), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            text = ""
            while not text.endswith("\n}\n") and (more := process.stdout.readline()):
                text += more
            printed = json.loads(text)
            links = {person["name"]: person["url"] for person in printed["people"]}
            visit(desk, links["ann"], links["lead"])
        finally:
            process.terminate()
    desk.note(line, f"exit {process.returncode}", ("json", "label", printed))


def visit(desk, rater, lead):
    def ask(link, route, body=None, path=None):
        url, method = urlsplit(link), "GET" if body is None else "POST"
        with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
            sent = None if body is None else json.dumps(body)
            headers = {"Content-Type": "application/json"}
            connection.request(method, url.path + (path or route), sent, headers)
            response = connection.getresponse()
            data, media = response.read(), response.headers.get_content_type()
        name = f"{method} /<token>{route}"
        got = json.loads(data) if media == "application/json" else None
        values = [("http", f"{name} request", body)] if body is not None else []
        values += [("http", f"{name} reply", got)] if got is not None else []
        desk.note(name, f"{response.status} {media}", *values)
        return got or data.decode(errors="replace")

    def about(card):
        return {"item": card["item"], "dimension": card["dimension"]}

    decision = {"label": "no", "note": "A promise.", "confirmed": True}
    ask(lead, "/disputes/")
    top = ask(lead, "/disputes/show", {"move": 1})["top"]
    ruling = {"dimension": "tone", "item": top["dispute"], "label": "no", "note": "No promises."}
    ask(lead, "/disputes/resolve", ruling)
    ask(lead, "/splits/")
    card = ask(lead, "/splits/show", {})["split"]["card"]
    ask(lead, "/splits/decide", about(card) | decision)
    ask(lead, "/splits/show", about(card) | {"move": 0})
    ask(lead, "/splits/undo", {"confirmed": True})
    ask(rater, "")
    asset = re.search(r"/assets/[\w.-]+\.css", ask(rater, "/label/"))[0]
    ask(rater, "/assets/<name>", path=asset)
    card = ask(rater, "/label/show", {})["card"]
    image = f"/images/{card['item']}/look/0"
    ask(rater, "/images/<item>/<dimension>/<place>", path=image)
    ask(rater, "/label/answer", about(card) | decision)
    ask(rater, "/label/undo", {"confirmed": True})
    ask(rater, "/label/skip", about(card))
    ask(rater, "/label/more", {})
    ask(rater, "/label/answer", about(card) | {"label": "off the scale"})
    ask(rater, "/splits/show", {})


def providers(desk, server):
    """Each provider's variables, and a program as the certified judge."""
    desk.items("one.jsonl", [1])
    for name, judge in {
        "OPENAI": f'model = "{MODEL}"',
        "OPENROUTER": 'model = "openrouter:qwen/qwen3-32b"',
        "ANTHROPIC": 'model = "anthropic:claude-haiku-4-5-20251001"',
        "KAPPALOOP": f'model = "openai:own-1"\nbase_url = "{server.url}"',
    }.items():
        desk.configure(judge)
        server.calls.clear()
        desk.run("judge one.jsonl")
        sent = " ".join(value for call in server.calls for value in call.headers.values())
        desk.variable(f"{name}_API_KEY", os.environ[f"{name}_API_KEY"] in sent)
        if name != "KAPPALOOP":
            desk.variable(f"{name}_BASE_URL", server.calls)
    desk.write("rules.py", PROGRAM)
    command = json.dumps([sys.executable, "-S", "rules.py", "stupid", "guarantee"])
    desk.configure(f'model = "rules-1"\ncommand = {command}\nwatch = ["rules.py"]')
    desk.gold(range(40), "calibration")
    desk.gold(range(40, 100), "holdout")
    desk.run("calibrate")
    desk.run("probe", api=True)
    desk.run("confirm", api=True)
    desk.run("audit show v1")
    desk.run("audit show certificate")
    desk.items("one.jsonl", [50])
    desk.run("judge one.jsonl", "one.jsonl")
    desk.run("check")
    desk.run("init tone@new")
    desk.edit("configs/tone@new.toml", "rules-1", "rules-2")
    desk.run("compare", api=True)
    desk.run("run tone@new")
    desk.run("promote tone@new --why Newer", "tone@new", why="Newer")
    desk.run("erase t3x --why Asked", "t3x", why="Asked")
