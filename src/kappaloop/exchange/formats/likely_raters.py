"""Columns that are named for people, and so can be told only by their values."""

from collections import Counter
from collections.abc import Collection, Sequence

from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.input_file import InputFile
from kappaloop.files.cells import fold, listed, spell

_ROWS = 1_000
_MOST_LABELS = 20


def rater_advice(file: InputFile, verdicts: Sequence[str]) -> str:
    """The options for columns that share the judge's labels, or each other's. Reads the file."""
    unknown = [name for name in file.header if name not in verdicts and names.may_be_rater(name)]
    if not unknown or len(set(file.header)) < len(file.header):
        return ""
    _, cells = file.columns(None, (), (), [*unknown, *verdicts])
    values = {
        name: Counter(filter(None, (fold(spell(cell)) for cell in column[:_ROWS])))
        for name, column in cells.items()
    }
    few = [name for name in unknown if 1 < len(values[name]) <= _MOST_LABELS]

    def sharing(labels: Collection[str]) -> list[str]:
        return [n for n in few if 2 * sum(values[n][own] for own in labels) > values[n].total()]

    judged = sharing({label for name in verdicts for label in values[name]})
    peers = [found for name in few if len(found := sharing(values[name])) > 1]
    if not (found := judged or max(peers, key=len, default=[])):
        return ""
    if len(found) == 1:
        return f"If {listed(found)} holds people's labels, add {names.flags('--gold', found)}."
    return f"If {listed(found)} are raters, add {names.flags('--rater', found)}."
