"""Waivers: whatever makes a certificate weaker than the defaults would.

A waiver is stored as a key and its values, so that its words can change and an audit can still
work it out again.
"""

from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import model_validator

from kappaloop.loop.model import Model
from kappaloop.loop.policy import Gate, Humans, Monitor, Policy, loosenings
from kappaloop.loop.rows import FIRST_ROUND, MODEL_RATER, Row, rater_counts
from kappaloop.loop.wording import count, listing

TEXTS = {
    "single_rater": "One rater: {}",
    "model_labels": "Labels came from models, not people: {}.",
    "outside": "Verdicts came from outside: kappaloop did not see the judge give them.",
    "unwatched": "The code of {} is not frozen: no file of it is watched.",
    "vouched": "Its verdicts equal another version's, as --same-verdicts vouched.",
    "rule": 'Gated by rule = "{}", which passes more weak judges than the default.',
    "untuned": "Declared untuned on these items (holdout_share = 1).",
    "forced": "The look was forced with --anyway.",
    "same_family": "Of the same family as {}: {}",
    "fixed_corpus": "Fixed corpus: {}",
    "floating": "{} is a floating alias.",
    "loosened": "Policy loosened since the first version: {}.",
    "moved": "{} moved toward the judge after its verdicts were on record.",
    "overruled": "Adjudication overruled the raters' majority on {}.",
    "rounds": "The raters agreed in round {}, after {} that failed.",
    "loose": "Looser than the defaults: {}.",
    "cheap_confusions": "Its own table of `weights` makes some errors cost less than others.",
    "mix": "κ is {} at the declared `mix`, and {} at the holdout's own.",
    "no_identity": "Copies cannot be told among {}, since no field identifies them.",
    "own_weights": "The weights of {} were not written by `sample`.",
    "uneven": (
        "A few big groups or heavy items carry much of gold's weight, and the holdout has under "
        "{} groups. A judge that errs on just those can pass too easily."
    ),
    "removed": "{} left the holdout after being dealt to it.",
    "reweighted": "{} got another weight after being dealt to the holdout.",
    "edited": "The content of {} changed after being dealt to the holdout.",
    "relabelled": "The gold label of {} moved toward the judge after being dealt to the holdout.",
    "rejudged": "The verdict on {} changed after being dealt to the holdout, with the same judge.",
    "sample_weights": "In sample {}, the weights of {} were not written by `sample`.",
    "sample_unlabelled": "Sample {} was measured without {} that had no label.",
    "sample_again": "Sample {} was discarded before it was measured, and filled anew.",
    "sample_corrected": "In sample {}, {} changed in the judge's favour after being on record.",
    "sample_grown": "Sample {} gained {} after another judge was measured on it.",
    "sample_lost": "The judge was not held to sample {}, which demoted it and is gone.",
}

# The first release stored sentences alone. These words find its waivers, and never change.
_FIRST_WORDS = {
    "single_rater": "One rater: ",
    "model_labels": "Labels came from models",
    "outside": "Verdicts came from outside",
    "vouched": "--same-verdicts vouched",
    "rule": "Gated by rule",
    "untuned": "Declared untuned",
    "forced": "forced with --anyway",
    "same_family": "Of the same family",
    "fixed_corpus": "Fixed corpus: ",
    "loosened": "Policy loosened",
    "moved": "moved toward the judge",
    "overruled": "Adjudication overruled",
}


class Waiver(Model):
    key: str
    values: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return TEXTS[self.key].format(*self.values)

    def lacking_in_first_release(self, sentences: Sequence[str]) -> bool:
        """Whether that release had this kind of waiver, and these sentences of its omit it."""
        words = _FIRST_WORDS.get(self.key)
        return words is not None and not any(words in sentence for sentence in sentences)

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.key not in TEXTS or TEXTS[self.key].count("{}") != len(self.values):
            raise ValueError("no such waiver")
        return self


def waiver(key: str, applies: object, *values: object) -> list[Waiver]:
    return [Waiver(key=key, values=tuple(map(str, values)))] if applies else []


def on_items(key: str, items: int, *before: object) -> list[Waiver]:
    return waiver(key, items, *before, count(items, "item"))


def latest(waivers: Iterable[Waiver]) -> tuple[Waiver, ...]:
    """The last of each kind, so that a monthly waiver is listed once."""
    return tuple({own.key: own for own in waivers}.values())


def still_apply(waivers: Iterable[Waiver]) -> tuple[Waiver, ...]:
    """After a pass on a new holdout, no earlier sample has set the due date."""
    return tuple(own for own in waivers if own.key == "sample_lost")


def of_policy(policy: Policy) -> list[Waiver]:
    gate, corpus = policy.gate, policy.monitor.fixed_corpus
    # What is kept here has a waiver of its own, or has no default to fall short of.
    default = policy.model_copy(
        update={
            "gate": Gate(rule=gate.rule, mix=gate.mix, min_coverage=gate.min_coverage),
            "humans": Humans(single_rater=policy.humans.single_rater),
            "monitor": Monitor(fixed_corpus=corpus),
        }
    )
    loose = loosenings(default, policy)
    matrix = [] if isinstance(policy.weights, str) else policy.weights
    costs = {cost for i, row in enumerate(matrix) for j, cost in enumerate(row) if i != j}
    return [
        *waiver("loose", loose, listing(loose)),
        *waiver("rule", gate.rule != "interval", gate.rule),
        *waiver("cheap_confusions", len(costs) > 1),
        *waiver("untuned", policy.untuned),
        *waiver("fixed_corpus", corpus, corpus),
    ]


def of_labels(policy: Policy, rows: Sequence[Row]) -> list[Waiver]:
    models = sorted(rater for rater in rater_counts(rows) if rater.startswith(MODEL_RATER))
    alone = len(rater_counts(row for row in rows if not row.sample)) < 2
    # One round after mending the rubric is the ordinary way. More are more chances of luck.
    rounds = max((row.taken_by for row in rows), default=0)
    return [
        *waiver("rounds", rounds > FIRST_ROUND + 1, rounds, count(rounds - 1, "round")),
        *waiver("single_rater", alone, policy.humans.single_rater),
        *waiver("model_labels", models, listing(models)),
        *on_items("overruled", sum(row.majority not in (None, row.gold) for row in rows)),
    ]


def unexplained_weights(rows: Sequence[Row], drawn: Iterable[Row]) -> int:
    """How many weights no draw wrote. Equal weights change no figure."""
    if len({row.weight for row in rows}) < 2:
        return 0
    written = {row.id: row.weight for row in drawn}
    return sum(row.weight != written.get(row.id, 1) for row in rows)
