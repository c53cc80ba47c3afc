"""A swap of one member's model leaves the others' verdicts standing."""

from collections import Counter

import pytest
from loopback import verdict


@pytest.mark.parametrize("named", [True, False], ids=["served id", "answers"])
@pytest.mark.slow
def test_only_the_swapped_member_is_asked_again(live, server, fake_judge, named):
    live.set("judge.vote", "weighted")
    live.run("run", code=0)
    honest, asked = server.answer, Counter()

    def swapped(call):
        model = call.body["model"]
        asked[model, call.data["text"]] += 1
        if model != "strict":
            return honest(call)
        return honest(call) if named else verdict("yes")

    server.answer = swapped
    if named:
        answer, other = fake_judge.answer, {"openai:strict": {"served": "a-cheaper-model"}}
        fake_judge.answer = lambda question: answer(question) | other.get(question.model, {})
    text = live.run("run", code=int(not named)).text
    assert "The verdicts of openai:strict are void. The other members' stand." in text
    tuned = {item["text"] for item in live.items() if item["split"] == "calibration"}
    assert {model for model, text in asked if text in tuned} == {"strict"}
    live.run("audit", "verify", code=0)
