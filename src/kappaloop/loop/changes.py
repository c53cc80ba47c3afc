"""What differs between a recorded version and the files, and whether that makes one fix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kappaloop.errors import Refused
from kappaloop.loop.answers import same_answer
from kappaloop.loop.causes import SAMPLE_SIZE
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, QUOTED, Row
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import State
from kappaloop.loop.wording import listing

PROMPT_PARTS = ("role", "rubric", "examples", "task", "prompt")
JUDGE_PARTS = (*PROMPT_PARTS, "model", "settings", "code")


@dataclass(frozen=True)
class Changes:
    names: list[str]
    """The frozen artifacts that differ. New items are not among them."""
    new_items: int = 0
    relabelled: int = 0
    toward_judge: int = 0
    """Calibration's gold labels that now equal the verdict that they used to contradict."""


def compare(
    old_parts: Mapping[str, str],
    new_parts: Mapping[str, str],
    old_rows: Sequence[Row],
    new_rows: Sequence[Row],
    *,
    filed: Sequence[tuple[int, int]],
) -> Changes:
    """`filed` pairs an old row's answers with a new one's, where files hold them for editing."""
    names = {
        name for name in {*old_parts, *new_parts} if old_parts.get(name) != new_parts.get(name)
    }
    if names & set(PROMPT_PARTS[:4]) and ("prompt" in old_parts) == ("prompt" in new_parts):
        names.discard("layout")
    if "layout" in names or "prompt" in names:
        # Sections that only moved, or a prompt that is now kept elsewhere, change it as a whole.
        names = names - {"layout", *PROMPT_PARTS} | {"prompt"}
    current = {row.id: row for row in new_rows}
    relabelled = toward_judge = 0
    for old in old_rows:
        new = current.pop(old.id, None)
        if new is None:
            names.add("items")
            continue
        if (old.item, old.weight) != (new.item, new.weight):
            names.add("items")
        if old.declared != new.declared:
            names.add("split")
        if any(
            old.answers[was] is not None and not same_answer(old.answers[was], new.answers[now])
            for was, now in filed
        ):
            names.add("verdicts")
        if (old.ratings, old.adjudicated, old.round) != (new.ratings, new.adjudicated, new.round):
            names.add("labels")
            relabelled += old.gold != new.gold
            # A count on other sides would tell how their verdicts agree with gold.
            if old.side in (CALIBRATION, QUOTED) and old.gold != new.gold:
                toward_judge += new.gold in {old.verdict, new.verdict} - {None}
    order = (*JUDGE_PARTS, "policy", "labels", "items", "split", "verdicts")
    return Changes(sorted(names, key=order.index), len(current), relabelled, toward_judge)


def variables(
    changes: Changes, sections: Mapping[str, Sequence[str]], *, rubric_cause: bool, looked: bool
) -> list[str]:
    """The variables that a fix changed. Refuses a fix that changed none.

    `sections` has, for a part of the prompt, what was edited in it: each heading is a variable.
    """
    gold = {"items": "labels", "split": "labels"}
    found = list(dict.fromkeys(gold.get(n, n) for n in changes.names if n != "verdicts"))
    found = list(dict.fromkeys(own for name in found for own in sections.get(name) or [name]))
    # A prompt kept elsewhere, or a section under a heading of the user's own, may be the rubric.
    unnamed = {"prompt", *(own for edited in sections.values() for own in edited)}
    unnamed -= set(PROMPT_PARTS[:4])
    if "labels" in found and ("rubric" in found or (rubric_cause and unnamed & set(found))):
        found.remove("labels")
    if found:
        return found
    if "verdicts" in changes.names and not looked:
        return ["verdicts"]
    if changes.new_items:
        return ["items"]
    if changes.names:
        raise Refused(
            "only the verdict file changed. That does not count as a fix after a look, since an "
            "unchanged judge would give the same answers. If another prompt or model gave these, "
            "change the config to say so."
        )
    raise Refused(
        "nothing has changed since the last version. Edit one of the prompt's sections, the "
        "model, its settings, the labels or the policy, or add labelled items; then run it again."
    )


def may_draw_instead(standing: Standing, last: Measurement, changes: Changes) -> bool:
    """Whether a drawn look is itself the fix: a split look failed only for its size.

    The judge needs no change then, and the failed look has halved the drawn one's chance to err.
    """
    split_look = last.side == HOLDOUT and standing.look is None
    too_small = standing.state == State.FIX and SAMPLE_SIZE in standing.causes
    return split_look and too_small and not changes.names


def require_one(found: Sequence[str]) -> None:
    if len(found) > 1:
        raise Refused(
            f"{len(found)} variables changed ({listing(found)}), so nobody could tell which one "
            "helped. Revert all but one, or add --several, which is recorded."
        )
