"""Let a judge fail a test only while it may gate.

Every pytest run loads this module, so the rest of kappaloop loads only when a test asks for it.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from os import PathLike
from typing import Any

import pytest

import kappaloop
from kappaloop import production, report, session

_NAME = "kappaloop"
_ADVISORY = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("kappaloop_workspace", "The workspace, relative to the rootdir.", default=".")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "kappaloop(*dimensions, require_certified=False): the test rests on these judges, so its "
        "failure is only advisory unless all of them may gate.",
    )


@pytest.fixture
def kappaloop_gate(request: pytest.FixtureRequest) -> Callable[..., production.gate.Gating]:
    """`kappaloop_gate(verdicts, *dimensions, **options)`, with `Workspace.gate`'s options.

    Fails the test where `kappaloop gate` would fail the build. The marker gives the defaults.
    """
    marked, required = _marked(request.node)

    def gate(
        verdicts: str | PathLike[str],
        *dimensions: str,
        min_pass_rate: float | None = None,
        corrected: bool = False,
        baseline: str | PathLike[str] | None = None,
        max_drop: float | None = None,
        strict: bool = False,
        require_certified: bool = required,
        queue: str | None = None,
    ) -> production.gate.Gating:
        result = _workspace(request.config).gate(
            verdicts,
            *dimensions or marked,
            min_pass_rate=min_pass_rate,
            corrected=corrected,
            baseline=baseline,
            max_drop=max_drop,
            strict=strict,
            require_certified=require_certified,
            queue=queue,
        )
        report.production.render_gating(page := report.page.Page(), result)
        if result.exit_code:
            # The gate has weighed the certificate already, so no marker excuses this failure.
            request.node.stash[_ADVISORY] = ""
            pytest.fail(str(page), pytrace=False)
        if any(gated.advisory for gated in result.dimensions.values()):
            request.node.user_properties.append((_NAME, str(page)))
        return result

    return gate


# After the fixtures, which may be what prepares the workspace.
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if item.get_closest_marker(_NAME) is None:
        return
    dimensions, required = _marked(item)
    checked = _workspace(item.config).check(*dimensions).dimensions
    found = {name: session.status.gating(name, status) for name, status in checked.items()}
    reasons = report.page.printable(
        "; ".join(f"{name} may not gate: {s.reason}" for name, s in found.items() if not s.may_gate)
    )
    if reasons and required:
        pytest.fail(f"A certified judge is required, but {reasons}.", pytrace=False)
    if reasons:
        item.stash[_ADVISORY] = reasons
        item.user_properties.append((_NAME, reasons))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    made = (yield).get_result()
    # Any other exception is a fault in the test, and no opinion of a judge's.
    judged = call.excinfo and call.excinfo.errisinstance((AssertionError, pytest.fail.Exception))
    if call.when == "call" and made.failed and judged and item.stash.get(_ADVISORY, ""):
        made.outcome, made.wasxfail = "skipped", f"advisory: {item.stash[_ADVISORY]}"


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    # Properties travel with a report, so this works under xdist too.
    advisories = [
        (made.nodeid, str(text))
        for outcome in ("passed", "failed", "xfailed", "xpassed")
        for made in terminalreporter.stats.get(outcome, [])
        for name, text in getattr(made, "user_properties", [])
        if name == _NAME
    ]
    if advisories:
        terminalreporter.section("kappaloop: advisory results", yellow=True)
    for test, text in advisories:
        terminalreporter.line("\n  ".join([test, *text.splitlines()]))


def _marked(item: pytest.Item) -> tuple[tuple[str, ...], bool]:
    if (marker := item.get_closest_marker(_NAME)) is None:
        return (), False
    if unknown := set(marker.kwargs) - {"require_certified"}:
        problem = (
            f"The kappaloop marker takes dimensions and require_certified, not {min(unknown)}."
        )
        pytest.fail(problem, pytrace=False)
    return marker.args, bool(marker.kwargs.get("require_certified"))


def _workspace(config: pytest.Config) -> kappaloop.Workspace:
    return kappaloop.Workspace(config.rootpath / config.getini("kappaloop_workspace"))
