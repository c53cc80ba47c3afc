"""`--batch`: fill the cache through batches. The command then finds every verdict there."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from time import sleep

from kappaloop import record
from kappaloop.errors import InputError, Unfinished, Waiting
from kappaloop.judges.batches.queue import Queue
from kappaloop.judges.budget import BATCH_SHARE, Budget, require_price
from kappaloop.judges.collect import progress
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.model_judge import ModelJudge
from kappaloop.judges.models import split_model
from kappaloop.loop.wording import count
from kappaloop.workspace.items import Item

FIRST_POLL, LONGEST_POLL = 0.5, 60.0
_FRUITLESS_BATCHES = 3


def _batched(run: JudgeRun) -> list[ModelJudge]:
    """The sources whose calls go into batches. A panel's other members are asked as usual."""
    found = [
        source
        for source in run.judge.sources
        if isinstance(source, ModelJudge)
        and split_model(source.config.model)[0] in ("openai", "anthropic")
    ]
    if not found:
        raise InputError(
            f"--batch needs a model from OpenAI or Anthropic, and {run.judge.dimension.name}'s "
            "judge has none. Leave it out."
        )
    return found


def foresee(run: JudgeRun, items: Sequence[Item]) -> Budget:
    """What `fill` and the calls after it would use."""
    total = Budget()
    for source in (batched := _batched(run)):
        source.foresee(items, run, total)
    total.cost = total.cost and total.cost * BATCH_SHARE
    for other in run.judge.sources:
        if other not in batched:
            other.foresee(items, run, total)
    return total


def fill(jobs: Sequence[tuple[JudgeRun, Sequence[Item]]], budget: Budget, wait: bool) -> list[str]:
    """Returns notes once every verdict is cached. Without `wait`, raises Waiting until then."""
    with ExitStack() as stack:
        queues = [
            stack.enter_context(closing(Queue(source, run, items, budget)))
            for run, items in jobs
            for source in _batched(run)
        ]
        for queue in queues:
            require_price(queue.source.config, budget)
        needed = sum(queue.needed for queue in queues)
        show = stack.enter_context(progress("Waiting for batches", needed))
        mutex, pause = jobs[0][0].workspace.record.folder / "kappaloop.db.batches", FIRST_POLL
        while True:
            with record.mutex.held(mutex):
                sent = _advance(queues, budget)
            if not (left := sum(queue.left for queue in queues)):
                budget.cached -= needed  # They will be read from the cache, but are new.
                return [note for queue in queues for note in queue.notes]
            if not wait:
                raise Waiting(_waiting(queues, sent))
            show(needed - left, "Waiting for batches")
            sleep(pause)
            pause = min(LONGEST_POLL, 1.5 * pause)


def _advance(queues: Sequence[Queue], budget: Budget) -> int:
    """Collect what has ended, and submit what is missing. Returns how many requests went out."""
    for queue in queues:
        queue.collect()
    if not (ready := [queue for queue in queues if queue.may_submit()]):
        return 0
    for queue in ready:
        if queue.fruitless >= _FRUITLESS_BATCHES:
            raise Unfinished(
                f"{queue.fruitless} batches in a row came back from {queue.source.config.model} "
                f"with no reply. Try later, or leave out --batch for the last {queue.left:,}."
            )
    _require_room(queues, budget)
    for queue in ready:
        queue.try_settings()
    _require_room(queues, budget)
    return sum(queue.submit() for queue in ready)


def _require_room(queues: Sequence[Queue], budget: Budget) -> None:
    if budget.max_cost is None:
        return
    if budget.cost is None:
        raise Unfinished("The provider reported no token counts, so --max-cost cannot be kept.")
    if (total := budget.cost + sum(queue.estimate() for queue in queues)) > budget.max_cost:
        raise Unfinished(
            f"By batch this would cost about ${total:,.4f}, over --max-cost, ${budget.max_cost:g}. "
            "A batch cannot be stopped at a limit, so nothing more was submitted. Raise the limit, "
            "or judge fewer items."
        )


def _waiting(queues: Sequence[Queue], sent: int) -> str:
    waiting = {batch.name for queue in queues for batch in queue.waiting()}
    lost, left = sum(queue.lost for queue in queues), sum(queue.left for queue in queues)
    parts = [
        f"{count(lost, 'request')} expired or failed, at no charge." * bool(lost),
        f"Submitted {count(sent, 'request')}." * bool(sent),
        f"Waiting for {count(left, 'verdict')}, in {len(waiting)} "
        f"{'batch' if len(waiting) == 1 else 'batches'} that the provider has up to 24 hours for.",
        *(note for queue in queues for note in queue.notes),
        "Run the same command again to collect them, or add --wait.",
    ]
    return " ".join(filter(None, parts))
