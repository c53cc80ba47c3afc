"""Inspect: an eval log in its JSON form."""

from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    first,
    obj,
    objs,
)
from kappaloop.files.cells import spell


def _read(log: Record, out: ExportReader) -> None:
    if not log.get("samples"):
        raise out.error("the log holds no samples. Run the eval without --no-log-samples.")
    answered = []
    for sample in objs(log["samples"]):
        id_ = _item(sample, out)
        scores = obj(sample.get("scores"))
        if sample.get("error") and out.found.items[id_].get("output"):
            answered.append(id_)
        elif not scores:
            out.skip("samples with no score, as when the solver failed")
        for scorer, score in scores.items():
            _read_score(id_, scorer, obj(score), out)
    # A scorer that raises leaves the sample with an output, an error and no score.
    scored = {(mark.id, mark.dimension) for mark in out.verdicts}
    for name, scorer in dict.fromkeys((mark.dimension, mark.rater) for mark in out.verdicts):
        for id_ in answered:
            if (id_, name) not in scored:
                out.judge(id_, name, scorer, None)


def _item(sample: Record, out: ExportReader) -> str:
    attachments = obj(sample.get("attachments"))

    def text(value: object) -> object:
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        if isinstance(value, list):
            return [text(part) for part in value]
        if isinstance(value, dict):  # A message's own id differs from run to run.
            return {name: text(inner) for name, inner in value.items() if name != "id"}
        return value

    output = obj(sample.get("output"))
    replies = [obj(choice.get("message")).get("content") for choice in objs(output.get("choices"))]
    reply = first(output.get("completion"), *replies)
    fields = obj(sample.get("metadata")) | {
        "input": text(sample.get("input")),
        "output": text(reply),
        "target": sample.get("target"),
    }
    epoch = spell(sample.get("epoch"))
    return out.item(sample.get("id"), fields, "" if epoch in ("", "1") else f"#{epoch}")


def _read_score(id_: str, scorer: str, score: Record, out: ExportReader) -> None:
    # An edit overwrites the score. The scorer's own is then the first entry of its history.
    original, *edits = objs(score.get("history")) or [score]
    for name, label in _values(scorer, original.get("value")).items():
        out.judge(id_, name, scorer, label, original.get("explanation"))
    latest = {
        spell(obj(edit.get("provenance")).get("author")): edit
        for edit in edits
        if edit.get("value", "UNCHANGED") != "UNCHANGED"
    }
    out.skip("score edits that kept the value or were edited again", len(edits) - len(latest))
    for author, edit in latest.items():
        out.corrections()
        for name, label in _values(scorer, edit["value"]).items():
            out.rate(id_, name, author, label, obj(edit.get("provenance")).get("reason"))


def _values(scorer: str, value: object) -> Record:
    return value if isinstance(value, dict) else {scorer: value}


TOOL = Tool(
    "Inspect",
    "Use `inspect eval --log-format json`, or `inspect log convert --to json`.",
    lambda keys: {"eval", "plan"} <= keys,
    _read,
)
