"""A model is asked for a score, a confidence or an outright deferral, and its reply is read so."""

import json

import pytest

DEFERS = {"gate": {"min_coverage": 0.5}}


def test_a_score_is_read_only_where_it_is_plain_and_in_range(server, judge):
    replies = {
        '{"explanation": "ok", "score": 7.5}': ("pass", 7.5, False),
        '{"score": "0"}': ("fail", 0, False),
        "<think>9</think>**2**": ("fail", 2, False),
        '{"score": "Unsure"}': (None, None, True),
        '{"score": 11}': (None, None, False),
        '{"score": true}': (None, None, False),
        '{"label": "pass"}': (None, None, False),
        '{"score": 9} Final score: 1': (None, None, False),
        "7 out of 10": (None, None, False),
    }
    own = judge(top=DEFERS, score=[0, 10], unsure="unsure")
    for reply, expected in replies.items():
        server.answer = lambda call, reply=reply: reply
        row = own.ask_one(output=str(len(server.calls)))
        assert (row.label, row.score, row.deferred) == expected, reply


@pytest.mark.parametrize(("stated", "read"), [(0.8, 0.8), ("80%", 0.8), (80, None), ("high", None)])
def test_a_confidence_is_asked_for_and_must_be_a_probability(server, judge, stated, read):
    server.answer = lambda call: json.dumps({"label": "pass", "confidence": stated})
    row = judge(top=DEFERS, ask_confidence=True).ask_one()
    assert (row.label, row.confidence) == ("pass", read)
    schema = server.calls[0].body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["explanation", "label", "confidence"]
