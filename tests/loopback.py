"""A server on loopback that speaks OpenAI's and Anthropic's wire formats.

with Loopback(lambda call: verdict("pass" if "ok" in call.data["output"] else "fail")) as server:
    server.point(monkeypatch)  # or pass server.env to a subprocess
    ...
    assert len(server.calls) == 40

Every attribute may be changed while the server runs.
"""

import base64
import json
import random
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEYS = {
    "OPENAI_API_KEY": "loopback-openai-key",
    "OPENROUTER_API_KEY": "loopback-openrouter-key",
    "ANTHROPIC_API_KEY": "loopback-anthropic-key",
}
FAULTS = (429, 500, 503, 529, "hang", "drop", "error-in-200")
_CALLS = re.compile(r"/chat/completions(\?.*)?$|/v1/messages$|/invoke$|:rawPredict$")
_FENCE = re.compile(r'<(data-\w+) name="([^"]*)">\n(.*?)\n</\1>', re.DOTALL)


@dataclass
class Call:
    path: str
    headers: dict[str, str]
    body: dict
    text: str = ""
    images: list[bytes] = field(default_factory=list)
    media_types: list[str] = field(default_factory=list)
    fault: object = None

    @property
    def data(self):
        """The text of each fenced input, by name."""
        return {name: value for _, name, value in _FENCE.findall(self.text)}


@dataclass
class Says:
    """A reply that ends for a given reason, in the provider's own word: "length", "refusal"."""

    text: str
    stop: str | None = None


@dataclass
class Http:
    """Any response at all. A body that is not a string is sent as JSON."""

    status: int
    body: object = ""
    headers: dict[str, str] = field(default_factory=dict)


def verdict(label, explanation="Because."):
    return json.dumps({"explanation": explanation, "label": label})


def flaky(share, faults=FAULTS, seed=0):
    """A `fault` that spoils this share of calls."""
    rng = random.Random(seed)
    return lambda call: rng.choice(faults) if rng.random() < share else None


class Loopback:
    """`answer(call)` gives the model's text, a Says or an Http.

    `fault(call)` comes first, and gives None, an Http, a status, "hang", "drip", "drop" or
    "error-in-200". Like some real ones, the errors quote the key and the prompt.
    """

    def __init__(self, answer=lambda call: verdict("pass"), *, fault=None, latency=0, served=None):
        self.answer, self.fault, self.latency = answer, fault, latency
        self.served = served  # None reports the model that was asked for
        self.fingerprint = "fp_loopback"
        self.usage = (100, 20)  # None reports no token counts
        self.cache_read = 0  # How many of the input tokens the provider had cached
        self.routes = {}  # Further paths, each with a function from the request's body to an Http
        self.batches = None  # A batch_server.Batches, which takes the paths of the batch APIs
        self.calls = []
        self.most_at_once = self._at_once = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        """Variables that send all three providers here."""
        urls = {"OPENAI": self.url, "OPENROUTER": self.url, "ANTHROPIC": self.origin}
        return KEYS | {f"{name}_BASE_URL": url for name, url in urls.items()}

    def point(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def answer_for(self, fake_judge, calls=None):
        """Give the fake judge this server's verdicts, so that they need no SDK or socket.

        Drafts still come over HTTP. Returns the list that the judge's calls are added to, which
        is `calls` if one is given.
        """
        calls = self.calls if calls is None else calls

        def answer(question):
            model = question.model.partition(":")[2]
            data = (
                f'<data-fake name="{name}">\n{question.fields[name]}\n</data-fake>'
                for name in re.findall(r"{{ (\w+) }}", question.prompt)
            )
            calls.append(Call("", {}, {"model": model}, "\n".join([question.prompt, *data])))
            served = {"served": self.served or model, "served_fingerprint": self.fingerprint}
            return json.loads(self.answer(calls[-1])) | served

        fake_judge.answer = answer
        return calls

    def _respond(self, call):
        with self._lock:
            self.calls.append(call)
            call.fault = self.fault and self.fault(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            self._closing.wait(self.latency)
            return self._spoil(call) if call.fault else self._complete(call, self.answer(call))
        finally:
            with self._lock:
                self._at_once -= 1

    def _spoil(self, call):
        message = f"Failed for {call.headers.get('authorization')} on {call.text}"
        if call.fault == "error-in-200":
            return Http(200, {"error": {"code": 502, "message": message}})
        if isinstance(call.fault, int):
            return Http(call.fault, {"error": {"code": call.fault, "message": message}})
        return call.fault

    def _complete(self, call, said):
        if isinstance(said, Http):
            return said
        said = said if isinstance(said, Says) else Says(said)
        body = {"id": "reply-1", "model": self.served or call.body.get("model", "claude")}
        anthropic = "/chat/completions" not in call.path
        if anthropic:
            counts = ("input_tokens", "output_tokens")
            body |= {"type": "message", "role": "assistant", "stop_reason": said.stop or "end_turn"}
            body["content"] = [{"type": "text", "text": said.text}]
        else:
            counts = ("prompt_tokens", "completion_tokens")
            message = {"role": "assistant", "content": said.text}
            body |= {"object": "chat.completion", "system_fingerprint": self.fingerprint}
            body["choices"] = [
                {"index": 0, "message": message, "finish_reason": said.stop or "stop"}
            ]
        if self.usage:
            body["usage"] = dict(zip(counts, self.usage, strict=True))
        if self.cache_read and anthropic:
            body["usage"]["input_tokens"] -= self.cache_read
            body["usage"]["cache_read_input_tokens"] = self.cache_read
        elif self.cache_read:
            body["usage"]["prompt_tokens_details"] = {"cached_tokens": self.cache_read}
        return Http(200, body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.do_POST()

    def do_DELETE(self):
        self.do_POST()

    def do_POST(self):
        loopback, length = self.server.loopback, int(self.headers.get("content-length", 0))
        data = self.rfile.read(length)
        if len(data) < length or loopback._closing.is_set():
            response = "drop"
        elif self.path in loopback.routes:
            response = loopback.routes[self.path](json.loads(data))
        elif loopback.batches and re.search("/batches|/files", self.path):
            response = loopback.batches.respond(self.command, self.path, self.headers, data)
        elif not _CALLS.search(self.path):
            response = Http(404, "Not found")
        else:
            response = loopback._respond(read_call(self.path, self.headers, json.loads(data)))
        if isinstance(response, Http):
            self._send(response)
            return
        self.close_connection = True
        if response == "hang":
            self.rfile.read(1)  # Returns when the client gives up.
        elif response == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n")
            while not loopback._closing.wait(0.02):
                self.wfile.write(b" ")

    def _send(self, response):
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        data = text.encode()
        self.send_response(response.status)
        headers = {"content-type": "application/json", "content-length": str(len(data))}
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def read_call(path, headers, body):
    call = Call(path, {name.lower(): value for name, value in headers.items()}, body)
    for message in body["messages"]:
        content = message["content"]
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if part["type"] == "text":
                call.text += part["text"]
                continue
            if part["type"] == "image":
                kind, data = part["source"]["media_type"], part["source"]["data"]
            else:
                kind, data = part["image_url"]["url"].removeprefix("data:").split(";base64,")
            call.media_types.append(kind)
            call.images.append(base64.b64decode(data))
    return call
