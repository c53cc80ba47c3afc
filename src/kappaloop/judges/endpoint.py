"""Where a call goes, and which key goes with it.

A config can arrive in a pull request. So a provider's key goes only to that provider's host or to
an address from the environment, and a `base_url` from a config gets only a KAPPALOOP_ key.
"""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from kappaloop.errors import Unfinished
from kappaloop.files.cells import mend
from kappaloop.judges.models import CLOUDS, VENDORS, is_url, split_model
from kappaloop.workspace.config import JudgeConfig

OWN_KEY = "KAPPALOOP_API_KEY"
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$|^AWS_BEARER_TOKEN_")
_HOLDS_KEY = re.compile(r"KEY|TOKEN|^KAPPALOOP_")
_VERTEX_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    """Empty for a server that is given none, and where a cloud's own sign-in is used."""
    key_variable: str
    arguments: dict[str, str | None] = field(repr=False)
    """The key, and whatever else this provider's client in the SDK takes."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def owns_sdk(self) -> bool:
        """Whether what the SDK reads from the environment was meant for this server."""
        return not self.key_variable.startswith("KAPPALOOP_") and self.provider != "openrouter"

    @property
    def signs_in(self) -> bool:
        """Whether the cloud's own library finds the credentials."""
        return self.provider in CLOUDS and not self.key

    @property
    def key_advice(self) -> str:
        if self.signs_in:
            return f"it refused your cloud credentials. Check them, or set {self.key_variable}"
        problem = "it refused the key. Check" if self.key else "it wants a key. Set"
        return f"{problem} {self.key_variable}"


def find_endpoint(judge: JudgeConfig) -> Endpoint:
    provider, model = split_model(judge.model)
    if provider in CLOUDS:
        return _in_cloud(provider, model)
    if judge.base_url is not None:
        variable = judge.key_variable or OWN_KEY
        url = judge.base_url
        key = _needed(judge.model, variable) if judge.key_variable else _key(variable)
    else:
        variable = f"{provider.upper()}_API_KEY"
        key = _needed(judge.model, variable)
        url = _url(f"{provider.upper()}_BASE_URL") or VENDORS[provider]
    # The SDKs want a key even for a server that takes none. The client does not send this one.
    return Endpoint(provider, model, url, key, variable, {"api_key": key or "none"})


def _in_cloud(provider: str, model: str) -> Endpoint:
    """The variables are those that the SDKs document. One that is empty counts as not set."""
    name = f"{provider}:{model}"
    arguments: dict[str, str | None]
    if provider == "azure":
        _needed(name, "AZURE_OPENAI_ENDPOINT")
        url = _url("AZURE_OPENAI_ENDPOINT").rstrip("/") + "/openai"
        variable, argument = "AZURE_OPENAI_AD_TOKEN", "azure_ad_token"
        if not _key(variable):
            variable, argument = "AZURE_OPENAI_API_KEY", "api_key"
        key = _needed(name, variable)
        arguments = {argument: key, "api_version": _needed(name, "OPENAI_API_VERSION")}
    elif provider == "bedrock":
        region = _key("AWS_REGION") or _key("AWS_DEFAULT_REGION") or _needed(name, "AWS_REGION")
        url = _url("ANTHROPIC_BEDROCK_BASE_URL")
        url = url or f"https://bedrock-runtime.{region}.amazonaws.com"
        key = _key(variable := "AWS_BEARER_TOKEN_BEDROCK")
        arguments = {"api_key": key or None, "aws_region": region}
    elif provider == "vertex":
        region = _needed(name, "CLOUD_ML_REGION")
        project = _needed(name, "ANTHROPIC_VERTEX_PROJECT_ID")
        host = _VERTEX_HOSTS.get(region, f"{region}-aiplatform")
        url = _url("ANTHROPIC_VERTEX_BASE_URL") or f"https://{host}.googleapis.com/v1"
        key = _key(variable := "CLOUDSDK_AUTH_ACCESS_TOKEN")
        arguments = {"access_token": key or None, "region": region, "project_id": project}
    else:
        if not (url := _url("ANTHROPIC_FOUNDRY_BASE_URL")):
            resource = _needed(name, "ANTHROPIC_FOUNDRY_RESOURCE")
            url = f"https://{resource}.services.ai.azure.com/anthropic/"
        key = _needed(name, variable := "ANTHROPIC_FOUNDRY_API_KEY")
        arguments = {"api_key": key}
    return Endpoint(provider, model, url, key, variable, arguments)


def _needed(model: str, variable: str) -> str:
    if not (value := _key(variable)):
        what = "a key" if _HOLDS_KEY.search(variable) else "one more setting"
        raise Unfinished(f"{model} needs {what}. Set the environment variable {variable}.")
    return value


def _url(variable: str) -> str:
    url = os.environ.get(variable, "").strip()
    if url and not is_url(url):
        raise Unfinished(f"{variable} is not an http:// or https:// address. Correct it.")
    return url


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    # The HTTP library would refuse such a header, and quote it.
    if not (key.isascii() and key.isprintable()):
        raise Unfinished(f"{variable} holds a character that it cannot have. Paste it again.")
    return key


class Scrubber:
    """Makes a judge's text fit to store: no key from the environment, no NUL, valid Unicode."""

    def __init__(self, *keys: str) -> None:
        values = (v.strip() for name, v in os.environ.items() if _SECRET_VARIABLE.search(name))
        # Short values are stand-ins such as "ollama", and would match ordinary words.
        self._secrets = sorted((v for v in (*values, *keys) if len(v) >= 8), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return mend(text).replace("\0", "\ufffd")  # No database takes either.
