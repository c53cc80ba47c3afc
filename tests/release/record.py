"""Record the installed version's surface and workspace, which later releases are held to.

    PYTHONPATH=tests uv run python -m release.record

Until the version is released, `--again` replaces both. After that they never change.
"""

import argparse
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from release import stored_workspace, surface

WORKSPACES = Path(__file__).parent / "workspaces"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--again", action="store_true", help="replace an unreleased version's")
    again, release = parser.parse_args().again, version("kappaloop")
    listed, archive = surface.RECORDS / f"{release}.json", WORKSPACES / f"{release}.zip"
    if (listed.exists() or archive.exists()) and not again:
        raise SystemExit(f"{release} is on record. If it is not yet released, add --again.")
    with tempfile.TemporaryDirectory() as walked, tempfile.TemporaryDirectory() as stored:
        text = surface.dumps(surface.surface(*surface.collect(Path(walked))))
        stored_workspace.make(Path(stored))
        listed.write_text(text + "\n", "utf-8")
        shutil.make_archive(WORKSPACES / release, "zip", stored)
    print(f"wrote {listed}\nwrote {archive}")


if __name__ == "__main__":
    main()
