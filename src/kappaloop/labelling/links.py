"""The secret that links are made from. It stays in a file that git ignores."""

import base64
import hmac
import os
import secrets
from pathlib import Path

from kappaloop.labelling.label_lock import private_file

_BYTES = 32


def workspace_secret(root: Path) -> bytes:
    """Made on first use, so links outlive a restart. The caller holds `label_lock`."""
    path = private_file(root, "secret")
    if not path.exists() or path.stat().st_size != _BYTES:
        path.touch(0o600)
        with path.open("wb") as file:
            file.write(secrets.token_bytes(_BYTES))
            file.flush()
            os.fsync(file.fileno())
    return path.read_bytes()


def token(secret: bytes, folder: str, role: str, name: str) -> str:
    digest = hmac.digest(secret, "\0".join([folder, role, name.casefold()]).encode(), "sha256")
    return base64.b32encode(digest[:20]).decode().lower()
