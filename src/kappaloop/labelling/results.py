"""What `label` returns."""

import shlex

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


def describe(
    session: LabellingSession, people: list[Share], notes: list[str], next_: str = ""
) -> Labelling:
    folder, raters = session.folder, {*session.open, *(rater for _, rater in session.given)}
    notes = list(notes)
    for name, dimension in folder.dimensions.items():
        asked = sum(question.dimension == name for question in session.assignment.questions)
        if isinstance(session, LookSession):
            notes += _look_notes(session, served=any(person.url for person in people))
        elif not folder.queue and (lacking := len(folder.items) - asked):
            notes.append(f"{name}: left out for lack of its inputs: {count(lacking, 'item')}.")
        if (latest := folder.rounds.get(name)) and not latest.measured:
            notes.append(
                f"{name}: round {latest.number} takes {count(len(latest.ids), 'item')} at random. "
                "The raters do not see their old labels, and each must label all of it."
            )
        if dimension.prompt is None:
            elsewhere = dimension.config.judge.prompt_id
            why = "its prompt is kept elsewhere" if elsewhere else "its judge has no prompt"
            notes.append(f"{name}: {why}, so give raters the rubric yourself.")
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
        next=next_ or _next(session),
    )


def drew_note(items: int) -> list[str]:
    return [f"The look drew {count(items, 'more item')}."] if items else []


def _look_notes(session: LookSession, *, served: bool) -> list[str]:
    if session.finished:
        return ["this drawn look has ended, and needs no more labels."]
    if not session.raters:
        how = "With no --rater, the page only decides ties. It stops if that ends the look."
    elif served:
        how = "The page draws more by itself, and stops when the look ends."
    else:
        command = f"kappaloop confirm {shlex.quote(session.look.name)}"
        how = f"Once the sheets are imported, `{command}` passes, fails or draws more."
    what = "this is a drawn look. Its labels count in the order drawn, until the answer is known."
    return [" ".join([what, *drew_note(session.look.drew), how]), *filter(None, [session.obstacle])]


def _next(session: LabellingSession) -> str:
    folder = session.folder
    if isinstance(session, LookSession):
        return f"kappaloop run {shlex.quote(session.look.name)}"
    if folder.path.startswith(LOOKS):
        return "kappaloop run"
    if folder.queue:
        return f"kappaloop gate VERDICTS --queue {folder.sample} --min-pass-rate RATE"
    return f"kappaloop monitor {shlex.quote(folder.sample)}" if folder.sample else "kappaloop run"
