"""Items on which every version of the judge contradicts gold in the same way.

A version inherits most of its errors from the last, and hard items trip any judge, so repeated
errors alone say nothing about the labels. Two more things must hold. Of the items that one version
gets wrong, those that all older ones also got wrong must be likelier to stay wrong, which
inheritance cannot cause. And items that every version misses must far outnumber those that all
but one miss: difficulty comes in degrees, and a wrong label does not.
"""

import math

import numpy as np

from kappaloop.diagnosis.clusters.model import ALPHA, Data, Finding
from kappaloop.stats.enrichment import Contrast, Mask

_MOST_VERSIONS = 8
_OUTNUMBER = 2


def findings(data: Data, live: Mask) -> list[Finding]:
    depths = np.array([len(case.earlier) for case in data.cases])
    depth = int(np.median(depths))
    if depth < 2:
        return []
    live = live & (depths >= depth)  # items added lately have too short a history
    rows = [data.cases[item] for item in np.flatnonzero(live)]
    table = np.array([(*c.earlier[-depth:], c.verdict) for c in rows], np.int64)
    # A version that changed no verdict is no second opinion.
    distinct = {column.tobytes(): column for column in table.reshape(-1, depth + 1).T[::-1]}
    verdicts = np.array(list(distinct.values())[:_MOST_VERSIONS])  # newest first
    if len(verdicts) < 3:
        return []
    wrong = verdicts != data.gold[live]
    always = np.array([c.verdict != c.gold and set(c.earlier) == {c.verdict} for c in rows], bool)
    nearly = int((wrong.sum(axis=0) == len(wrong) - 1).sum())
    stays = Contrast(wrong[0], wrong[1], data.gold[live], data.groups[live])
    if always.sum() < _OUTNUMBER * nearly or stays.log_p(wrong[2:].all(axis=0)) > math.log(
        ALPHA["history"]
    ):
        return []
    members = np.zeros(len(live), bool)
    members[live] = always
    passing = int((wrong.any(axis=0) & ~wrong.all(axis=0)).sum())
    return [
        Finding(
            "Every version contradicts gold",
            "labels",
            members,
            f"All {depth + 1} versions give the same answer against gold on {always.sum():,} "
            f"items, while {passing:,} other errors came and went between versions.",
            "Have a rater who has not seen the verdicts label these items again; if gold stands, "
            "the rubric lacks the rule that decides them.",
        )
    ]
