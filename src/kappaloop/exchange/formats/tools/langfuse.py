"""Langfuse: scores from the UI's export, the API (v2 and v3) or a blob storage export."""

from kappaloop.exchange.formats.tools.export_reader import ExportReader, Record, Tool, first, obj
from kappaloop.files.cells import number, spell

_SUBJECTS = ("observationid", "traceid", "sessionid", "datasetrunid")


def _plain(name: str) -> str:
    """The API writes `traceId`, and blob storage `trace_id`."""
    return name.replace("_", "").lower()


def _read(record: Record, out: ExportReader) -> None:
    score = {_plain(name): value for name, value in record.items()}
    kind, source = spell(score.get("datatype")).upper(), spell(score.get("source")).upper()
    if kind in ("TEXT", "CORRECTION"):
        out.skip("text scores and corrections: not labels")
        return
    subject = obj(score.get("subject"))
    own = first(subject.get("id"), *map(score.get, _SUBJECTS))
    if own is None:
        raise out.error('the score names no trace. Ask the API for the field group "subject".')
    # Raters often score the trace and an evaluator one observation in it.
    by_trace = _plain(out.options.id or "") == "traceid"
    id_ = out.item(
        first(subject.get("traceId"), score.get("traceid"), own) if by_trace else own, {}
    )
    label = first(score.get("stringvalue"), score.get("value"))
    if kind == "BOOLEAN" and (value := number(spell(label))) is not None:
        label = bool(value)
    elif kind == "BOOLEAN":
        label = spell(label).lower()
    if source == "ANNOTATION":
        author = first(score.get("authoruserid"), score.get("authorusername"))
        out.rate(id_, score.get("name"), author, label, score.get("comment"))
    else:
        # Nothing shows that a person gave a score that came through the API.
        out.judge(id_, score.get("name"), source.lower(), label, score.get("comment"))


TOOL = Tool(
    "Langfuse",
    "Export the Scores table as CSV, JSON or JSONL.",
    lambda keys: {"name", "source", "datatype"} <= set(map(_plain, keys)),
    _read,
    ids=("traceid", "trace_id"),
)
