"""What a model id says, and whether a judge's config can be run. Nothing here makes a call."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from urllib.parse import urlsplit

from kappaloop.workspace.config import JudgeConfig

VENDORS = {
    "openrouter": "https://openrouter.ai/api/v1",
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
CLOUDS = ("azure", "bedrock", "vertex", "foundry")
PROVIDERS = (*VENDORS, *CLOUDS)

_FAMILIES = {
    "claude": r"claude|opus|sonnet|haiku",
    "deepseek": r"deepseek",
    "llama": r"(?:code|tiny)?llama",
    "gemini": r"gemini|(?:code|shield|med|pali)?gemma|palm|bison",
    "qwen": r"(?:code)?qwen|qwq|qvq",
    "mistral": r"m[ia][a-z]*[sx]tral|(?:code|dev|pix|vox)s?tral",
    "gpt": r"(?:chat)?gpt(?![-_]?(?:j|neo|4all))|^o[1-9](?!\d)|codex|davinci",
    "grok": r"grok",
    "phi": r"phi",
    "command": r"command-?(?:[ra]|light)|aya",
    "glm": r"(?:chat)?glm",
    "kimi": r"kimi|moonshot",
    "nova": r"nova",
    "smollm": r"smollm",
}
_MAKERS = {"openai": "gpt", "anthropic": "claude", "google": "gemini", "mistralai": "mistral"}
_ALIAS = re.compile(r"(?:^|[-:/@_.])(?:latest|auto)(?:$|[-:])|(?:^|:)~")
# OpenAI and Anthropic point these undated names at a snapshot of their choice.
_UNDATED = re.compile(
    r"gpt-(?:3\.5-turbo|4|4-turbo|4o|4\.1|5(?:\.\d)?)(?:-mini|-nano)?|o[134](?:-mini|-pro)?"
    r"|claude-(?:opus|sonnet|haiku)-4-[015]|deepseek-(?:chat|reasoner)"
)

# Settings join the request's body, where these would change what is asked, or of whom.
_RESERVED = re.compile(
    r"messages|prompt|system|models?|n|stream(?:_options)?|response_format|tools|tool_choice"
    r"|mcp_servers|base_url|api_base|timeout|(?:extra_|default_)?(?:headers|query|body)"
)
_SECRET = re.compile(
    r"(?:.*[-_])?(?:api[-_]?key|secret|password|authorization|(?:access|auth|api)[-_]token)"
)
# kappaloop's own secrets, for the database and the webhook, are URLs.
_KEY_VARIABLE = re.compile(r"KAPPALOOP_[A-Z0-9_]+(?<!_URL)")


def split_model(model: str) -> tuple[str, str]:
    """The provider, or "" where none is named, and the id that the provider knows."""
    provider, _, name = model.partition(":")
    return (provider, name) if provider in PROVIDERS else ("", model)


def speaks_anthropic(provider: str) -> bool:
    return provider in ("anthropic", "bedrock", "vertex", "foundry")


def floating(model: str) -> bool:
    """Whether the id is known to be an alias that its vendor may point at another model."""
    provider, name = split_model(model.strip().lower())
    # In a cloud, an undated name may be a deployment that its owner has pinned.
    undated = provider not in CLOUDS and _UNDATED.fullmatch(name.rpartition("/")[2])
    return bool(_ALIAS.search(name) or undated)


def family(model: str) -> str | None:
    """A name shared by one maker's line of models. An unknown id is a family of its own."""
    maker, _, name = split_model(model.strip().lower())[1].rpartition("/")
    name = re.sub(r"^[a-z_]+:(?=o\d)", "", name)
    # A distilled or tuned model names two families. The first is the one that trained it last.
    found = [
        (match.start(), known)
        for known, pattern in _FAMILIES.items()
        if (match := re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", name))
    ]
    return min(found)[1] if found else _MAKERS.get(maker, name or None)


def call_problems(judge: JudgeConfig) -> Iterator[str]:
    """Why this model cannot be called, whatever it is asked."""
    yield from secrets_in(judge)
    provider, name = split_model(judge.model)
    if not provider or not name.strip():
        near = get_close_matches(judge.model.partition(":")[0].lower(), PROVIDERS, n=1)
        yield (
            f"`model` is {judge.model!r}, but must be PROVIDER:ID, with one of "
            f"{', '.join(PROVIDERS)}. "
            + (f'Write "{near[0]}:ID".' if near else 'For any other, use "openai:ID" and base_url.')
        )
    reserved = [key for key in judge.settings if _RESERVED.fullmatch(key.lower())]
    output = judge.settings.get("output_config", {})
    if not isinstance(output, dict) or "format" in output:
        reserved.append("output_config.format")
    if reserved:
        yield f"`settings` may not hold `{reserved[0]}`, which kappaloop controls. Remove it."
    if judge.base_url is not None and provider in CLOUDS:
        yield (
            f"{provider} takes its address from the environment, so that no config can send your "
            "cloud credentials elsewhere. Remove `base_url`."
        )
    if judge.base_url is not None and not is_url(judge.base_url):
        yield '`base_url` must be a web address, such as "http://localhost:8080/v1". Correct it.'


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return sound and url.isprintable() and " " not in url


def secrets_in(judge: JudgeConfig) -> Iterator[str]:
    if set(judge.base_url or "") & set("@?#"):
        yield (
            "`base_url` may hold no user name, password or query, since configs are committed. "
            "Remove it, and put the key in the environment variable KAPPALOOP_API_KEY."
        )
    if judge.key_variable is not None and not (
        judge.base_url and _KEY_VARIABLE.fullmatch(judge.key_variable)
    ):
        yield (
            "`key_variable` names the environment variable that holds the key for `base_url`, and "
            'needs both. Its name must start with KAPPALOOP_, such as "KAPPALOOP_GROQ_KEY", so '
            "that no config can send another secret away. It may not end in _URL."
        )
    for key in _keys(judge.settings):
        if _SECRET.fullmatch(key.lower()):
            yield (
                f"`settings` may not hold `{key}`, since settings are committed. "
                "Remove it, and put the secret in an environment variable."
            )


def _keys(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _keys(inner)
