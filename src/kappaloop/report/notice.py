"""A run in a few plain lines, for a chat. They hold no item."""

from kappaloop.report.page import one_line, printable
from kappaloop.steps.results import StepResult

_LINE = 400


def notice_text(workspace: str, result: StepResult) -> str:
    found = result.dimensions
    gating = sum(status.may_gate for status in found.values())
    lines = [f"kappaloop ({_plain(workspace)}): {gating} of {len(found)} may gate"]
    # A long notice is cut short, so bad news goes first.
    for name in sorted(found, key=lambda name: (found[name].may_gate, not found[name].error)):
        status = found[name]
        answer = "may gate" if status.may_gate else "may not gate"
        lines.append(_plain(f"{name}: {status.state or 'unknown'}, {answer}: {status.reason}"))
        details = [
            *(f"waiver: {waiver}" for waiver in status.waivers),
            *(f"{event.step} {event.result}: {event.summary}" for event in status.steps),
            status.drift and f"why the sample failed: {status.drift.summary}",
            *([f"error: {status.error}"] if status.error else []),
            *status.notes,
            status.advice,
            f"next: {status.next}",
        ]
        lines += [f"    {_plain(detail)}" for detail in details if detail]
    return "\n".join(lines)


def _plain(text: str) -> str:
    return printable(one_line(text, _LINE))
