"""Argilla 2: records, nested as `to_json` writes them or flat as `to_list(flatten=True)` does."""

from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    UnexpectedShape,
    array,
    obj,
    objs,
)
from kappaloop.files.cells import spell

_ANSWERS = (".responses", ".responses.users", ".responses.status")
_SUGGESTIONS = (".suggestion", ".suggestion.score", ".suggestion.agent")


def _read(record: Record, out: ExportReader) -> None:
    if "responses" not in record:
        _read_flat(record, out)
        return
    id_ = out.item(record.get("id"), obj(record.get("metadata")) | obj(record.get("fields")))
    for name, responses in obj(record["responses"]).items():
        for response in objs(responses):
            if "status" not in response:
                out.found.caution(
                    f"{out.path} does not say which responses are drafts or were discarded, so "
                    "all count. To leave them out, save records.to_list(flatten=True) as JSON."
                )
            user, status = response.get("user_id"), response.get("status")
            _respond(out, id_, name, response.get("value"), user, status)
    for name, value in obj(record.get("suggestions")).items():
        out.judge(id_, name, obj(value).get("agent"), obj(value).get("value"))


def _read_flat(record: Record, out: ExportReader) -> None:
    fields = {
        name: value
        for name, value in record.items()
        if name not in ("status", "_server_id") and not name.endswith(_ANSWERS + _SUGGESTIONS)
    }
    id_ = out.item(record.get("id"), fields)
    for column, value in record.items():
        name = column.rpartition(".")[0]
        if column.endswith(".responses"):
            values, users = array(value), array(record.get(f"{column}.users"))
            statuses = array(record.get(f"{column}.status")) or [None] * len(values)
            if not len(values) == len(users) == len(statuses):
                raise UnexpectedShape("each response needs a user and a status")
            for response in zip(values, users, statuses, strict=True):
                _respond(out, id_, name, *response)
        elif column.endswith(".suggestion") and value is not None:
            out.judge(id_, name, record.get(f"{column}.agent"), value)


def _respond(
    out: ExportReader, id_: str, name: str, value: object, user: object, status: object
) -> None:
    if (state := spell(status).lower()) in ("", "submitted"):
        out.rate(id_, name, None if user == "None" else user, value)
    elif state in ("draft", "discarded"):
        out.skip("draft or discarded responses: not rated")
    else:
        raise UnexpectedShape("a response's status must be submitted, draft or discarded")


TOOL = Tool(
    "Argilla",
    "Save dataset.records.to_list(flatten=True) as JSON.",
    lambda keys: (
        {"fields", "responses"} <= keys
        or any(name.endswith((".responses.users", ".suggestion.agent")) for name in keys)
    ),
    _read,
)
