"""One dimension: its files beside its record. Nothing here writes, or calls a judge."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.kinds import judge_for
from kappaloop.judges.protocol import Judge
from kappaloop.loop.changes import Changes, compare
from kappaloop.loop.may_gate import holdout_opened
from kappaloop.loop.names import dimension_of
from kappaloop.loop.quotes import quotes
from kappaloop.loop.rounds import Round, marked
from kappaloop.loop.rows import Row
from kappaloop.loop.sides import Sides
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.states import DimensionMachine, MovingStep, State
from kappaloop.record.entry import Entry
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Dimension, Setup
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class DimensionView:
    """One dimension: its files beside its record. Nothing here writes, or calls a judge."""

    def __init__(
        self, workspace: WorkspaceFiles, name: str, dimension: Dimension | None = None
    ) -> None:
        """`dimension` stands in for the files' own, to try out another prompt."""
        self.workspace, self.name, self._dimension = workspace, name, dimension
        self.objects = workspace.record.objects
        self.trail = workspace.record.trail(name)
        self.standing: Standing = self.trail.standing

    @property
    def dimension(self) -> Dimension:
        return self._dimension or self.workspace.dimension(self.name)

    @cached_property
    def lineage(self) -> list[Entry]:
        """The trail, with what a promoted judge did as a challenger."""
        return self.workspace.record.lineage(self.name)

    def is_own(self, trail: str) -> bool:
        """Whether a trail is of one of this dimension's judges, or may be under a former name."""
        name = dimension_of(trail)
        return name == dimension_of(self.name) or name not in self.workspace.names

    @cached_property
    def sides(self) -> Sides:
        return self.readable_sides

    @property
    def readable_sides(self) -> Sides:
        """Leaves out another dimension's broken trail, which must not put off a demotion."""
        return self.workspace.record.sides(skip_broken=True)

    @property
    def certificate(self) -> Certificate | None:
        digest = self.standing.certificate
        return self.objects.get(Certificate, digest) if digest else None

    @property
    def folders(self) -> list[str]:
        """Gold, and the failed samples that joined it. The first to hold an id wins."""
        return [GOLD, *(sample.path for sample in self.standing.joined)]

    def items(self) -> dict[str, Item]:
        found = [self.workspace.gold(self.name, folder).items for folder in reversed(self.folders)]
        return found[0] if len(found) == 1 else {k: v for each in found for k, v in each.items()}

    @cached_property
    def judge(self) -> Judge:
        return judge_for(self.dimension)

    def judge_run(self, dimension: Dimension | None = None) -> JudgeRun:
        """`dimension` is an earlier version of this one, or one with an altered prompt."""
        judge = judge_for(dimension) if dimension else self.judge
        return JudgeRun(judge, self.standing, self.workspace, self.folders)

    @property
    def weights(self) -> dict[str, float]:
        return self.judge.weights(self.standing)

    def texts(self, inputs: Sequence[str]) -> dict[str, list[str]]:
        """By id, the text of these fields, or of every field if none is named."""
        return {
            id_: [
                t for name in inputs or item.fields if isinstance(t := item.fields.get(name), str)
            ]
            for id_, item in self.items().items()
        }

    def quotes(self, setup: Setup | None = None) -> dict[str, list[str]]:
        """Each passage that a version's prompt quotes, with the items that hold it."""
        setup = setup or self.dimension.setup
        return {} if setup.prompt is None else quotes(setup.prompt, self.texts(setup.inputs))

    def sharing_prompt(self) -> str | None:
        """Another dimension that an edit of this one's prompt file would change too."""

        def file(name: str) -> Path:
            prompt = self.workspace.dimension(name).config.judge.prompt
            return (self.workspace.root / (prompt or name)).resolve()

        for other in (*self.workspace.names, *self.workspace.challengers):
            with suppress(InputError):
                if other != self.name and file(other) == file(self.name):
                    return other
        return None

    def filed(self, path: str | None) -> dict[str, Verdict]:
        """What one of the judge's files holds."""
        return self.workspace.verdicts(self.name, path) if path else {}

    def recorded(self, folder: str = GOLD) -> dict[str, Verdict]:
        """The judge's final verdicts on gold or on one sample, where a file holds them."""
        return self.filed(self.judge.own_file(folder))

    def with_recorded(self, rows: Sequence[Row], folders: Sequence[str]) -> list[Row]:
        """The rows with what files hold of their verdicts. The first folder to have one wins."""
        run, judge = replace(self.judge_run(), folders=folders), self.judge
        filed = [run.filed(source) for source in judge.sources]
        form = self.dimension.config.form
        erased = self.workspace.erased(self.name, folders)

        def answer(source: Judge, verdicts: Mapping[str, Verdict], row: Row) -> str | None:
            if row.id in verdicts:
                return verdicts[row.id].text(form)
            # No outside judge can read an erased item.
            return Verdict(None).text(form) if row.id in erased and not source.live else None

        sources = list(zip(judge.sources, filed, strict=True))
        return [judge.with_answers(row, [answer(*own, row) for own in sources]) for row in rows]

    @property
    def erased(self) -> set[str]:
        """The ids of the items whose text is gone, so that nobody can be asked about them."""
        return self.workspace.erased(self.name, self.folders)

    def rows(self) -> list[Row]:
        """Every labelled item with its recorded verdict, and no side as yet."""
        rows: dict[str, Row] = {}
        for folder in reversed(self.folders):
            rows |= {row.id: row for row in self.labelled(folder)}
        return self.with_recorded(list(rows.values()), self.folders)

    def labelled(self, folder: str) -> list[Row]:
        gold = self.workspace.gold(self.name, folder)
        return marked(gold.rows, self.round) if gold.labels.rounds else gold.rows

    @cached_property
    def round(self) -> Round | None:
        """The latest round of labels, if there was one after the first."""
        return self.workspace.record.round(dimension_of(self.name))

    def changes(self) -> Changes:
        """How the files differ from the last version that a step recorded."""
        if (snapshot := self.standing.snapshot) is None:
            return Changes([])
        # Today's first: pydantic then reuses the config's schema for the stored one.
        new, old = self.dimension.setup, self.objects.get(Setup, snapshot.setup)
        old_rows = self.objects.rows(snapshot.rows)
        found = compare(old.parts(), new.parts(), old_rows, self.rows(), filed=old.filed_with(new))
        if "split" not in found.names and holdout_opened(
            self.standing, old_rows, self.readable_sides
        ):
            found.names.append("split")
        return found

    @cached_property
    def unnoticed(self) -> list[str]:
        """The frozen or measured artifacts that changed, which no step has recorded yet."""
        return self.changes().names if self.machine.allows("change") else []

    @cached_property
    def machine(self) -> DimensionMachine:
        """Where the record has it. Only a recorded step moves it."""
        return DimensionMachine(self.standing.state, provisional=self.standing.provisional)

    @property
    def due(self) -> MovingStep:
        return self._outlook[1]

    @property
    def _outlook(self) -> tuple[State, MovingStep]:
        return self.machine.outlook(changed=bool(self.unnoticed))

    @property
    def state(self) -> State:
        return self._outlook[0]


def with_verdicts(rows: Sequence[Row], verdicts: Mapping[str, Verdict]) -> list[Row]:
    return [
        row._replace(verdict=found.outcome, votes=tuple(found.said) or found.votes)
        if (found := verdicts.get(row.id))
        else row
        for row in rows
    ]
