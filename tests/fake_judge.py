"""A judge that answers from a Python function, in place of every live model.

from fake_judge import fake_judge  # noqa: F401
"""

from dataclasses import dataclass, field

import pytest

from kappaloop.judges import model_judge
from kappaloop.judges.model_judge import ModelJudge
from kappaloop.workspace.verdicts import Verdict


@dataclass
class Question:
    model: str
    prompt: str
    id: str
    fields: dict


@dataclass
class Fake:
    """`answer` takes a Question. It gives a label, None, or a dict of a Verdict's fields."""

    answer: object = None
    asked: list = field(default_factory=list)


@pytest.fixture
def fake_judge(monkeypatch):
    fake = Fake()

    class FakeJudge(ModelJudge):
        def answer(self, due, collector, budget):
            def work(stop):
                for key, item in due.items():
                    setup = self.dimension.setup
                    question = Question(self.config.model, setup.prompt, item.id, item.fields)
                    fake.asked.append(question)
                    said = fake.answer(question)
                    budget.charge(0, 0, 0.0)
                    collector.emit(
                        key, Verdict(**said) if isinstance(said, dict) else Verdict(said)
                    )

            collector.run(work)

    monkeypatch.setattr(model_judge, "ModelJudge", FakeJudge)
    return fake
