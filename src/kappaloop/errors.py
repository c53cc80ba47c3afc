"""Failures that a user can act on. Each message gives the cause and a way forward."""


class KappaloopError(Exception):
    """A command gave no answer. `exit_code` is what the command line would exit with."""

    exit_code = 2


class InputError(KappaloopError):
    """A file or argument cannot be used as it is."""

    @classmethod
    def at(cls, path: object, line: int | None, problem: str) -> "InputError":
        return cls(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")


class Refused(KappaloopError):
    """The input is sound, but a rule forbids the step."""


class Unfinished(KappaloopError):
    """Something outside failed, such as a provider or the disk. The same command may work later."""

    exit_code = 3


class Waiting(Unfinished):
    """Nothing failed, but the provider has yet to finish. The same command goes on from here."""


class BrokenRecord(KappaloopError):
    """The trail, a lock file or an object is not what kappaloop wrote."""

    exit_code = 1
