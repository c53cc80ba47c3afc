"""Many calls to one model: bounded concurrency, the one retry policy, and the cost limit."""

import asyncio
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kappaloop.errors import Unfinished
from kappaloop.judges import truncation
from kappaloop.judges.budget import Budget, price
from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.failures import REFUSED_ITEM, Failure
from kappaloop.judges.providers import Client, Reply, connect
from kappaloop.judges.request import Request
from kappaloop.workspace.config import JudgeConfig

# Where 30% of calls fail, one item in 200 million fails this often.
ATTEMPTS = 16
FIRST_WAIT, LONGEST_WAIT = 0.25, 4.0
LONGEST_RETRY_AFTER = 120.0
# A server that never took a connection is down, not busy.
UNREACHABLE_ATTEMPTS = 4
# Seconds with no reply to any call. A server that has replied must also leave this many calls
# unanswered, so that one slow or lost call does not end a run.
SILENCE, SILENT_CALLS = 50.0, 5
# The least time that calls in flight, which are paid for, get once the run is stopping.
GRACE = 10.0
# Seconds between the starts of two calls, at most: about what one takes of this thread's time.
_GAP = 0.005
_TICK = 0.05
# Workers to a client, which inspects every connection in its pool at each call.
_SHARERS = 4
_HARMLESS = "Reply with one short JSON object."


