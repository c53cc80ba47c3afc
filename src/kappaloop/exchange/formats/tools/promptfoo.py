"""promptfoo: the results of an eval, as JSON or JSONL."""

import re
from itertools import count

from kappaloop.exchange.formats.names import flags, key
from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Records,
    Tool,
    first,
    obj,
    objs,
)
from kappaloop.files.cells import spell
from kappaloop.files.numbers import numeric
from kappaloop.loop.model import fingerprint
from kappaloop.workspace.grader_failures import is_grader_failure

_MODEL_GRADED = (
    *("llm-rubric", "model-graded-", "g-eval", "factuality", "answer-relevance", "context-"),
    *("conversation-relevance", "select-best", "search-rubric", "agent-rubric", "classifier"),
)
# Providers' errors, which promptfoo gives as the reason when its grader could not be reached.
_NOT_REACHED = re.compile(
    r"No (?:output|embedding|classification scores returned)$|No output found in response"
    r"|Embedding not found|Unknown error fetching|Error parsing response:"
    r"|(?:HTTP|Webhook|WebSocket|Ollama)(?: call| response)? error:|OpenAI threw error:"
    r"|Failed to process response|Content was blocked due to safety|[\w ]{1,20} API key is not set"
    r"|request error: |Rate limit exceeded|Error: |Error running Python script"
)
_REPEAT = "kappaloop repeat"


def _results(records: Records) -> Records:
    """Each result, with which repeat of its test it is. The file says so only by `testIdx`."""
    results = []
    for line, record in records:
        inner = record.get("results", [record])
        listed = inner if isinstance(inner, list) else obj(inner).get("results")
        results += [(line, result) for result in objs(listed)]
    tests: dict[tuple[str, str], list[tuple[int, Record]]] = {}
    for number, (_, result) in enumerate(results):
        place = result["testIdx"] if isinstance(result.get("testIdx"), int) else number
        test = spell(_own_id(result)) + _content(result), spell(result.get("promptIdx"))
        tests.setdefault(test, []).append((place, result))
    for runs in tests.values():
        repeats = dict(zip(sorted({place for place, _ in runs}), count(1)))
        for place, result in runs:
            result[_REPEAT] = repeats[place]
    return results


def _read(result: Record, out: ExportReader) -> None:
    test, grading = obj(result.get("testCase")), obj(result.get("gradingResult"))
    output = obj(result.get("response")).get("output")
    if not grading and output is None:
        out.skip("results that were not graded, as when the provider failed")
        return
    id_ = _item(result, output, out)
    parts = objs(grading.get("componentResults")) or [grading]
    people = [part for part in parts if obj(part.get("assertion")).get("type") == "human"]
    graded: dict[str, list[Record]] = {}
    for part in parts:
        if name := _name(obj(part.get("assertion"))):
            graded.setdefault(name, []).append(part)
        elif part not in people and part is not grading:
            out.skip("assertions that no model grades and no `metric` names")
    if not graded and (result.get("error") or people):
        # An assertion that raises leaves no result of its own.
        for assertion in objs(test.get("assert")):
            if name := _name(assertion):
                graded.setdefault(name, []).append({"assertion": assertion})
    for name, own in graded.items():
        _judge(id_, name, own, test, out)
    names = [*graded, *_named_scores(id_, result, graded, any(map(_failed, parts)), out)]
    if not (names or people):
        out.skip("results that no model graded")
    for part in people:
        # A thumb is for the whole output, so it is a dimension's only where there is just one.
        name = names[0] if len(names) == 1 else "overall"
        out.rate(id_, name, None, _label(part), part.get("comment"))
        out.corrections()


def _vars(result: Record) -> Record:
    found = obj(first(result.get("vars"), obj(result.get("testCase")).get("vars")))
    return {name: value for name, value in found.items() if not name.startswith("__")}


def _own_id(result: Record) -> object:
    metadata = obj(obj(result.get("testCase")).get("metadata"))
    return first(_vars(result).get("id"), metadata.get("id"))


def _content(result: Record) -> str:
    """What the user wrote of the test. Its assertions are the judge, and so no part of it."""
    test = obj(result.get("testCase"))
    return fingerprint(
        [_vars({"vars": test.get("vars")}) or _vars(result), test.get("description")]
    )


def _item(result: Record, output: object, out: ExportReader) -> str:
    """A test has an output for each prompt, provider and repeat. Each is an item."""
    column, repeat = spell(result.get("promptIdx")), result[_REPEAT]
    variant = f"#{column}" * (column not in ("", "0")) + f"~{repeat}" * (repeat > 1)
    own = _own_id(result)
    made = f"test-{_content(result)[:12]}"
    id_ = out.item(first(own, made), _vars(result) | {"output": output}, variant)
    if own is None and not out.used_id:
        out.found.made_ids = (
            f"The tests in {out.path} have no `id` among their vars, so each id is made from the "
            "test's content. To join your own labels, give each test an `id`, or name another "
            "var with --id."
        )
    return id_


def _name(assertion: Record) -> str:
    kind, metric = spell(assertion.get("type")), spell(assertion.get("metric"))
    if kind in ("", "human"):
        return ""
    return metric or (kind if kind.removeprefix("not-").startswith(_MODEL_GRADED) else "")


def _failed(part: Record) -> bool:
    """Later releases tag a grader's failure. In the others only the reason tells."""
    tagged, reason = obj(part.get("metadata")).get("graderError"), spell(part.get("reason"))
    return bool(tagged or is_grader_failure(reason) or _NOT_REACHED.match(reason))


def _judge(id_: str, name: str, parts: list[Record], test: Record, out: ExportReader) -> None:
    """Assertions that share a name give one verdict, as they do in promptfoo: all must pass."""
    labels = {None if _failed(part) else _label(part) for part in parts}
    label = None if None in labels else "fail" if "fail" in labels else "pass"
    graders = sorted({spell(_grader(obj(part.get("assertion")), test)) for part in parts})
    why = "\n".join(spell(part.get("reason")) for part in parts)
    scores = [own for part in parts if (own := numeric(part.get("score"))) is not None]
    lowest = min(scores) if label and len(scores) == len(parts) else None
    out.judge(id_, name, " + ".join(graders), label, why, lowest)
    if len(parts) > 1:
        out.found.caution(
            f"Some tests have several assertions named {name[:60]!r}. The verdict is pass only if "
            "all of them pass. To measure one alone, give it a `metric` in promptfoo."
        )


def _named_scores(
    id_: str, result: Record, graded: Record, failed: bool, out: ExportReader
) -> list[str]:
    """Scores that the user's own code returned. Beside a grader's, they must be asked for."""
    scores = obj(obj(result.get("gradingResult")).get("namedScores")) | obj(
        result.get("namedScores")
    )
    others = [name for name in scores if name not in graded]
    wanted = set(map(key, [*out.options.judge, *out.options.dimension]))
    taken = [name for name in others if not graded or key(name) in wanted]
    if left := [name for name in others if name not in taken]:
        out.skip(f"named scores: read one with {flags('--judge', left[:1])}", len(left))
    for name in taken:
        out.judge(id_, name, "namedScores", None if failed else scores[name])
    return taken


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
    prepare=_results,
)
