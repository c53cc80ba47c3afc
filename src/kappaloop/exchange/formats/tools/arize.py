"""Arize AX: spans with their evaluations and annotations, nested or as a data frame."""

import re

from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    first,
    obj,
    objs,
)

_COLUMN = re.compile(r"(annotation|eval|trace_eval|session_eval)\.([^.]+)\.(?:label|score)")


def span_fields(span: Record) -> Record:
    """A span's input and output, under OpenInference's names."""
    attributes = obj(span.get("attributes"))
    fields = {}
    for side in ("input", "output"):
        nested = attributes.get(side)
        fields[side] = first(
            span.get(f"attributes.{side}.value"),
            attributes.get(f"{side}.value"),
            nested.get("value") if isinstance(nested, dict) else None,
        )
    return fields


def _read(span: Record, out: ExportReader) -> None:
    own = first(span.get("context.span_id"), obj(span.get("context")).get("span_id"))
    id_ = out.item(own, span_fields(span))
    for mark in objs(span.get("annotations")) + objs(span.get("trace_annotations")):
        user = obj(mark.get("annotator"))
        rater = first(user.get("email"), user.get("id"))
        out.rate(id_, mark.get("name"), rater, _label(mark, ""), mark.get("text"))
    for mark in objs(span.get("evaluations")):
        out.judge(
            id_,
            mark.get("name"),
            "eval",
            _label(mark, ""),
            mark.get("explanation"),
            mark.get("score"),
        )
    matches = filter(None, map(_COLUMN.fullmatch, span))
    for kind, name in dict.fromkeys(match.groups() for match in matches):
        stem = f"{kind}.{name}."
        label = _label(span, stem)
        if kind != "annotation":
            out.judge(
                id_, name, kind, label, span.get(stem + "explanation"), span.get(stem + "score")
            )
        elif label is not None:
            out.rate(id_, name, span.get(stem + "updated_by"), label, span.get(stem + "text"))


def _label(record: Record, stem: str) -> object:
    return first(record.get(stem + "label"), record.get(stem + "score"))


TOOL = Tool(
    "Arize AX",
    "Use `ax spans export`, or save client.spans.export_to_df(…) with to_csv.",
    lambda keys: (
        {"context", "attributes"} <= keys
        or (
            "context.span_id" in keys
            and any(_COLUMN.fullmatch(name) or name.startswith("attributes.") for name in keys)
        )
    ),
    _read,
    ids=("span_id", "context_span_id"),
)
