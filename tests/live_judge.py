"""A workspace with only a config and a prompt, whose judge is asked through `Workspace.judge`."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import tomlkit

from kappaloop import KappaloopError, Workspace

BAD_INPUT, UNFINISHED = 2, 3


@contextmanager
def raises(exit_code, cause):
    with pytest.raises(KappaloopError, match=cause) as caught:
        yield caught
    assert caught.value.exit_code == exit_code


def item(id_, output, **fields):
    return {"id": id_, "output": output, **fields}


def items(count):
    """Ids and text both say "private", so that a search of any message finds a leak of either."""
    return [item(f"private-{i}", f"private text {i}") for i in range(count)]


class Verdicts(dict):
    """The rows that `judge` gives, by id, with its `usage`."""

    def __init__(self, result):
        super().__init__((row["id"], SimpleNamespace(**row)) for row in result.verdicts)
        self.usage = result.usage

    @property
    def labels(self):
        return [row.label for row in self.values()]


class LiveJudge:
    """Judges with one root share a verdict cache. Each writes its own config when it is asked."""

    def __init__(
        self, root, model="openai:gpt-4o-mini", text="Is it right? {{ output }}", top=None, **judge
    ):
        self.root, self.text = root, text
        judge = {"model": model, **judge, **({} if text is None else {"prompt": "prompt.md"})}
        self.config = {"labels": ["fail", "pass"], **(top or {}), "judge": judge}

    def _judge(self, batch, /, **options):
        (self.root / "configs").mkdir(exist_ok=True)
        (self.root / "prompt.md").write_text(self.text or "", encoding="utf-8")
        config = tomlkit.dumps(self.config)
        (self.root / "configs/quality.toml").write_text(config, encoding="utf-8")
        (self.root / "batch.jsonl").write_text("".join(json.dumps(each) + "\n" for each in batch))
        return Workspace(self.root).judge(self.root / "batch.jsonl", **options)

    def ask(self, batch, /, **options):
        return Verdicts(self._judge(batch, **options))

    def ask_one(self, **fields):
        return self.ask([{"id": "private", **(fields or {"output": "0"})}])["private"]

    def estimate(self, batch):
        return self._judge(batch, dry_run=True).dimensions["quality"].estimate

    def saved(self, batch):
        """How many of these items' verdicts are in the cache."""
        return self.estimate(batch).cached

    def forget(self):
        for file in self.root.glob("state/kappaloop.db*"):
            file.unlink()
        return self
