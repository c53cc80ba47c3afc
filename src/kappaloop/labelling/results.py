"""What `label` returns."""

import shlex

from kappaloop.labelling.folder import Folder
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.look_session import LookSession
from kappaloop.loop.model import Model
from kappaloop.loop.wording import count
from kappaloop.workspace.look_folder import LOOKS


class Share(Model):
    """One person's part: a link to the page, or a sheet."""

    name: str
    role: str = "rater"
    to_label: int | None = None
    url: str | None = None
    file: str | None = None


class Labelling(Model):
    folder: str
    dimensions: list[str]
    items: int
    shared: int
    """The items that every rater labels."""
    to_review: int | None = None
    """With --review: the items on the review page."""
    people: list[Share]
    notes: list[str]
    next: str


_OPEN = (
    "this is a drawn look. Its labels count in the order drawn, and more items are drawn until the "
    "answer is known. The page draws them by itself, and stops when the look ends."
)
_ENDED = "this drawn look has ended, and needs no more labels."


def describe(
    session: LabellingSession, people: list[Share], notes: list[str], next_: str = ""
) -> Labelling:
    folder, raters = session.folder, {*session.open, *(rater for _, rater in session.given)}
    notes = list(notes)
    for name, dimension in folder.dimensions.items():
        asked = sum(question.dimension == name for question in session.assignment.questions)
        if isinstance(session, LookSession):
            notes.append(_ENDED if session.ended.is_set() else _OPEN)
        elif not folder.queue and (lacking := len(folder.items) - asked):
            notes.append(f"{name}: left out for lack of its inputs: {count(lacking, 'item')}.")
        if (latest := folder.rounds.get(name)) and not latest.measured:
            notes.append(
                f"{name}: round {latest.number} takes {count(len(latest.ids), 'item')} at random. "
                "The raters do not see their old labels, and each must label all of it."
            )
        if dimension.prompt is None:
            notes.append(
                f"{name}: its prompt is kept elsewhere, so give raters the rubric yourself."
            )
        elif not dimension.prompt.sections["rubric"]:
            notes.append(f"{name}: its prompt has no `# Rubric` section, so raters see its task.")
        if len(raters) == 1 and not (folder.sample or dimension.config.humans.single_rater):
            notes.append(f"{name}: one rater cannot show that people agree. Add another --rater.")
        asks = (q for queue in session.open.values() for q in queue if q.dimension == name)
        if warning := next(filter(None, map(session.measurements.warning, asks)), ""):
            notes.append(f"{warning} Some of them are asked for again.")
    return Labelling(
        folder=folder.path,
        dimensions=session.names,
        items=len(folder.items),
        shared=len({question.id for question in session.assignment.shared})
        if len(raters) > 1
        else 0,
        people=people,
        notes=notes,
        next=next_ or _next(folder),
    )


def _next(folder: Folder) -> str:
    if folder.path.startswith(LOOKS):
        return "kappaloop run"
    if folder.queue:
        return f"kappaloop gate VERDICTS --queue {folder.sample} --min-pass-rate RATE"
    return f"kappaloop monitor {shlex.quote(folder.sample)}" if folder.sample else "kappaloop run"
