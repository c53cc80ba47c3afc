"""Arize Phoenix: span or trace annotations, from the API or as the client's data frame."""

from kappaloop.exchange.formats.tools.arize import span_fields
from kappaloop.exchange.formats.tools.export_reader import ExportReader, Record, Tool, first, obj
from kappaloop.files.cells import spell

_SUBJECTS = ("span_id", "context.span_id", "trace_id", "session_id")


def _read(record: Record, out: ExportReader) -> None:
    # The data frame may have been joined with that of the spans.
    id_ = out.item(first(*map(record.get, _SUBJECTS)), span_fields(record))
    name = first(record.get("annotation_name"), record.get("name"))
    result = obj(record.get("result"))
    label, score, why = (
        first(result.get(part), record.get(f"result.{part}"), record.get(part))
        for part in ("label", "score", "explanation")
    )
    kind = spell(record.get("annotator_kind")).upper()
    if name == "note" or (name is None and not kind):
        out.skip("notes, and spans with no annotation")
    elif kind == "HUMAN":
        # Labels uploaded with one key share a user, and differ in their identifier.
        rater = first(record.get("identifier"), record.get("user_id"))
        out.rate(id_, name, rater, first(label, score), why)
    else:
        out.judge(
            id_,
            name,
            first(record.get("identifier"), kind.lower()),
            first(label, score),
            why,
            score,
        )


TOOL = Tool(
    "Phoenix",
    "Save client.spans.get_span_annotations_dataframe(…) with to_csv.",
    lambda keys: "annotator_kind" in keys,
    _read,
    ids=("span_id", "context_span_id"),
)
