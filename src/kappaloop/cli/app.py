"""The `kappaloop` command: how a run starts, and every way that it ends.

Libraries load only once `main` runs, so that Ctrl-C while they load is quiet too.
"""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence

from kappaloop import cli
from kappaloop.errors import KappaloopError, Unfinished, Waiting

# As a shell reports these two signals. Typer would exit 1, which here is a considered "no".
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        # The process is ours. Searching it for cycles, as it starts and again as it ends, would
        # take a fifth of `check`'s time and find next to nothing.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show κ.
    try:
        sys.exit(_run(list(sys.argv[1:] if arguments is None else arguments)))
    except BaseException as error:
        if _comes_of(error, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        if _comes_of(error, BrokenPipeError):
            # Python would try once more to write what is buffered, and complain.
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            sys.exit(PIPE_CLOSED)
        raise


def _run(arguments: list[str]) -> int:
    try:
        cli.commands.build(arguments)(arguments, prog_name="kappaloop")
    except Waiting as waiting:
        cli.shared.print_error(str(waiting), "waiting")
    except KappaloopError as error:
        cli.shared.print_error(str(error))
        return error.exit_code
    except OSError as error:
        cli.shared.print_error(
            f"{error.filename or 'a file'}: {error.strerror or error}. Mend it and retry."
        )
    except Exception as error:
        if _comes_of(error, KeyboardInterrupt):
            raise
        # Python's own exit code would be 1.
        traceback.print_exc()
    return Unfinished.exit_code


def _comes_of(error: BaseException | None, kind: type[BaseException]) -> bool:
    """Typer, Rich and a library that is cut off as it loads each raise an error of their own."""
    return error is not None and (isinstance(error, kind) or _comes_of(error.__context__, kind))
