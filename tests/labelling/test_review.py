"""The review page, and what becomes of the expert's answers."""

import re

import pytest
from label_server import Client
from workbench import read_csv, write_csv


class Expert:
    def __init__(self, server):
        self.client, self.seen = Client(server.port), ""
        self.base = re.sub("http://[^/]+", "", server.people[0]["url"])
        self.post("show")

    def post(self, action, code=200, **body):
        response = self.client.post(self.base + action, body)
        assert response.status_code == code, response.text
        self.seen += response.text
        if code == 200:
            self.screen, self.case = response.json, response.json.get("case")
        return response.json

    @property
    def here(self):
        return {key: self.case["card"][key] for key in ("item", "dimension")}

    @property
    def id(self):
        return self.case["card"]["fields"][0]["text"].replace("secret-", "i")

    def answer(self, finding, label="", note="why", code=200):
        sent = {"finding": finding, "label": label, "note": note, "seen": self.screen["state"]}
        return self.post("answer", code, **self.here, **sent, request=f"r{len(self.seen)}")


@pytest.fixture
def lenient(bench):
    """A judge that says yes to 14 of calibration's 20 bad items, and errs on the holdout too."""
    wrong = bench.add(40, split="calibration")[:28:2] + bench.add(20, split="holdout")[::2]
    bench.rejudge(wrong)
    write_csv(
        bench.verdicts, [{**r, "explanation": "Looks fine."} for r in read_csv(bench.verdicts)]
    )
    bench.run("calibrate", code=1)
    return bench


def test_it_walks_clusters_with_agreements_mixed_in_and_no_holdout(lenient, serve):
    expert, walked = Expert(serve("--review")), []
    while case := expert.case:
        walked.append(case)
        expert.answer("right" if case["gold"] == case["verdict"] else "judge")
    agreed = [case["position"] for case in walked if case["gold"] == case["verdict"]]
    assert (len(walked), len(agreed)) == (17, 3) and 1 < agreed[0] < agreed[-1] < 17
    assert walked[0]["cluster"].startswith("Cluster 1 of 1")
    assert [walked[0][key] for key in ("gold", "verdict", "explanation")] == [
        *("no", "yes", "Looks fine.")
    ]
    assert "kappaloop attribute" in expert.screen["advice"]
    assert expert.post("answers")["total"] == 17
    assert not [id_ for id_ in lenient.side("holdout") if id_[1:] in expert.seen]


@pytest.mark.slow
def test_a_held_out_item_cannot_be_opened_by_name(lenient, visit, serve):
    (rater,) = visit("c", overlap="all")
    while rater.id not in lenient.side("holdout"):
        rater.act("skip")
    expert, held = Expert(serve("--review")), {"item": rater.card["item"], "dimension": "quality"}
    expert.post("show", **held)
    expert.post("answer", 409, **held, finding="label", label="yes", note="why")
    assert rater.id[1:] not in expert.seen
    assert rater.client.post(f"/{rater.token}/review/show", {}).status_code == 403


@pytest.mark.slow
def test_a_correction_is_counted_toward_the_judge_and_can_be_taken_back(lenient, serve):
    expert, decisions = Expert(serve("--review")), lenient.root / "gold/adjudicated.csv"
    id_, here, labels = expert.id, expert.here, lenient.labels.read_bytes()
    earlier = {"id": id_, "dimension": "quality", "label": "no", "rater": "cy", "note": "mine"}
    write_csv(decisions, [earlier])
    assert expert.answer("label", "yes", code=409)["stale"]
    expert.post("show", **here)
    expert.answer("label", "no", code=409), expert.answer("label", "yes", "", code=409)
    assert expert.answer("label", "yes")["toward"] == 1
    expert.post("show", **here)
    assert expert.answer("rubric")["toward"] == 0
    assert read_csv(decisions) == [earlier]
    expert.post("undo", undo=expert.screen["undo"])
    assert read_csv(decisions) == [{**earlier, "label": "yes", "rater": "tester", "note": "why"}]
    assert lenient.labels.read_bytes() == labels

    assert "The review corrected 1 label" in lenient.run("attribute", code=0).text
    assert "1 of them moved toward the judge" in lenient.run("fix", "--why", "review", code=0).text
    lenient.run("audit", "verify", code=0)


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        ([], ["model", "rubric"]),
        pytest.param(["--cause", "1=examples"], ["examples"], marks=pytest.mark.slow),
    ],
)
def test_the_answers_become_the_causes_unless_overruled(lenient, serve, flags, causes):
    assert [c["cause"] for c in lenient.json("attribute", "--show")["clusters"]] == ["role"]
    expert, held = Expert(serve("--review")), lenient.side("holdout")[0]
    expert.answer("rubric", note=f"Like {held}")
    expert.answer("judge", "model"), expert.answer("judge", "model", "It cannot count")
    said = lenient.run("attribute", *flags, code=0).text
    assert "It cannot count" in said and "Like [held out]" in said
    details = lenient.trail()[-1]["details"]
    assert details["causes"] == causes and "unreviewed" not in details
    assert [(c["proposed"], c["cause"]) for c in details["clusters"]] == [("role", causes[0])]


def test_with_nothing_measured_there_is_nothing_to_review(bench):
    bench.add(4)
    assert "nothing to review" in bench.run("label", "--review", code=2).text
