"""`suggest` over its dimensions, and `--apply`."""

from collections.abc import Sequence
from functools import partial
from shlex import quote

from kappaloop.errors import InputError, Refused
from kappaloop.improve.prompt_edit import write_prompt
from kappaloop.improve.suggest.author import NO_MODEL, drafter
from kappaloop.improve.suggest.candidates import (
    Candidate,
    Memo,
    SuggestFindings,
    Suggestion,
    SuggestStatus,
)
from kappaloop.improve.suggest.search import require_ready, search
from kappaloop.improve.suggest.trial import edited
from kappaloop.loop.states import State
from kappaloop.record.events import Suggested
from kappaloop.session.command import take_step
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.hints import cannot_suggest
from kappaloop.session.history import searches
from kappaloop.session.results import Advised, Result
from kappaloop.session.step import Options, Step
from kappaloop.session.workspace_files import WorkspaceFiles


def suggest(
    workspace: WorkspaceFiles,
    names: Sequence[str],
    model: str | None,
    options: Options,
    *,
    apply: bool,
) -> Result[SuggestStatus]:
    if apply and options.dry_run:
        raise InputError("--dry-run tries nothing, so there is nothing to --apply. Leave one out.")
    action = partial(_suggest, model=model, apply=apply)
    result = take_step(workspace, names, "suggest", action, SuggestStatus, options, _applies)
    statuses, code = dict(result.dimensions), result.exit_code
    # The prompt is written only once the trail has the candidates that it was chosen from.
    for name, status in result.dimensions.items():
        if apply and (found := status.suggestion):
            if found.best:
                statuses[name] = _apply(DimensionView(workspace, name), status, found, found.best)
            else:
                code = max(code, 1)
    return result.model_copy(update={"dimensions": statuses, "exit_code": code})


def _applies(view: DimensionView) -> bool:
    return view.standing.state == State.FIX and not cannot_suggest(view)


def _suggest(step: Step, model: str | None, apply: bool) -> None:
    require_ready(step)
    if apply:
        _require_own_prompt(step)
    found = _shown(step) if apply else None
    if found is None or model not in (None, found.model or NO_MODEL):
        found = search(step, drafter(step.judge, model))
    step.findings.append(SuggestFindings(suggestion=found))
    if found.best:
        step.findings.append(Advised(advice="", next=f"kappaloop suggest {step.name} --apply"))
    else:
        advice = (
            "Make a fix of your own, in the prompt, the model or the labels. `kappaloop attribute "
            f"{step.name} --show` lists the errors."
        )
        step.findings.append(Advised(advice=advice))


def _shown(step: Step) -> Suggestion | None:
    """What the last run showed, if there was one."""
    if not (earlier := searches(step)):
        return None
    if (stored := Memo(step).get(earlier[0].event(Suggested).shown)) is None:
        raise Refused(
            "the edits that `suggest` showed are not in this database. Run "
            f"`kappaloop suggest {step.name}` here, and read them, before you apply one."
        )
    return Suggestion.model_validate_json(stored)


def _require_own_prompt(step: Step) -> None:
    if other := step.sharing_prompt():
        raise Refused(
            f"{step.dimension.config.judge.prompt} is also the prompt of {other}, which the edit "
            f"was not tried on. Give {step.name} a copy of its own, under [judge] in "
            f"configs/{step.name}.toml."
        )


def _apply(
    view: DimensionView, status: SuggestStatus, found: Suggestion, best: Candidate
) -> SuggestStatus:
    new, file = edited(view.dimension, best.variable, best.text), view.dimension.config.judge.prompt
    write_prompt(view.workspace.root / str(file), str(new.setup.prompt))
    why = f"Added to the {best.variable}, as suggested"
    return status.model_copy(
        update={
            "suggestion": found.model_copy(update={"applied": True}),
            "advice": f"The edit is in {file}. Read it, then record it.",
            "next": f"kappaloop fix {view.name} --why {quote(why)}",
        }
    )