class Calls:
    """One run. Every reply is charged and handed to `emit`, even if the run then fails."""

    def __init__(
        self,
        judge: JudgeConfig,
        endpoint: Endpoint,
        budget: Budget,
        emit: Callable[[str, Reply], None],
    ) -> None:
        self._judge, self._endpoint, self._budget, self._emit = judge, endpoint, budget, emit
        self._error: Exception | None = None
        self._stopping = asyncio.Event()
        self.structured = True
        """False once the server has shown that it takes no schema."""
        self._taken: Request | None = None
        self._replies = self._calls_since_reply = self._in_flight = 0
        self._reached = self._told_to_wait = False
        self._heard = self._slowest = self._dearest = 0.0
        self._last_cause = ""
        self._reserved: dict[str, float] = {}
        self._settled = asyncio.Event()
        self._gap, self._next_start = _GAP, 0.0

    def run(self, requests: Iterator[tuple[str, Request]], stop: threading.Event) -> None:
        asyncio.run(self._run(requests, stop))
        if self._error is not None:
            raise self._error

    async def _run(self, requests: Iterator[tuple[str, Request]], stop: threading.Event) -> None:
        clients = [connect(self._judge, self._endpoint)]
        price(self._judge, 1, 1)  # Load the price list now, not while calls wait on this thread.
        self._heard = monotonic()
        workers = {
            asyncio.create_task(self._work(clients, number, requests))
            for number in range(self._judge.concurrency)
        }
        while workers and not (self._stopping.is_set() or stop.is_set() or self._silent()):
            _, workers = await asyncio.wait(workers, timeout=_TICK)
        hung = bool(workers) and not self._stopping.is_set() and not stop.is_set()
        self._stop(self._silence_error() if hung else None)
        if workers and not hung:
            _, workers = await asyncio.wait(workers, timeout=max(GRACE, 2 * self._slowest))
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await asyncio.gather(*(client.close() for client in clients))

    async def _work(
        self, clients: list[Client], number: int, requests: Iterator[tuple[str, Request]]
    ) -> None:
        try:
            for key, request in requests:
                if not await self._reserve(key, request):
                    return
                await self._queue_up()
                while len(clients) <= number // _SHARERS:
                    clients.append(connect(self._judge, self._endpoint))
                reply = await self._ask(clients[number // _SHARERS], request)
                if reply is None:
                    return
                self._emit(key, self._settle(key, reply))
        except Exception as error:
            self._stop(error)

    async def _queue_up(self) -> None:
        """Start calls one after another. Started together they take turns on this thread, all
        leave when the last is ready, and come back together to do the same again."""
        now = monotonic()
        start = max(now, self._next_start)
        self._next_start = start + self._gap
        await asyncio.sleep(start - now)

    def _stop(self, error: Exception | None) -> None:
        self._error = self._error or error
        self._stopping.set()
        self._settled.set()

    async def _ask(self, client: Client, request: Request) -> Reply | None:
        """The reply to the whole request, or None if the run stopped first."""
        try:
            reply = await self._retry(client, request)
        except Failure as rejection:
            reply = await self._after_rejection(client, request, rejection)
        if reply and await self._was_cut(client, request, reply.input_tokens):
            raise Unfinished(
                f"{self._endpoint.host} read only {reply.input_tokens:,} tokens of a longer "
                f"prompt, so the model may not have seen the rubric. {truncation.ADVICE}."
            )
        return reply

    async def _after_rejection(
        self, client: Client, request: Request, rejection: Failure
    ) -> Reply | None:
        """The item is at fault only if the provider takes another call, then rejects it again."""
        control = await self._control(client, self._taken or replace(request, parts=[_HARMLESS]))
        if control is None:
            return None
        if not control.body:
            raise Unfinished(f"{self._endpoint.host} {rejection}.")
        try:
            return await self._retry(client, request)
        except Failure:
            return Reply("", REFUSED_ITEM, cost=0.0)

    async def _was_cut(self, client: Client, request: Request, tokens: int) -> bool:
        if truncation.was_cut(request, tokens):
            return True
        if not truncation.at_a_limit(request, tokens):
            return False
        longer = await self._control(client, truncation.lengthened(request))
        return longer is None or 0 < longer.input_tokens <= tokens

    async def _control(self, client: Client, request: Request) -> Reply | None:
        """A call that tests the server. It is paid for, but gives no verdict."""
        try:
            reply = await self._retry(client, request)
        except Failure as failure:
            raise Unfinished(f"{self._endpoint.host} {failure}.") from None
        return reply and self._settle("", reply)

    async def _retry(self, client: Client, request: Request) -> Reply | None:
        """Raises Failure only for a rejection whose cause is not known."""
        structured, attempt = self.structured, 0
        while not self._stopping.is_set():
            attempt += 1
            try:
                reply = await self._attempt(client, request, structured)
            except Failure as failure:
                if failure.kind == "item":
                    self._hear()
                    return Reply("", str(failure), cost=0.0)
                if failure.kind == "rejected":
                    raise
                if failure.kind == "schema" and structured:
                    structured = False
                else:
                    await self._wait(failure, attempt)
            else:
                # Only a reply without the schema proves that the schema was the obstacle.
                self.structured &= structured
                self._taken = request
                self._hear()
                return reply
        return None

    async def _attempt(self, client: Client, request: Request, structured: bool) -> Reply:
        started = monotonic()
        self._in_flight += 1
        try:
            reply = await client.call(request, structured)
        finally:
            self._in_flight -= 1
            self._calls_since_reply += 1
        took = monotonic() - started
        self._slowest = max(self._slowest, took)
        # The gaps must never be what limits a quick server's rate.
        self._gap = min(self._gap, 0.8 * took / self._judge.concurrency)
        return reply

    async def _wait(self, failure: Failure, attempt: int) -> None:
        """Wait before the next attempt, or raise if there is to be none."""
        host, self._last_cause = self._endpoint.host, str(failure)
        self._reached |= failure.kind != "unreachable"
        if failure.kind in ("fatal", "schema"):
            raise Unfinished(f"{host} {failure}.")
        if failure.wait > LONGEST_RETRY_AFTER:
            raise Unfinished(f"{host} {failure}, and asks for a wait of {failure.wait:,.0f} s.")
        if attempt >= (ATTEMPTS if self._reached else UNREACHABLE_ATTEMPTS):
            raise Unfinished(
                f"{host} {failure}, in the last of {attempt} attempts. "
                "Check the base URL, the network and the server."
            )
        if failure.wait and not self._told_to_wait:
            # A wait that was asked for is not silence. Once only, or endless 429s would never end.
            self._told_to_wait, self._heard = True, monotonic() + failure.wait
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * random.uniform(0.5, 1)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), max(failure.wait, backoff))

    def _hear(self) -> None:
        self._replies += 1
        self._heard, self._calls_since_reply = max(self._heard, monotonic()), 0
        self._reached, self._told_to_wait = True, False

    @property
    def _patience(self) -> float:
        """Someone who sets `timeout` may know that the model is slow."""
        if "timeout" in self._judge.model_fields_set:
            return max(SILENCE, 1.2 * self._judge.timeout)
        return SILENCE

    def _silent(self) -> bool:
        unanswered = self._calls_since_reply + self._in_flight
        suspect = not self._replies or unanswered >= SILENT_CALLS
        return suspect and monotonic() - self._heard > self._patience

    def _silence_error(self) -> Unfinished:
        last = f" Its last failure: it {self._last_cause}." if self._last_cause else ""
        return Unfinished(
            f"{self._endpoint.host} gave no verdict for {self._patience:g} s.{last} Check the "
            "server or, if the model is that slow, set a longer `timeout` under [judge]."
        )

    async def _reserve(self, key: str, request: Request) -> bool:
        """Set a call's likely cost aside, so that calls in flight cannot run past the limit."""
        if (limit := self._budget.max_cost) is None:
            return True
        guess = price(self._judge, *request.guess_tokens(self._judge)) or 0.0
        while not self._stopping.is_set():
            if (spent := self._budget.cost) is None:
                raise Unfinished(
                    f"{self._endpoint.host} reported no token counts, so --max-cost cannot be "
                    "kept. Leave it out."
                )
            likely = max(guess, self._dearest)
            fits = spent + sum(self._reserved.values()) + likely <= limit
            # The first call goes alone, to learn what a reply really costs.
            if fits and (self._dearest or not self._reserved):
                self._reserved[key] = likely
                return True
            if not self._reserved:
                raise Unfinished(
                    f"Stopped at ${spent:.4f}: the next call would pass --max-cost, ${limit:g}."
                )
            self._settled.clear()
            await self._settled.wait()
        return False

    def _settle(self, key: str, reply: Reply) -> Reply:
        if reply.cost is None and reply.input_tokens:
            reply = replace(reply, cost=price(self._judge, *reply.tokens))
        self._budget.charge(reply.input_tokens, reply.output_tokens, reply.cost)
        self._dearest = max(self._dearest, reply.cost or 0.0)
        self._reserved.pop(key, None)
        self._settled.set()
        return reply
