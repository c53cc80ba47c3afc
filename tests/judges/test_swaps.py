"""A provider that serves another model under the same id, and the judges that may be frozen."""

import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from loopback import verdict
from workbench import Bench, other

pytestmark = pytest.mark.slow


def right(text):
    return "yes" if int(text[-5:-1]) % 2 else "no"


def flipped(label, rng, rates):
    """The label, turned over with each of these chances in turn."""
    for rate in rates:
        label = other(label) if rng.random() < rate else label
    return label


def noisy(rng, *rates):
    return lambda call: verdict(flipped(right(call.data["text"]), rng, rates))


@pytest.mark.parametrize(
    ("runs", "least_kept", "least_lost"),
    [(3, 3, 3), (100, 99, 95)],
)
def test_a_swap_is_caught_and_noise_is_not(
    live, tmp_path, fake_judge, runs, least_kept, least_lost
):
    """Each run has its own frozen verdicts, its own baseline and two later checks."""
    rng, rates = random.Random(0), []
    fake_judge.answer = lambda question: flipped(right(question.id), rng, rates)
    live.add(40, split="holdout")
    live.set("gate.rule", "point")
    live.run("calibrate", code=0)
    kept = lost = 0
    for number in range(runs):
        own, rates = Bench(tmp_path / str(number)), [0.05]
        shutil.copytree(live.root, own.root, dirs_exist_ok=True)
        own.run("confirm", code=0)
        kept += "No sign of a swapped model" in own.run("run").text
        rates.append(0.3)
        before = len(own.trail())
        own.run("run")
        lost += any("frozen items changed" in entry["summary"] for entry in own.trail()[before:])
    print(f"kept {kept} of {runs}, lost {lost} of {runs}")
    assert kept >= least_kept and lost >= least_lost


def test_a_noisy_server_keeps_its_certificate_until_it_flips_three_in_ten(live, server):
    rng = random.Random(0)
    live.set("judge.concurrency", 1)  # So that the throws fall on the same items every time.
    live.add(20, split="holdout")
    server.answer = noisy(rng, 0.02)
    assert live.json("run", code=0)["certificate"]["repeatability"]["flips"] > 0
    assert "No sign of a swapped model" in live.run("run", code=0).text
    live.add(30, sample="2026-01")
    server.answer = noisy(rng, 0.02, 0.3)
    run = live.run("monitor", code=1)
    assert "answers on frozen items changed" in run.text and "certificate is void" in run.text
    assert live.json("check", code=1)["state"] == "recalibrate"
    # What the old model answered is void too, so the re-check asks again.
    assert live.run("recalibrate", "--json").json["usage"]["calls"] == 20
    live.run("audit", "verify", code=0)


def test_a_changed_served_model_must_earn_its_own_certificate(certified, server):
    server.fingerprint = "fp_other"
    assert "a new fingerprint: fp_other" in certified.run("run", code=0).text
    server.served, server.answer = "a-cheaper-model", lambda call: verdict("yes")
    run = certified.run("run", code=1)
    assert "now serves a-cheaper-model, and not gpt-4o-2024-08-06" in run.text
    assert [entry["step"] for entry in certified.trail()[2:]] == [
        "change",
        "recalibrate",
        "attribute",
    ]
    certified.run("check", code=1)


def test_a_model_that_changes_during_the_look_is_not_certified(live, server):
    live.set("judge.concurrency", 1)
    live.run("calibrate", code=0)

    def swap_after_the_look(call):
        server.served = "a-cheaper-model" if len(server.calls) > 40 else None

    server.fault = swap_after_the_look
    status = live.json("confirm", code=1)
    assert (status["state"], status["certificate"]) == ("recalibrate", None)


def test_a_fixed_corpus_is_renewed_by_judging_it_again(live, fake_judge, time_machine):
    fake_judge.answer, calls = lambda question: right(question.id), fake_judge.asked
    live.set("monitor.fixed_corpus", "It only sees our regression set.")
    frozen = live.json("run", code=0)
    assert "this fixed corpus, and nothing else" in frozen["certificate"]["claim"]
    assert "Fixed corpus: It only sees our regression set." in frozen["certificate"]["waivers"]
    later = datetime.now(UTC).replace(microsecond=0) + timedelta(days=40)
    time_machine.move_to(later, tick=False)
    assert "overdue" in live.json("check", code=1)["reason"]
    del calls[:]
    renewed = live.json("run", code=0)
    assert (renewed["due"], len(calls)) == (str(later.date() + timedelta(days=31)), 2 * 20)
    live.run("audit", "verify", code=0)
    fake_judge.answer = lambda question: "yes"
    assert not live.json("monitor", code=1)["may_gate"]


def test_a_judge_of_the_generators_family_needs_a_reason(live, fake_judge):
    live.set("generator", "openrouter:openai/gpt-4.1-mini")
    assert "same family" in live.run("calibrate", code=2).err
    assert not (fake_judge.asked or live.trail())
    fake_judge.answer = lambda question: right(question.id)
    live.set("judge.same_family", "No other vendor is approved.")
    live.set("judge.model", "openai:chatgpt-4o-latest")
    run = live.run("run", code=0)
    assert "gpt-4.1-mini: No other vendor is approved." in run.text
    assert "chatgpt-4o-latest is a floating alias" in run.text
    live.set("judge.same_family", None)
    live.run("check", code=1)
