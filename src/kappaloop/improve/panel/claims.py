"""Split answers into claims that can each be judged alone."""

import json
import re
from collections.abc import Sequence

from kappaloop.errors import Refused
from kappaloop.judges.budget import Budget
from kappaloop.judges.drafting import drafts, foresee_draft, roomy
from kappaloop.loop.model import fingerprint
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict

MAX_CLAIMS = 40
_INSTRUCTIONS = (
    "Split the answer below into atomic claims. Each states one thing, can be understood without "
    "the others, and keeps the answer's own words where it can. Add nothing, correct nothing, and "
    f"leave out no claim. Give {MAX_CLAIMS} at most."
)
_SCHEMA = {
    "type": "object",
    "properties": {"claims": {"type": "array", "items": {"type": "string"}}},
    "required": ["claims"],
}


class Claims:
    """An input that is a list holds its claims already. Any other is split by a model, once."""

    def __init__(self, view: DimensionView, items: Sequence[Item]) -> None:
        self._view, self._field = view, str(view.dimension.config.judge.claims)
        self._values = {item.id: item.fields[self._field] for item in items}
        texts = {fingerprint(v): str(v) for v in self._values.values() if not isinstance(v, list)}
        self._cache = view.workspace.record.database.cache(fingerprint(["claims", _INSTRUCTIONS]))
        self._split = {
            key: json.loads(kept.explanation) for key, kept in self._cache.get(list(texts)).items()
        }
        self.due = {key: text for key, text in texts.items() if key not in self._split}

    def split(self, budget: Budget) -> None:
        def save(replies: dict[str, dict[str, object] | None]) -> None:
            found = {key: (reply or {}).get("claims") for key, reply in replies.items()}
            self._cache.put({k: Verdict(None, json.dumps(own)) for k, own in found.items()})
            self._split |= found

        if self.due:
            data = {key: {"answer": text} for key, text in self.due.items()}
            drafts(self._model(), _INSTRUCTIONS, data, _SCHEMA, budget, save)
            self.due = {}

    def foresee(self, total: Budget) -> None:
        """Charge for the splitting, and let sentences stand in for the claims to come."""
        for key, text in self.due.items():
            foresee_draft(self._model(), _INSTRUCTIONS, {"answer": text}, _SCHEMA, total)
            self._split[key] = re.split(r"(?<=[.!?])\s+", text)

    def of(self, item: Item) -> list[str]:
        """An answer that the model could not split is one claim. One not yet split has none."""
        value = self._values[item.id]
        given = value if isinstance(value, list) else self._split.get(fingerprint(value), ())
        if given == ():
            return []
        claims = [str(own).strip() for own in given] if isinstance(given, list) else []
        return list(dict.fromkeys(filter(None, claims)))[:MAX_CLAIMS] or [str(value)]

    def _model(self) -> JudgeConfig:
        if models := self._view.judge.models:
            return roomy(models[0])
        raise Refused(
            f"splitting `{self._field}` into claims takes a model, and every member is a program. "
            f"Add a live member, or give each item's `{self._field}` as a list of its claims."
        )
