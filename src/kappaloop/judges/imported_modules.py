"""The workspace's own Python modules that a judge's script imports."""

from contextlib import suppress
from modulefinder import ModuleFinder
from pathlib import Path

from kappaloop.workspace.dimension import inside


def imported_modules(root: Path, script: str) -> set[str]:
    """Their paths from the workspace. The script is read, and not run."""
    path, home = inside(root, script), root.resolve()
    if path is None or path.suffix != ".py":
        return set()
    finder = ModuleFinder([str(path.parent), str(home)])
    with suppress(OSError, SyntaxError, ValueError, ImportError):  # Running it will say so.
        finder.run_script(str(path))
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    found = (Path(file) for file in files if file)
    return {file.relative_to(home).as_posix() for file in found if file.is_relative_to(home)}
