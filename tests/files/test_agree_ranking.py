"""`agree` on a table of several judges."""

import pytest
from workbench import cli, write_csv


@pytest.mark.parametrize(
    ("columns", "options"),
    [(("judge_a", "judge_b", "judge_c"), ""), (("a", "b", "c"), "--judge a --judge b --judge c")],
)
def test_agree_ranks_the_judges_in_a_table(tmp_path, columns, options):
    wrong = dict(zip(columns, [(0, 1), (0, 7, 8), ()], strict=True))
    rows = [
        {"id": n, "human": n % 2, **{name: n % 2 ^ (n in own) for name, own in wrong.items()}}
        for n in range(60)
    ]
    write_csv(tmp_path / "t.csv", rows)
    found = cli("-C", tmp_path, "agree", "t.csv", *options.split(), "--json").json
    ranked = [(own["name"], own["fixed"], own["broken"]) for own in found["ranking"]["judges"]]
    assert (ranked, found["kappa"]) == ([("c", 2, 0), ("a", 0, 0), ("b", 1, 2)], 1)
    text = cli("-C", tmp_path, "agree", "t.csv", *options.split()).text
    assert text.startswith("c is the best judge that is likely to pass")
    assert cli("-C", tmp_path, *text.partition("next: kappaloop ")[2].split()[2:]).code == 0
