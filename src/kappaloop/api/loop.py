"""The steps of the loop.

`max_cost` is in US dollars. `dry_run` reports the calls that a step would make, and makes none.
`same_verdicts` vouches that a changed judge really gave the recorded verdicts of an earlier one.
"""

from functools import partial

from kappaloop.api.base import Commands, StrPath
from kappaloop.session.results import Result


class LoopCommands(Commands):
    def split(self, *dimensions: str, renew: bool = False) -> Result:
        """Deal new items to calibration and holdout. `renew` replaces a spent holdout."""
        from kappaloop.session.command import take_step
        from kappaloop.session.step import writing
        from kappaloop.steps import split

        action, applies = partial(split.split, renew=renew), partial(split.applies, renew=renew)
        with writing(self.root) as workspace:
            return take_step(workspace, dimensions, "split", action, applies=applies)

    def calibrate(
        self,
        *dimensions: str,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Check the raters, then measure the judge on the calibration side."""
        from kappaloop.session.command import take_step
        from kappaloop.session.step import Options, writing
        from kappaloop.steps.calibrate import calibrate

        options = Options(same_verdicts, max_cost, dry_run)
        with writing(self.root) as workspace:
            return take_step(workspace, dimensions, "calibrate", calibrate, options)

    def fix(
        self, *dimensions: str, why: str, several: bool = False, same_verdicts: bool = False
    ) -> Result:
        """Record the one variable that was changed in the files, and why."""
        from kappaloop.session.command import take_step
        from kappaloop.session.step import Options, writing
        from kappaloop.steps import fix

        action, options = partial(fix.fix, why=why, several=several), Options(same_verdicts)
        with writing(self.root) as workspace:
            return take_step(workspace, dimensions, "fix", action, options, fix.applies)

    def recalibrate(
        self,
        *dimensions: str,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Measure the changed judge on the calibration side."""
        from kappaloop.session.command import take_step
        from kappaloop.session.step import Options, writing
        from kappaloop.steps.calibrate import recalibrate

        options = Options(same_verdicts, max_cost, dry_run)
        with writing(self.root) as workspace:
            return take_step(workspace, dimensions, "recalibrate", recalibrate, options)

    def confirm(
        self,
        *dimensions: str,
        anyway: bool = False,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Take one look at the holdout. `anyway` takes it even against the odds."""
        from kappaloop.session.command import take_step
        from kappaloop.session.step import Options, writing
        from kappaloop.steps.confirm import confirm

        action, options = partial(confirm, anyway=anyway), Options(same_verdicts, max_cost, dry_run)
        with writing(self.root) as workspace:
            return take_step(workspace, dimensions, "confirm", action, options)

    def monitor(
        self,
        sample: StrPath | None = None,
        *dimensions: str,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Measure a frozen judge on a sample: a name under gold/samples/, or a folder.

        With no sample, take the next one that waits, or judge a fixed corpus again.
        """
        from kappaloop.session.command import take_step
        from kappaloop.session.step import Options, writing
        from kappaloop.steps import monitor

        options = Options(max_cost=max_cost, dry_run=dry_run)
        with writing(self.root) as workspace:
            folder, names = monitor.arguments(
                workspace, str(sample) if sample else None, dimensions
            )
            action = partial(monitor.monitor, folder=folder)
            applies = partial(monitor.applies, folder=folder)
            return take_step(workspace, names, "monitor", action, options, applies)

    def run(
        self,
        *dimensions: str,
        holdout: bool = True,
        notify: bool = False,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Take every due step that needs no person. Without `holdout`, stop before any look.

        `notify` posts the summary to the webhook at KAPPALOOP_WEBHOOK_URL, except in a dry run.
        """
        from kappaloop.report.notice import notice_text
        from kappaloop.report.webhook import Webhook
        from kappaloop.session.step import Options, writing
        from kappaloop.steps.run import Notified, run

        webhook = Webhook.from_environment() if notify else None
        options = Options(same_verdicts, max_cost, dry_run)
        with writing(self.root) as workspace:
            result = run(workspace, dimensions, options, holdout=holdout)
        if webhook is None or dry_run:
            return result
        return Notified.of(result, webhook.post(notice_text(self.root.resolve().name, result)))
