"""Where a call goes, and which key goes with it.

A config can arrive in a pull request. So a provider's key goes only to that provider's host or to
a base URL from the environment, and a `base_url` from a config gets only KAPPALOOP_API_KEY.
"""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from kappaloop.errors import Unfinished
from kappaloop.files.cells import mend
from kappaloop.judges.models import PROVIDERS, is_url, split_model
from kappaloop.workspace.config import JudgeConfig

OWN_KEY = "KAPPALOOP_API_KEY"
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$")


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    """Empty for a server that is given none."""
    key_variable: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def owns_sdk(self) -> bool:
        """Whether what the SDK reads from the environment was meant for this server."""
        return self.key_variable != OWN_KEY and self.provider != "openrouter"


def find_endpoint(judge: JudgeConfig) -> Endpoint:
    provider, model = split_model(judge.model)
    if judge.base_url is not None:
        return Endpoint(provider, model, judge.base_url, _key(OWN_KEY), OWN_KEY)
    key_variable, url_variable = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
    if not (key := _key(key_variable)):
        raise Unfinished(f"{judge.model} needs a key. Set the environment variable {key_variable}.")
    url = os.environ.get(url_variable, "").strip() or PROVIDERS[provider]
    if not is_url(url):
        raise Unfinished(f"{url_variable} is not an http:// or https:// address. Correct it.")
    return Endpoint(provider, model, url, key, key_variable)


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    # The HTTP library would refuse such a header, and quote it.
    if not (key.isascii() and key.isprintable()):
        raise Unfinished(f"{variable} holds a character that no key has. Paste the key again.")
    return key


class Scrubber:
    """Makes a judge's text fit to store: no key from the environment, no NUL, valid Unicode."""

    def __init__(self) -> None:
        values = (v.strip() for name, v in os.environ.items() if _SECRET_VARIABLE.search(name))
        # Short values are stand-ins such as "ollama", and would match ordinary words.
        self._secrets = sorted((v for v in values if len(v) >= 8), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return mend(text).replace("\0", "\ufffd")  # No database takes either.
