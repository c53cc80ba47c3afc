"""MLflow 3: traces with their assessments, from `Trace.to_json` or `search_traces`."""

from kappaloop.exchange.formats.names import key
from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    first,
    obj,
    objs,
    parsed,
)
from kappaloop.files.cells import spell


def _read(record: Record, out: ExportReader) -> None:
    # The data frame holds the whole trace as JSON text, which survives CSV too.
    trace = obj(parsed(record["trace"])) if "trace" in record else record
    info = obj(trace.get("info"))
    spans = objs(obj(trace.get("data")).get("spans"))
    root = next((obj(s.get("attributes")) for s in spans if not s.get("parent_span_id")), {})
    fields = {
        "input": parsed(first(root.get("mlflow.spanInputs"), info.get("request_preview"))),
        "output": parsed(first(root.get("mlflow.spanOutputs"), info.get("response_preview"))),
        "client_request_id": info.get("client_request_id"),
    }
    id_ = out.item(info.get("trace_id"), fields)
    assessments = objs(info.get("assessments"))
    corrected = {spell(a.get("overrides")) for a in assessments if _by_person(a)} - {""}
    judged = {key(_name(a)) for a in assessments if "feedback" in a}
    judged |= set(map(key, out.options.gold))
    taken = set()
    assessments.sort(key=_time)
    for assessment in reversed(assessments):
        name, why = _name(assessment), assessment.get("rationale")
        source = spell(obj(assessment.get("source")).get("source_id"))
        answer = obj(first(assessment.get("feedback"), assessment.get("expectation")))
        label = None if answer.get("error") or assessment.get("error") else answer.get("value")
        # A verdict that a person overrode is still what the judge said.
        kept = not _by_person(assessment) and spell(assessment.get("assessment_id")) in corrected
        if assessment.get("valid") is False and not kept:
            out.skip("assessments that were overridden")
        elif "feedback" not in assessment and not (key(name) in judged and _by_person(assessment)):
            out.skip("expectations: name one with --gold to take it as a label")
        elif source and (name, source, _by_person(assessment)) in taken:
            out.skip("earlier assessments of a trace: the same source scored it again")
        else:
            taken.add((name, source, _by_person(assessment)))
            (out.rate if _by_person(assessment) else out.judge)(id_, name, source, label, why)
        if kept:
            out.corrections()


def _name(assessment: Record) -> str:
    return spell(first(assessment.get("assessment_name"), assessment.get("name")))


def _time(assessment: Record) -> str:
    """Without the Z, times with fewer decimals sort in their place."""
    return spell(assessment.get("create_time")).removesuffix("Z")


def _by_person(assessment: Record) -> bool:
    return spell(obj(assessment.get("source")).get("source_type")).upper() == "HUMAN"


TOOL = Tool(
    "MLflow",
    'Save mlflow.search_traces(…) with to_json(orient="records").',
    lambda keys: {"info", "data"} <= keys or {"trace", "assessments"} <= keys,
    _read,
    ids=("trace_id",),
)
