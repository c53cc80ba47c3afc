"""The runs that `probe` compares: the judge as it is, and again with one thing altered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.tables import read_text
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.protocol import Judge
from kappaloop.session.step import Step
from kappaloop.workspace.items import Item
from kappaloop.workspace.prompt import Prompt
from kappaloop.workspace.verdicts import Verdict, read_verdicts

Answers = dict[str, str]
"""Each item's label by id, empty where the judge gave none."""

_LEADS = {
    "role": "Your part in this is as follows.",
    "rubric": "Decide by these rules.",
    "examples": "Some cases that have been decided:",
    "task": "Here is what to assess.",
}


@dataclass
class Asker:
    """Puts items to a live judge or, in a dry run, only adds up what that would take."""

    step: Step
    foreseen: Budget = field(default_factory=Budget)

    def plain(self, items: Sequence[Item]) -> Answers:
        return self._ask(self.step.judge_run(), items)

    def repeated(self, items: Sequence[Item]) -> Answers:
        return self._ask(replace(self.step.judge_run(), cached=False), items)

    def swapped(self, items: Sequence[Item], pair: Mapping[str, str]) -> Answers:
        """`pair` has the input that each of two labels picks. The answers are mapped back."""
        (first, one), (second, other) = pair.items()
        turned = [
            replace(item, fields=item.fields | {one: item.fields[other], other: item.fields[one]})
            for item in items
        ]
        answers = self._ask(replace(self.step.judge_run(), alteration="swapped"), turned)
        back = {first: second, second: first}
        return {id_: back.get(label, label) for id_, label in answers.items()}

    def reworded(self, items: Sequence[Item], prompt: str) -> Answers:
        return self._ask(self.step.judge_run(self.step.dimension.with_prompt(prompt)), items)

    def _ask(self, run: JudgeRun, items: Sequence[Item]) -> Answers:
        if self.step.options.dry_run:
            run.foresee(items, self.foreseen)
            return {}
        return answers_of(run.verdicts(items, self.step.options.budget))


def answers_of(verdicts: Mapping[str, Verdict]) -> Answers:
    return {id_: verdict.outcome for id_, verdict in verdicts.items()}


def read_answers(path: Path, step: Step) -> Answers:
    if not path.is_file():
        raise InputError.at(path, None, "is missing. Give a file with the columns id,label.")
    config = step.dimension.config
    found = read_verdicts(path, step.name, step.dimension.scale, config.encoding, config.form)
    return answers_of(step.judge.settle(found, step.standing))


def is_prompt(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".md"


def sends_prompt(judge: Judge) -> bool:
    """Whether a reworded prompt would reach every source."""
    return len(judge.models) == len(judge.sources) and judge.dimension.prompt is not None


def read_rewording(path: Path, judge: Judge) -> str:
    dimension = judge.dimension
    if not sends_prompt(judge) or dimension.prompt is None:
        problem = (
            f"is a prompt, but kappaloop does not send {dimension.name}'s prompt itself. "
            "Run the reworded judge, and give its verdicts as a file with the columns id,label."
        )
        raise InputError.at(path, None, problem)
    text, needed = read_text(path).strip(), sorted(dimension.prompt.placeholders)
    if sorted(Prompt(text).placeholders) != needed:
        raise InputError.at(path, None, f"must have the prompt's own placeholders: {needed}.")
    if text == dimension.prompt.text:
        raise InputError.at(path, None, "is the judge's own prompt. Reword it.")
    return text


def reframe(prompt: Prompt) -> str:
    """The same instructions, with a sentence in place of each heading."""
    return "\n\n".join(f"{_LEADS[name]}\n{text}" for name, text in prompt.sections.items() if text)
