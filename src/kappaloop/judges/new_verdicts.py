"""The verdicts of one run of calls, on their way into the cache. An outage leaves none there."""

import re
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter

from kappaloop.errors import Unfinished
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.protocol import Judge
from kappaloop.loop.outage import FEWEST_CALLS, LATEST_CALLS, is_outage, mostly_unanswered
from kappaloop.workspace.verdicts import Verdict

# A reply may quote a held-out item, so it is described and never shown. The first match holds.
_LOOKS = {
    r"\s*\Z": "were empty, or had a null label",
    r"\[reasoning only\]": "had text only in the field for reasoning (check the server's parser)",
    r"\[(?:\w*length|max_tokens)\]": "were cut off (raise `max_tokens` in `settings`)",
    r"\[(?:the item is too long|model_context)": "said that the prompt is too long for the model",
    r"\[(?:the provider|content_filter|refusal)": "were refused or filtered",
    r"(?s).*\"label\"\s*:": "were JSON without one label on the scale",
    r"\s*\S+\s*\Z": "were one word that is not on the scale",
    r"": "were text with no label that could be read",
}


class NotKept(Unfinished):
    """Replies came, but are no verdicts of this judge, as in an outage."""


class NewVerdicts:
    """An answer is cached at once. An unanswered call waits until it is known to be no outage."""

    def __init__(self, source: Judge, run: JudgeRun, planned: int) -> None:
        self._source, self._run, self._planned = source, run, planned
        self._cache = run.cache(source)
        self._latest: deque[str] = deque()
        self._since = perf_counter()
        self._waiting: dict[str, Verdict] = {}
        self.verdicts: dict[str, Verdict] = {}
        """By key, without the raw replies, which only the cache needs."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        """However the run ended, keep what is sound. Raises NotKept."""
        if self._is_outage():
            raise self._outage() from None
        cut_short = len(self.verdicts) < FEWEST_CALLS <= self._planned
        if cut_short and mostly_unanswered(len(self._latest), len(self._waiting)):
            self.verdicts = {key: own for key, own in self.verdicts.items() if own.answered}
        else:
            self._save(self._waiting)

    def add(self, verdicts: Mapping[str, Verdict]) -> None:
        """Raises NotKept. After an interrupt, the same verdicts may be added again."""
        sound: dict[str, Verdict] = {}
        for key, verdict in self._timed(verdicts).items():
            if key not in self.verdicts and not self._stops():
                sound |= self._take(key, verdict)
            if key in self.verdicts and verdict.answered:
                sound[key] = verdict
        self._save(sound)
        if self._stops():
            raise NotKept  # `__exit__` describes it.

    def _timed(self, verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """They share the time since the last ones came, so a run's shares sum to its length."""
        if not verdicts:
            return {}
        since, self._since = self._since, perf_counter()
        seconds = round((self._since - since) / len(verdicts), 6)
        return {key: replace(verdict, seconds=seconds) for key, verdict in verdicts.items()}

    def _take(self, key: str, verdict: Verdict) -> dict[str, Verdict]:
        """Returns any unanswered call that is now too old to be part of an outage."""
        if not verdict.answered:
            self._waiting[key] = verdict
        self.verdicts[key] = replace(verdict, reply=None)
        self._latest.append(key)
        if len(self._latest) > LATEST_CALLS and (oldest := self._latest.popleft()) in self._waiting:
            return {oldest: self._waiting.pop(oldest)}
        return {}

    def _stops(self) -> bool:
        return len(self._latest) == LATEST_CALLS and self._is_outage()

    def _is_outage(self) -> bool:
        return is_outage(len(self._latest), len(self._waiting))

    def _save(self, verdicts: Mapping[str, Verdict]) -> None:
        kept = {key: own for key, own in verdicts.items() if self._run.may_cache(self._source, own)}
        if self._cache and kept:
            self._cache.put(kept)

    def _outage(self) -> NotKept:
        if self._cache:
            self._cache.remove(list(self._latest))
        looks = Counter(_look(verdict) for verdict in self._waiting.values())
        last = "the last " * (len(self._latest) < len(self.verdicts))
        return NotKept(
            f"{self._source.dimension.config.judge.model} gave no verdict in "
            f"{len(self._waiting):,} of {last}{len(self._latest):,} calls. Of those replies, "
            + "; ".join(f"{number:,} {look}" for look, number in looks.most_common())
            + ". That is an outage or a wrong setting, so none of these calls was cached or "
            "measured. Check the judge, then run the same command again."
        )


def _look(verdict: Verdict) -> str:
    return next(look for pattern, look in _LOOKS.items() if re.match(pattern, verdict.raw))
