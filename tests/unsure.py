"""Simulated judges that err where they are unsure, on top of a `Bench`."""

from workbench import other, read_csv, write_csv


def number(id_):
    return int(id_[1:-1])


def gold(id_):
    return "yes" if number(id_) % 2 else "no"


def doubtful(id_):
    """Two items in five, of either label."""
    return number(id_) // 2 % 5 < 2


def labelled(id_):
    """Right where it is sure, and wrong on most of the rest: κ is about 0.45 in all."""
    wrong = doubtful(id_) and number(id_) // 10 % 3 > 0
    confidence = (0.5 if doubtful(id_) else 0.9) + number(id_) % 7 / 100
    return {"label": other(gold(id_)) if wrong else gold(id_), "confidence": confidence}


def scored(id_):
    """The same judge, as a score from 0 to 1."""
    said = labelled(id_)
    away = said["confidence"] - 0.48
    return {"score": round(0.5 + (away if said["label"] == "yes" else -away), 3)}


def answer(bench, how, sample=None):
    """Rewrite the recorded verdicts, with `how` giving each id's columns."""
    path = bench.root / f"gold/samples/{sample}/verdicts.csv" if sample else bench.verdicts
    write_csv(path, [{"id": row["id"], **how(row["id"])} for row in read_csv(path)])


def prepare(bench, how=labelled, **config):
    """Gold with recorded answers. A key of `config` is a dotted key, with `__` for the dot."""
    bench.add(100, split="calibration")
    bench.add(120, split="holdout")
    answer(bench, how)
    for key, value in config.items():
        bench.set(key.replace("__", "."), value)
    return bench
