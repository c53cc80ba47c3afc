"""Notice a server that drops part of a long prompt and says nothing, as Ollama does.

The only sign is the number of tokens that it reports having read.
"""

import re
from dataclasses import replace

from kappaloop.judges.request import Request

ADVICE = (
    "Raise the server's context length. For Ollama, start it with a higher "
    "OLLAMA_CONTEXT_LENGTH, since it takes no `num_ctx` in `settings`"
)
_SMALLEST_CONTEXT = 500
# A word, a run of punctuation or three Chinese or Japanese characters: each takes a token or more.
_WIDE = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(rf"[{_WIDE}]{{1,3}}|[^\W_{_WIDE}]+|[^\w\s]+")
# Some tokenizers join a word to the punctuation before it.
_MARGIN = 0.7


def was_cut(request: Request, tokens: int) -> bool:
    """Whether no tokenizer could fit the prompt into so few tokens."""
    text = _text(request)
    if not _SMALLEST_CONTEXT <= tokens < _MARGIN * len(text):
        return False
    return tokens < max(_MARGIN * len(_PIECE.findall(text)), 0.95 * len(text.split()))


def at_a_limit(request: Request, tokens: int) -> bool:
    """Whether the count is a usual context length, a power of two, to within a few tokens."""
    near = any((tokens + off).bit_count() == 1 for off in range(-4, 3))
    return near and _SMALLEST_CONTEXT <= tokens < len(_text(request).encode()) / 2


def lengthened(request: Request) -> Request:
    """The request with more text. A server that cuts prompts reports no more tokens for it."""
    *first, last = request.parts
    return replace(request, parts=[*first, f"{last}\n{'Reply as asked. ' * 4}"])


def _text(request: Request) -> str:
    return "".join(part for part in request.parts if isinstance(part, str))
