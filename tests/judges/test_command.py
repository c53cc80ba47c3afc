import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from live_judge import BAD_INPUT, UNFINISHED, item, items, raises
from loopback import Http, verdict

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
LOOP = """import json, os, sys, time
def say(label="pass", **more): print(json.dumps({"id": item["id"], "label": label, **more}))
for n, line in enumerate(sys.stdin):
    item = json.loads(line)
    """


@pytest.fixture
def program(judge, tmp_path):
    def write(body, *arguments, **config):
        (tmp_path / "judge.py").write_text(LOOP + body, encoding="utf-8")
        command = [sys.executable, "-S", "judge.py", *arguments]
        return judge("mine", None, {"inputs": ["output"]}, command=command, **config)

    return write


def test_a_program_gets_inputs_settings_and_plain_arguments(program):
    seen = "[item, json.loads(os.environ['KAPPALOOP_SETTINGS']), sys.argv[1:]]"
    body = f"print('loading'); say('PASS', explanation=json.dumps({seen}), served='m-1')"
    judged = program(f"open('runs', 'a').write('.'); {body}", "$HOME; *", settings={"k": 3})
    batch = [item("7", ["é\n", 1], gold="fail")]
    first = judged.ask(batch)
    got, usage = first["7"], first.usage
    assert (got.label, got.served, usage.calls, usage.cost) == ("pass", "m-1", 1, None)
    assert json.loads(got.explanation) == [
        {"id": "7", "output": ["é\n", 1]},
        {"k": 3},
        ["$HOME; *"],
    ]
    assert judged.ask(batch) == first
    assert judged.forget().estimate(batch).calls == 1
    assert (judged.root / "runs").read_text() == "."


def test_large_batches_in_any_order(program):
    body = "if n == 0:\n        rest = [item, *map(json.loads, sys.stdin)]\n"
    body += "    for item in reversed(rest): say(['pass', None, 'odd'][int(item['id']) % 3])"
    batch = [item(str(i), f"{i}" * 200) for i in range(1500)]
    got = program(body).ask(batch)
    assert [(v.label, v.explanation) for v in got.values()] == [
        ("pass", ""),
        (None, ""),
        (None, "odd"),
    ] * 500


@pytest.mark.parametrize(
    ("third", "code", "cause"),
    [
        ("{}[line]", UNFINISHED, r"status 1 \(KeyError\) after 2 of 5"),
        ("os._exit(9)", UNFINISHED, "status 9"),
        ("time.sleep(60)", UNFINISHED, "within `timeout`"),
        ("sys.exit(print(line))", BAD_INPUT, "ended after 2 of 5.*1 other line"),
        ("say(id='private-other')", BAD_INPUT, "line 3 has an id"),
        ("say('fail', id='private-0')", BAD_INPUT, "second, different label"),
        ("say(explanation='private' * 200_000)", BAD_INPUT, "over 1 MB"),
    ],
)
def test_a_program_that_fails_keeps_its_verdicts(program, monkeypatch, third, code, cause):
    body = f"say('fail') if 'MENDED' in os.environ else say() if n < 2 else {third}"
    judged = program(body, timeout=1.5)
    with raises(code, cause) as caught:
        judged.ask(items(5))
    assert judged.saved(items(5)) == 2 and "private" not in str(caught.value)
    monkeypatch.setenv("MENDED", "1")
    assert judged.ask(items(5)).labels == ["pass"] * 2 + ["fail"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="signal 0 is POSIX")
def test_ctrl_c_ends_the_program(program):
    interrupt = "time.sleep(0.3); os.kill(os.getppid(), 2); time.sleep(60)"
    judged = program(f"say(explanation=os.getpid()); {interrupt}")
    with pytest.raises(KeyboardInterrupt):
        judged.ask(items(3))
    assert judged.saved(items(3)) == 1
    [kept] = judged.ask(items(1)).values()
    with pytest.raises(ProcessLookupError):
        os.kill(int(kept.explanation), 0)


def test_a_missing_program_and_a_cost_limit(judge):
    judged = judge("mine", command=["python judge.py"])
    with raises(UNFINISHED, r"could not start.*each word apart"):
        judged.ask(items(1))
    with raises(BAD_INPUT, "unknown"):
        judged.ask(items(1), max_cost=1)


@pytest.fixture
def example(judge):
    def write(name, package, top, **config):
        python = os.environ.get("KAPPALOOP_TEST_EXAMPLES_PYTHON")
        if not (python or find_spec(package)):
            pytest.skip(f"{package} is not installed; or set KAPPALOOP_TEST_EXAMPLES_PYTHON")
        command = [python or sys.executable, str(EXAMPLES / name)]
        return judge("gpt-4o-mini-2024-07-18", None, top, command=command, **config)

    return write


def test_the_phoenix_example(server, example):
    top = {"labels": ["unfaithful", "faithful"], "inputs": ["context", "answer"]}
    server.answer = lambda call: verdict("unfaithful" if "Lyon" in call.text else "faithful")
    batch = [{"id": city, "context": "It is Paris.", "answer": city} for city in ("Paris", "Lyon")]
    got = example("phoenix_judge.py", "phoenix", top).ask(batch)
    assert {id_: v.label for id_, v in got.items()} == {"Paris": "faithful", "Lyon": "unfaithful"}
    assert got["Lyon"].explanation == "Because."


def test_the_retrieval_example(server, example, monkeypatch):
    monkeypatch.setenv("PINECONE_API_KEY", "loopback-pinecone-key")
    monkeypatch.setenv("PINECONE_INDEX_HOST", server.origin)

    def query(body):
        match = {"id": "1", "score": 1, "metadata": {"text": f"From {body['namespace']}"}}
        return Http(200, {"matches": [match], "namespace": body["namespace"]})

    embedding = Http(200, {"data": [{"embedding": [0.5, 0.5]}]})
    server.routes = {"/query": query, "/v1/embeddings": lambda body: embedding}
    server.answer = lambda call: verdict("supported" if "From kb-2" in call.text else "unsupported")
    top = {"labels": ["unsupported", "supported"], "inputs": ["question", "answer"]}
    settings = {"index_version": "kb-2", "embedding_model": "e", "top_k": 3}
    judged = example("retrieval_judge.py", "pinecone", top, settings=settings)
    got = judged.ask_one(question="q", answer="a")
    assert (got.label, got.served) == ("supported", "gpt-4o-mini-2024-07-18")
