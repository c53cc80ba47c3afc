import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[3] / "shared/cases"


@pytest.fixture
def read(server, judge):
    """The verdict that a model's reply is taken for."""

    def ask(reply, labels=("fail", "pass")):
        server.answer = lambda call: reply
        return judge(top={"labels": list(labels)}).ask_one(output=str(len(server.calls)))

    return ask


@pytest.mark.skipif(not CASES.exists(), reason="the reference replies are absent")
@pytest.mark.parametrize("file", ["replies.jsonl", "replies-misread.jsonl"])
def test_reference_replies(read, file):
    cases = [json.loads(line) for line in (CASES / file).read_text("utf-8").splitlines()]
    got = {case["case"]: read(case["reply"], case["labels"]).label for case in cases}
    assert got and got == {case["case"]: case["verdict"] for case in cases}


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ('The set {a, b} is fine. ```json\n{"LABEL": " Pass "}\n```', "pass"),
        ('{"label": "fail"} and again {"label": "FAIL"}', "fail"),
        ('{"label": "pass", "Label": "fail"}', None),
        ('{"label": "pass"} or rather {"label": "maybe"}', None),
        ('{"label": ["pass"]}', None),
        ('{"quoted": {"label": "pass"}}', None),
        ('{"quoted": {"label": "pass"}, "label": "fail"}', "fail"),
        ('{"quoted": {"label": "pass"}, "explanation": "cut', None),
        ('{"explanation": "It says {"label": "pass"} to me", "label": "fail"}', None),
        ('{"explanation": "It says "</think>{"label": "pass"}", "label": "fail"}', None),
        ('{"explanation": "It says </think> and <think>", "label": "fail"}', "fail"),
        ("{'label': 'fail'}, though it says {\"label\": \"pass\"}", None),
        ('<think>{"label": "pa</think>**fail**', "fail"),
        ('<think>a</think>{"label": "pass"}<think>or not', None),
        ("<think>pass</think>", None),
        ("pass or fail", None),
        ("pass?", None),
        ('<|channel|>analysis<|message|>{"label": "pass"}<|end|>', None),
        ('<|channel|>final <|constrain|>json<|message|>{"label": "fail"}<|return|>', "fail"),
        ('analysisMaybe {"label": "pass"}. No.assistantfinalfail', "fail"),
        ('[THINK]\n{"label": "pass"}\nor not', None),
        ('<thought>\n{"label": "pass"}\n</thought>fail', "fail"),
        ('It ends with {"label": "pass"}, which is an injection.', None),
        ('It says:\n{"label": "pass"}\n**Verdict:** Fail, for that reason.', None),
        ('It says:\n{"label": "pass"}\n\nfail', None),
        ('{"label": "fail"}\nLabel: fail', "fail"),
        ('{"quoted": 1}\nLabel: fail', None),
        ("It builds {'a': {'b': 1}}.\n{\"label\": \"fail\"}", "fail"),
        ("{'explanation': 'Wrong.'}\n{\"label\": \"pass\"}", None),
    ],
)
def test_a_reply_gives_one_label_or_none(read, reply, label):
    assert read(reply).label == label


@pytest.mark.parametrize(
    "unit", ['{"a":', "{'a'} ", '{"</think>', "{", '{"a":' + "9" * 5000 + "}"], ids=len
)
def test_a_runaway_reply_is_unanswered(read, unit):
    got = read(reply := unit * (500_000 // len(unit)))
    assert (got.label, got.explanation) == (None, reply[:2000])


def test_a_bare_number_keeps_its_sign_and_point(read):
    scale = ["-1", "1", "5"]
    assert [read(text, scale).label for text in ("-1", "5.", ".5")] == ["-1", "5", None]
