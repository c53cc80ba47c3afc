"""What `import` must not do: leave half of itself, undo an export, or measure the judge."""

import os
import signal
from pathlib import Path

import pytest
from workbench import Bench, cli, read_csv, write_csv


def content(root):
    paths = (path for folder in ("configs", "gold") for path in Path(root, folder).rglob("*"))
    return {str(path): path.read_bytes() for path in paths if path.is_file()}


def killed_at(ending, *arguments):
    """Run a command in a copy of this process, which is killed as it replaces a file."""
    if not (child := os.fork()):
        replace = Path.replace

        def kill(new, path):
            if str(path).endswith(ending):
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(new, path)

        Path.replace = kill
        try:
            cli(*arguments)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("ending", "stands"),
    [
        ("labels.csv", False),
        pytest.param("quality.trail.jsonl", False, marks=pytest.mark.slow),
        pytest.param("quality.lock.json", True, marks=pytest.mark.slow),
    ],
)
def test_a_killed_import_leaves_all_or_none(save, ending, stands):
    bench = Bench("workspace")
    bench.add(4)
    before, path = content(bench.root), save("a.csv", "id,rater,label,judge,text", "n,a,no,no,new")
    killed_at(ending, "-C", bench.root, "import", path)
    assert content(bench.root) != before
    bench.run("status", code=0)
    assert (content(bench.root) == before) is not stands
    assert ("Nothing to import" in bench.run("import", path, code=0).text) is stands
    assert len(bench.trail()) == 1


@pytest.mark.slow
def test_an_export_of_disagreements_changes_only_what_was_edited(bench):
    ids = bench.add(40, wrong=4, split="calibration", text=["a list", "of two"])
    for id_ in ids:
        bench.edit_item(id_, text=["a list", id_])
    bench.run("calibrate")
    path, before = bench.root / "review.csv", content(bench.root)
    for source in ([], ["--verdicts", bench.verdicts]):
        bench.run("export", "disagreements", "--output", path, *source, code=0)
        assert read_csv(path)[0]["text"].startswith('["a list"')
        assert "Nothing to import" in bench.run("import", path, "--force", code=0).text
        assert content(bench.root) == before
    rows = read_csv(path)
    rows[0]["gold"] = rows[0]["verdict"]
    write_csv(path, rows)
    assert "the gold of 1 item" in bench.run("import", path, code=2).err
    bench.run("import", path, "--force", code=0)
    settled = read_csv(bench.root / "gold/adjudicated.csv")
    assert [(row["id"], row["label"]) for row in settled] == [(rows[0]["id"], rows[0]["gold"])]


@pytest.mark.parametrize("sample", [None, "march"])
def test_labels_imported_as_verdicts_tell_nothing_of_the_judge(sample, monkeypatch):
    def said(wrong):
        bench = Bench(Path(str(wrong)).resolve())
        bench.add(4, sample=None)
        ids = bench.add(20, wrong=wrong, sample=sample)
        rows = [{"id": id_, "verdict": ("no", "yes")[n % 2]} for n, id_ in enumerate(ids)]
        write_csv(bench.root / "v.csv", rows)
        arguments = ["import", "v.csv", *(["--sample", sample] if sample else [])]
        with monkeypatch.context() as inside:
            inside.chdir(bench.root)
            return [cli(*arguments, *more).text for more in (["--dry-run", "--json"], [])]

    assert said(1) == said(9)
