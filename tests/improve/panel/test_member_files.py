"""Advice names the files that a panel's recorded members are read from, and none is overwritten."""

from workbench import write_csv

FILES = [f"gold/samples/june/verdicts/{name}.csv" for name in "abc"]


def test_advice_on_a_sample_names_each_members_file(recorded, tmp_path):
    recorded.run("run", code=0)
    pool, labelled = tmp_path / "pool.csv", tmp_path / "labelled.csv"
    items = [{"id": f"p{n}", "text": f"fresh {n}"} for n in range(30)]
    write_csv(pool, items)
    write_csv(labelled, [item | {"human": "no", "judge": "no"} for item in items])
    for command in (
        ["sample", pool, "--size", 30, "--name", "june"],
        ["items", "--sample", "june", "--output", tmp_path / "items.jsonl"],
        ["import", labelled, "--sample", "june"],
        ["run"],
    ):
        text = recorded.run(*command, code=0).text
        assert all(file in text for file in FILES), text
        assert "verdicts.csv" not in text and "calls its judge" not in text


def test_judge_never_writes_over_a_members_file(recorded, tmp_path):
    write_csv(tmp_path / "traffic.csv", [{"id": "p", "text": "fresh"}])
    for name in "abc":
        write_csv(tmp_path / f"verdicts/{name}.csv", [{"id": "p", "label": "no"}])
    judge = ("judge", tmp_path / "traffic.csv", "--output")
    for output in (tmp_path / "verdicts/a.csv", recorded.root / FILES[1]):
        assert "this is an input" in recorded.run(*judge, output, code=2).err
    recorded.run(*judge, tmp_path / "verdicts/panel.csv", code=0)
