"""The files that a promotion rewrites after its commit.

Appending to the dimension's trail commits a promotion. Two configs and the former judge's trail
follow. Until they have, a plan that git ignores says what they are to hold: a reader takes the
dimension's config from it, and the next step carries it out.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from kappaloop.files.writing import write_atomic
from kappaloop.loop.model import Model, sha256
from kappaloop.loop.states import PROMOTE
from kappaloop.record.entry import Entry
from kappaloop.record.events import Promoted
from kappaloop.record.formats import read_stored
from kappaloop.record.taking_over import taken_over
from kappaloop.record.trail import Trail
from kappaloop.workspace.dimension import config_path

_PREFIX, _SUFFIX = "kappaloop.db.", ".handover"


class Plan(Model):
    promoted: Promoted
    before: str
    """The digest of the dimension's config as the promotion read it."""
    config: str
    former_config: str


class Handover:
    def __init__(self, trail: Trail) -> None:
        self.trail, self.root = trail, trail.path.parent.parent
        self._path = trail.path.with_name(f"{_PREFIX}{trail.name}{_SUFFIX}")
        self._config = self.root / config_path(trail.name)

    def prepare(self, promoted: Promoted, config: str, former_config: str) -> None:
        plan = Plan(
            promoted=promoted, before=self._digest(), config=config, former_config=former_config
        )
        write_atomic(self._path, plan.model_dump_json())

    def pending_config(self) -> str | None:
        """What the dimension's config is to hold, if a recorded promotion has yet to write it."""
        plan = self._committed()
        return plan.config if plan and self._digest() == plan.before else None

    def finish(self, trail_of: Callable[[str], Trail]) -> None:
        """Safe to repeat after a kill at any point. The caller holds the record's mutex."""
        if plan := self._committed():
            self._hand_back(trail_of(plan.promoted.former))
            if not (former := self.root / config_path(plan.promoted.former)).exists():
                write_atomic(former, plan.former_config)
            if self._digest() == plan.before:
                write_atomic(self._config, plan.config)
            # If someone edited the config meanwhile, the challenger's table is not in it.
            if self._digest() == sha256(plan.config.replace("\r\n", "\n")):
                (self.root / config_path(plan.promoted.source)).unlink(missing_ok=True)
        self._path.unlink(missing_ok=True)

    def _committed(self) -> Plan | None:
        try:
            plan = Plan.model_validate_json(self._path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        head = self.trail.head or {}
        done = head.get("step") == PROMOTE and head["details"] == plan.promoted.model_dump()
        return plan if done else None

    def _digest(self) -> str:
        return sha256(read_stored(self._config).decode(errors="replace"))

    def _hand_back(self, former: Trail) -> None:
        """The former judge's trail goes on from where the dimension stood."""
        *earlier, promotion = self.trail.entries
        last = next((entry for entry in earlier if entry.hash == promotion.prev), None)
        if last is None or any(e.event(Promoted).entry == last.hash for e in former.entries):
            return
        entry = Entry(
            at=promotion.at,
            actor=promotion.actor,
            dimension=former.name,
            step=PROMOTE,
            result="recorded",
            source=former.standing.state,
            summary=f"was {self.trail.name}'s judge, until {promotion.event(Promoted).source}",
            why=promotion.why,
            details=Promoted(source=self.trail.name, entry=last.hash),
            rules=promotion.rules,
            standing=taken_over(former.objects, former.name, former.standing, last.standing),
        )
        former.append([entry])


def configs_and_trails(root: Path) -> list[tuple[Path, int, int]]:
    """Differs between two calls if a step was committed, or a config replaced, between them."""
    found = []
    for path in sorted([*root.glob("configs/*.toml"), *root.glob("state/*.trail.jsonl")]):
        with suppress(FileNotFoundError):
            found.append((path, (own := path.stat()).st_ino, own.st_mtime_ns))
    return found
