"""A chat in OpenAI's or Anthropic's shape, as turns for people to read.

Whatever is not understood becomes a `data` part, so the turns leave nothing out. Judges and
fingerprints never use them.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from kappaloop.files.cells import mend

_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal")
_CALLS = ("function", "function_call", "custom_tool_call", "tool_use", "server_tool_use")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_REASONING = ("thinking", "reasoning")


class Part(NamedTuple):
    kind: Literal["text", "reasoning", "call", "result", "data"]
    title: str
    text: str

    @property
    def titled(self) -> str:
        return f"[{self.title}] {self.text}" if self.title else self.text


class Turn(NamedTuple):
    role: str
    """Empty for what surrounds the messages, such as the model's name or its tools."""
    parts: list[Part]

    @property
    def heading(self) -> str:
        return " ".join(self.role.split()) or "also"


def structure(value: object) -> list[Any] | dict[str, Any] | None:
    """A list or table, also where it is JSON in a string, as it is in a CSV file."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            value = json.loads(value, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, list | dict) else None


def field_text(value: object) -> str:
    """An item's field as text from which `turns` can still read a chat."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def turns(value: object) -> list[Turn] | None:
    """None if the value is no chat."""
    if not (found := structure(value)):
        return None
    around: dict[str, Any] = {}
    if isinstance(found, dict):
        around = {} if _is_message(found) else dict(found)
        found = _messages(around) if around else [found]
    if not (found and all(isinstance(each, dict) for each in found)):
        return None
    if not any(map(_is_message, found)):
        return None
    reader = _Reader()
    system = _take(around, str | list, "system", "instructions")
    chat = [Turn("system", list(reader.content(system)))] if system else []
    chat += [reader.turn(dict(message)) for message in found]
    return chat + [Turn("", [part]) for part in _rest(around)]


def transcript(chat: Sequence[Turn]) -> str:
    """As plain text. Only a turn's heading starts at the margin, so no text can pose as one."""
    lines = []
    for turn in chat:
        lines.append(f"{turn.heading}:")
        for part in turn.parts:
            lines += [f"  {line}".rstrip() for line in part.titled.splitlines()]
    return "\n".join(lines)


def readable(text: str) -> str:
    """A chat's transcript, and any other text as it is."""
    return transcript(chat) if (chat := turns(text)) else text


def abridged(chat: Sequence[Turn], most: int) -> list[Turn | int]:
    """The opening and the end, which is usually what is judged, with the number left out."""
    if len(chat) <= most + 1:
        return list(chat)
    return [*chat[:2], len(chat) - most, *chat[2 - most :]]


def gist(text: str) -> str:
    """What tells a text from others: of a chat, the first thing that the user said."""
    said = (p.text for turn in turns(text) or () if turn.role == "user" for p in turn.parts)
    return next(said, None) or readable(text)


class _Reader:
    """Each method takes from its table what it shows, and shows the rest as data."""

    def __init__(self) -> None:
        self._tools: dict[str, str] = {}
        """The tool that each call went to, by the call's id."""

    def turn(self, message: dict[str, Any]) -> Turn:
        if not (role := _take(message, str, "role")):
            parts = list(self._block(message))
        elif role in ("tool", "function"):
            parts = list(self._result(message))
        else:
            role += f" ({name})" if (name := _take(message, str, "name")) else ""
            if message.get("type") == "message":
                del message["type"]
            thought = _take(message, str, "reasoning_content", "reasoning")
            parts = [Part("reasoning", "reasoning", mend(thought))] if thought else []
            parts += self.content(message.pop("content", None))
            parts += self.content(_take(message, list, "tool_calls"))
            if call := _take(message, dict, "function_call"):
                parts += self._call(dict(call))
            parts += _rest(message)
        # Anthropic's API carries a tool's result in a user's message, though no user wrote it.
        kinds = {part.kind for part in parts} - {"data"}
        if kinds == {"result"} and role in (None, "user"):
            role = "tool"
        return Turn(mend(role or "assistant"), parts)

    def content(self, content: object) -> Iterator[Part]:
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, dict):
                yield from self._block(dict(block))
            elif block not in (None, ""):
                yield Part("text" if isinstance(block, str) else "data", "", _spelt(block))

    def _block(self, block: dict[str, Any]) -> Iterator[Part]:
        kind = _take(block, str, "type") or ""
        if kind in _TEXTS and (text := _take(block, str, "text", "refusal")) is not None:
            yield Part("text", "refusal" if kind == "refusal" else "", mend(text))
            yield from _rest(block)
        elif kind in _REASONING:
            for part in self.content(_take(block, str | list, "thinking", "summary")):
                yield Part("reasoning", "reasoning", part.text) if part.kind == "text" else part
            yield from _rest(block)
        elif kind in _CALLS or (not kind and isinstance(block.get("function"), dict)):
            yield from self._call(block)
        elif kind in _RESULTS:
            yield from self._result(block)
        else:
            yield Part("data", mend(kind), _spelt(block))

    def _call(self, block: dict[str, Any]) -> Iterator[Part]:
        function = dict(_take(block, dict, "function") or {})
        own = function or block
        id_, name = _take(block, str, "call_id", "id") or "", _take(own, str, "name") or "a tool"
        self._tools[id_] = name
        arguments = _take(own, object, "arguments", "input")
        yield Part("call", _titled(f"calls {name}", id_), _spelt(arguments))
        yield from (*_rest(function), *_rest(block))

    def _result(self, block: dict[str, Any]) -> Iterator[Part]:
        id_ = _take(block, str, "tool_call_id", "tool_use_id", "call_id") or ""
        name = _take(block, str, "name") or self._tools.get(id_, "a tool")
        title = _titled(f"{'error' if _take(block, bool, 'is_error') else 'result'} of {name}", id_)
        content = _take(block, object, "content", "output")
        blocks = isinstance(content, list) and all(
            isinstance(each, dict) and each.get("type") in (*_TEXTS, "image") for each in content
        )
        parts = list(self.content(content)) if blocks else [Part("text", "", _spelt(content))]
        yield Part("result", title, "\n".join(part.text for part in parts if part.kind == "text"))
        yield from (*(part for part in parts if part.kind != "text"), *_rest(block))


def _is_message(table: dict[str, Any]) -> bool:
    said = table.keys() & {"content", "tool_calls", "function_call"}
    typed = table.get("type") in (*_CALLS[1:], *_RESULTS)
    return typed or bool(said and isinstance(table.get("role"), str))


def _messages(table: dict[str, Any]) -> list[Any]:
    """Take them out of a request, or out of a reply with one choice."""
    match table.get("choices"):
        case [{"message": dict() as message} as choice]:
            table["choices"] = [{k: v for k, v in choice.items() if k != "message"}]
            return [message]
    return _take(table, list, "messages", "input", "output") or []


def _take(table: dict[str, Any], kind: Any, *keys: str) -> Any:
    """Remove and return the first of these keys' values that is of this kind."""
    return next((table.pop(k) for k in keys if k in table and isinstance(table[k], kind)), None)


def _rest(table: dict[str, Any]) -> list[Part]:
    left = {key: value for key, value in table.items() if value not in (None, "", [], {})}
    return [Part("data", "", mend(json.dumps(left, ensure_ascii=False)))] if left else []


def _titled(title: str, id_: str) -> str:
    return mend(f"{title} ({id_})" if id_ else title)


def _spelt(value: object) -> str:
    """A string stays as it was written: parsing it could round a number or hide a fault."""
    if value is None or isinstance(value, str):
        return mend(value or "")
    return mend(json.dumps(value, ensure_ascii=False, indent=2))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, and only its last value would be shown")
    return table
