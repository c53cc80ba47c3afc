"""promptfoo: the results of an eval, as JSON or JSONL."""

from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    first,
    obj,
    objs,
)
from kappaloop.files.cells import spell

_MODEL_GRADED = (
    *("llm-rubric", "model-graded-", "g-eval", "factuality", "answer-relevance", "context-"),
    *("conversation-relevance", "select-best", "search-rubric", "agent-rubric", "classifier"),
)


def _read(record: Record, out: ExportReader) -> None:
    if "results" not in record:
        _read_result(record, out)
        return
    results = record["results"]
    for result in objs(results if isinstance(results, list) else obj(results).get("results")):
        _read_result(result, out)


def _read_result(result: Record, out: ExportReader) -> None:
    test, grading = obj(result.get("testCase")), obj(result.get("gradingResult"))
    if not grading:
        out.skip("results that were not graded, as when the provider failed")
        return
    fields = obj(first(result.get("vars"), test.get("vars")))
    fields = fields | {"output": obj(result.get("response")).get("output")}
    own = first(fields.get("id"), obj(test.get("metadata")).get("id"))
    own = f"test-{spell(result.get('testIdx'))}" if own is None else spell(own)
    # A test has an output for each prompt and provider. Each is an item.
    column = spell(result.get("promptIdx"))
    id_ = out.item(own if column in ("", "0") else f"{own}#{column}", fields)
    names, people = [], []
    for part in objs(grading.get("componentResults")) or [grading]:
        assertion = obj(part.get("assertion"))
        kind, metric = spell(assertion.get("type")), spell(assertion.get("metric"))
        if kind == "human":
            people.append(part)
        elif kind and (metric or kind.removeprefix("not-").startswith(_MODEL_GRADED)):
            names.append(metric or kind)
            # promptfoo records a grader's own failure as a failed test.
            label = None if obj(part.get("metadata")).get("graderError") else _label(part)
            out.judge(id_, names[-1], _grader(assertion, test), label, part.get("reason"))
        else:
            out.skip("assertions that no model grades and no `metric` names")
    for part in people:
        # A thumb is for the whole output, so it is a dimension's only where there is just one.
        name = names[0] if len(names) == 1 else "overall"
        out.rate(id_, name, None, _label(part), part.get("comment"))
        out.corrections()


def _label(part: Record) -> str | None:
    return {"true": "pass", "false": "fail"}.get(spell(part.get("pass")))


def _grader(assertion: Record, test: Record) -> object:
    provider = first(assertion.get("provider"), obj(test.get("options")).get("provider"))
    return first(provider.get("id") if isinstance(provider, dict) else provider, "default")


TOOL = Tool(
    "promptfoo",
    "Use `promptfoo eval -o results.json`.",
    lambda keys: {"evalId", "results"} <= keys or {"testCase", "promptIdx"} <= keys,
    _read,
)
