"""OpenAI's and Anthropic's batch APIs, as their docs describe them, on a Loopback server.

batches = Batches(server)  # Replies are the server's own, so they equal those of ordinary calls.
"""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from time import time
from urllib.parse import urlsplit

from loopback import Http, read_call

NOT_FOUND = Http(404, {"error": {"type": "not_found_error", "message": "Not found"}})
_ERROR_TYPES = {400: "invalid_request_error", 402: "billing_error"}


@dataclass
class Batch:
    id: str
    size: int
    lines: list
    extra: dict
    created: float = field(default_factory=time)
    polls: int = 0
    status: str = "in_progress"


class Batches:
    def __init__(self, server):
        self.server, server.batches = server, self
        self.batches, self.files = {}, {}
        self.sizes = []  # Of every batch that was accepted
        self.paid = []  # The id of every request that got a reply
        self.polls = 0  # How often a batch is seen running before it ends
        self.outcome = lambda call: None  # Or "expired", or an Http for a request that errors
        self.queue_limit = None  # OpenAI fails a batch with more requests than this
        self.after = lambda method, path: None  # Runs once a request took effect; may give "drop"
        self._made = 0

    def respond(self, method, url, headers, data):
        path = urlsplit(url).path.removeprefix("/v1")
        kind, id_, rest = re.fullmatch(
            r"/(files|(?:messages/)?batches)/?([^/]*)(.*)", path
        ).groups()
        if id_ and id_ not in (self.files if kind == "files" else self.batches):
            return NOT_FOUND
        handle = {"files": self._files, "batches": self._openai}.get(kind, self._anthropic)
        response = handle(method, id_, rest, data)
        return self.after(method, path) or response

    def _files(self, method, id_, rest, data):
        if method == "POST":
            name, content = re.search(rb'(?s)filename="(.*?)".*?\r\n\r\n(.*)\r\n--', data).groups()
            assert b'name="purpose"\r\n\r\nbatch' in data and len(content) <= 200e6
            return Http(200, self._file(self._store(name.decode(), content.decode())))
        if method == "DELETE":
            del self.files[id_]
            return Http(200, {"id": id_, "object": "file", "deleted": True})
        return Http(200, self.files[id_][1] if rest else _page(map(self._file, self.files)))

    def _file(self, id_):
        return {"id": id_, "filename": self.files[id_][0], "created_at": int(time())}

    def _store(self, name, text):
        self.files[id_ := self._new_id("file")] = (name, text)
        return id_

    def _new_id(self, kind):
        self._made += 1
        return f"{kind}-{self._made}"

    def _accept(self, lines, extra):
        batch = Batch(self._new_id("batch"), len(lines), lines, extra)
        self.batches[batch.id] = batch
        self.sizes.append(batch.size)
        return batch

    def _ends_now(self, batch):
        batch.polls += 1
        return batch.status == "in_progress" and batch.polls > self.polls

    def _run(self, batch, path, key):
        """Each request's id and outcome, in any order."""
        lines, batch.lines = batch.lines, []
        random.Random(0).shuffle(lines)
        for line in lines:
            row = json.loads(line)
            assert re.fullmatch(r"[\w-]{1,64}", row["custom_id"])
            call = read_call(path, {}, row[key])
            outcome = self.outcome(call) or self.server._complete(call, self.server.answer(call))
            if outcome != "expired" and outcome.status == 200:
                self.paid.append(row["custom_id"])
            yield row["custom_id"], outcome

    def _openai(self, method, id_, rest, data):
        if method == "POST":
            asked = json.loads(data)
            lines = self.files[asked["input_file_id"]][1].splitlines()
            assert len(lines) <= 50_000 and asked["completion_window"] == "24h"
            assert json.loads(lines[0])["url"] == asked["endpoint"] == "/v1/chat/completions"
            return Http(200, _as_openai(self._accept(lines, asked)))
        if not id_:
            return Http(200, _page(map(_as_openai, self.batches.values())))
        if self._ends_now(batch := self.batches[id_]):
            self._end_openai(batch)
        return Http(200, _as_openai(batch))

    def _end_openai(self, batch):
        if self.queue_limit is not None and batch.size > self.queue_limit:
            code = "token_limit_exceeded" if self.queue_limit else "invalid_request"
            batch.status, batch.extra["errors"] = "failed", {"data": [{"code": code}]}
            return
        batch.status, files = "completed", {"output_file_id": [], "error_file_id": []}
        for id_, outcome in self._run(batch, "/v1/chat/completions", "body"):
            row = {"custom_id": id_, "response": None, "error": None}
            if outcome == "expired":
                batch.status, row["error"] = "expired", {"code": "batch_expired"}
            else:
                row["response"] = {"status_code": outcome.status, "body": outcome.body}
            good = outcome != "expired" and outcome.status == 200
            files["output_file_id" if good else "error_file_id"].append(_line(row))
        for key, rows in files.items():
            batch.extra[key] = self._store("results.jsonl", "".join(rows)) if rows else None

    def _anthropic(self, method, id_, rest, data):
        if method == "POST":
            lines = [json.dumps(row) for row in json.loads(data)["requests"]]
            assert len(lines) <= 100_000 and len(data) <= 256e6
            return Http(200, self._as_anthropic(self._accept(lines, {})))
        if method == "DELETE":
            assert self.batches.pop(id_).status == "ended"
            return Http(200, {"id": id_, "type": "message_batch_deleted"})
        if rest:
            return Http(200, self.batches[id_].extra["results"])
        seen = [self.batches[id_]] if id_ else list(self.batches.values())
        for batch in filter(self._ends_now, seen):
            rows = self._run(batch, "/v1/messages", "params")
            lines = (_line({"custom_id": id_, "result": _result(own)}) for id_, own in rows)
            batch.extra["results"], batch.status = "".join(lines), "ended"
        shown = list(map(self._as_anthropic, seen))
        return Http(200, shown[0] if id_ else _page(shown))

    def _as_anthropic(self, batch):
        ended = batch.status == "ended"
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        return {
            "id": batch.id,
            "processing_status": batch.status,
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "request_counts": counts | {"succeeded" if ended else "processing": batch.size},
        }


def _as_openai(batch):
    return {"id": batch.id, "status": batch.status, "created_at": int(batch.created)} | batch.extra


def _result(outcome):
    if outcome == "expired":
        return {"type": "expired"}
    if outcome.status == 200:
        return {"type": "succeeded", "message": outcome.body}
    error = {"type": _ERROR_TYPES.get(outcome.status, "api_error"), "message": str(outcome.body)}
    return {"type": "errored", "error": {"type": "error", "error": error}}


def _line(row):
    return json.dumps(row, ensure_ascii=False) + "\n"


def _page(oldest_first):
    return {"object": "list", "data": list(oldest_first)[::-1], "has_more": False}
