"""The certificates that every client trusts."""

import ssl
from functools import cache

import httpx2


@cache
def context() -> ssl.SSLContext:
    """The HTTP library's own default, which is too slow to load again for each client."""
    return httpx2.create_ssl_context()
