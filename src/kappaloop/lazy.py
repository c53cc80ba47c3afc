"""The one way to load code late, so that a command starts with only what it needs.

A package lists its modules for type checkers, and sets `__getattr__ = on_first_use(__name__)`.
After `from kappaloop import steps`, the first use of `steps.confirm` then imports that module.
A slow library is imported at the top of a module that is only ever reached in this way.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def on_first_use(package: str) -> Callable[[str], ModuleType]:
    def load(name: str) -> ModuleType:
        if name.startswith("_") or find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return import_module(f"{package}.{name}")

    return load
