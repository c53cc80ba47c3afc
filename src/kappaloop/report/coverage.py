"""What a judge keeps and defers, and the values fitted for it, in the terminal."""

from kappaloop.loop.fitted import Fitting
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, figure
from kappaloop.report.page import Page, one_line

_BAR = 30


def coverage_text(found: Measurement) -> str:
    labels = (
        f"{share:.0%} of {one_line(name, 30)!r}" for name, share in found.label_coverage.items()
    )
    deferred = f": {count(found.deferred, 'item')} deferred to people" * bool(found.deferred)
    return f"coverage {found.coverage or 0:.0%}{deferred}; by gold label: {', '.join(labels)}"


def share_decided(certificate: Certificate | None) -> str:
    """Empty for a judge that decides every item."""
    if certificate is None or (share := certificate.holdout.coverage) is None:
        return ""
    return f"It may decide about {share:.0%} of items, and defers the rest to people."


def render_fitting(page: Page, fitting: Fitting, found: Measurement) -> None:
    page.say("fitted on calibration, and cross-validated above", "title")
    with page.indented():
        for sentence in fitting.fitted.describe(found.labels):
            page.say(sentence)
        if found.coverage is not None and fitting.fitted.min_sureness is None:
            page.say(
                "The judge keeps even the items that it is least sure of, since deferring them "
                "would not help it pass."
                if fitting.fitted.sureness
                else "Nothing says how sure the judge is, so it defers only by the answer named in "
                "`unsure`. Give each verdict a `confidence`, or set `ask_confidence = true` under "
                "[judge] for a model."
            )
        if len(fitting.curve) > 1:
            page.gap()
            rows = [
                [
                    f"{p.coverage:.0%}",
                    f"{p.n:,}",
                    figure(p.kappa),
                    "#" * round((p.kappa or 0) * _BAR),
                ]
                for p in fitting.curve
            ]
            page.table([["coverage", "kept", "κ", ""], *rows], ">>><", ["dim"])
