"""Files read as far as the arrays that κ is computed on."""

from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.model import Options
from kappaloop.exchange.formats.pairing import pair


def read_paired(gold, verdicts=None, options=None, **rest):
    options = options or Options()
    return pair(
        read_files(gold, verdicts, options, details=False, judged=True), options.labels, **rest
    )
