"""`audit verify` and `check`, on records that were edited in passing or rewritten with care."""

import copy
import json
from itertools import combinations, product

import pytest
from records import Rewrite
from workbench import Bench

from kappaloop import Workspace


def fault(checkout, *arguments):
    found = checkout.verify(*arguments, code=1)["dimensions"]["quality"]
    return found["entry"], found["problem"]


def test_a_record_that_kappaloop_wrote_verifies_and_is_left_as_it_is(story):
    (story.root / "state/kappaloop.db").unlink()
    before = story.committed()
    text = story.run("audit", "verify", code=0).text
    assert "12 steps replayed, 9 measurements recomputed" in text
    assert f"head {story.trail()[-1]['hash']}" in text
    assert story.committed() == before and not (story.root / "state/kappaloop.db").exists()


def test_the_documented_formats_are_the_stored_ones(story):
    before = story.committed()
    Rewrite(story).save()
    assert story.committed() == before


def test_the_record_holds_no_item_text(story):
    assert not any(b"secret-" in data for data in story.committed().values())


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path


def put(value, path, new):
    for key in path[:-1]:
        value = value[key]
    value[path[-1]] = new


def edits(stored):
    """A copy for each value at any depth, with that one changed."""
    for path in leaves(stored):
        changed = copy.deepcopy(stored)
        put(changed, path, 7777)
        yield changed


def damages(lines):
    """Each single change to a trail, with the first line that it leaves out of place."""
    count = len(lines)
    for i, line in enumerate(lines):
        spoilt = [line[:-20] + "\n", line.replace(":", ": ", 1), line.replace("2025", "2024", 1)]
        for text in (*spoilt, "\n", "[]\n", "{}\n"):
            yield [*lines[:i], text, *lines[i + 1 :]], i + 1
        yield [*lines[:i], *lines[i + 1 :]], i + 1 if i < count - 1 else None
    for i, j in combinations(range(count), 2):
        swapped = list(lines)
        swapped[i], swapped[j] = lines[j], lines[i]
        yield swapped, i + 1
    for i, text in product(range(count + 1), [*lines, "\n"]):
        yield [*lines[:i], text, *lines[i:]], i + 1 + (lines[i : i + 1] == [text])


@pytest.fixture
def short(story):
    """The story as it stood at its first good month, with only the objects that it names."""
    rewrite = Rewrite(story)
    del rewrite.entries[6:]
    rewrite.save()
    for path in rewrite.objects.iterdir():
        if path.stem not in story.trail_path.read_text():
            path.unlink()
    assert story.verify()["notes"] == []
    return story


def test_every_edit_deletion_swap_and_insertion_of_a_line_is_caught_and_named(short):
    workspace, lines = Workspace(short.root), short.trail_path.read_text().splitlines(True)
    for damaged, first_bad in damages(lines):
        short.trail_path.write_text("".join(damaged))
        found = workspace.audit_verify()
        assert (found.exit_code, found.dimensions["quality"].entry) == (1, first_bad)
        assert workspace.check().dimensions["quality"].state is None


def test_every_value_of_a_line_is_under_its_hash(certified):
    workspace, entries = Workspace(certified.root), certified.trail()
    for i, entry in enumerate(entries):
        for edited in edits(entry):
            own = [*entries[:i], edited, *entries[i + 1 :]]
            lines = (json.dumps(each, separators=(",", ":")) + "\n" for each in own)
            certified.trail_path.write_text("".join(lines))
            found = workspace.check()
            assert found.exit_code == 1 and f"entry {i + 1} " in found.dimensions["quality"].error


@pytest.mark.slow
def test_every_edit_of_the_lock_is_caught(certified):
    workspace, text = Workspace(certified.root), certified.lock_path.read_text()
    edited = (json.dumps(lock, indent=2) + "\n" for lock in edits(json.loads(text)))
    for damaged in (*edited, "", "[]", text[:-9], text + " "):
        certified.lock_path.write_text(damaged)
        assert workspace.check().exit_code == workspace.audit_verify().exit_code == 1
    assert "quality.lock.json" in fault(certified)[1]


@pytest.mark.slow
def test_every_edit_or_loss_of_an_object_is_caught_at_the_entry_that_needs_it(story):
    lines = story.trail_path.read_text().splitlines()
    for path in (story.root / "state/objects").iterdir():
        data = path.read_bytes()
        first = next(n for n, line in enumerate(lines, 1) if path.stem in line)
        for damaged in (data.replace(b"1", b"0", 1), None):
            path.write_bytes(damaged) if damaged else path.unlink()
            found = Workspace(story.root).audit_verify().dimensions["quality"]
            assert found.entry == first and path.name in found.problem
        path.write_bytes(data)


def test_a_foreign_file_among_the_objects_is_named(certified):
    for name, clue in (("notes.txt", "not one of kappaloop's"), ("0" * 64 + ".json", "edited")):
        (path := certified.root / "state/objects" / name).write_text("{}")
        assert clue in certified.run("audit", "verify", code=1).text
        path.unlink()


def test_check_refuses_a_lock_that_the_trail_does_not_bear_out(certified):
    lock, trail = certified.lock_path.read_bytes(), certified.trail_path.read_bytes()
    certified.add(40, 22, sample="s")
    certified.run("monitor", "s", code=1)
    later = certified.lock_path.read_bytes()
    certified.lock_path.write_bytes(lock)
    for command in ("check", "run"):
        assert "is not what the 3 entries" in certified.run(command, code=1).err
    certified.lock_path.write_bytes(later)
    certified.trail_path.write_bytes(trail)
    assert "cut short" in certified.run("check", code=1).err
    certified.trail_path.unlink()
    assert "quality.trail.jsonl is missing" in certified.run("check", code=1).err


def test_a_deleted_lock_is_rebuilt_only_from_a_sound_trail(certified):
    before = certified.committed()
    certified.lock_path.unlink()
    assert "missing" in certified.run("check", code=1).err
    for damaged in (before[certified.trail_path.name][:-1], b"x" + before["quality.trail.jsonl"]):
        certified.trail_path.write_bytes(damaged)
        certified.run("run", code=1)
        assert not certified.lock_path.exists()
    certified.trail_path.write_bytes(before["quality.trail.jsonl"])
    certified.run("run", code=0)
    assert certified.committed() == before


def setting(number, path, value):
    return lambda r: put(r.entries[number - 1], path.split("."), value)


def in_object(number, path, change):
    def apply(rewrite):
        digest = rewrite.entries[number - 1]
        for key in path.split("."):
            digest = digest[key]
        rewrite.edit_object(digest, change, since=number)

    return apply


def certificate(**fields):
    return in_object(5, "standing.certificate", lambda stored: stored["data"].update(fields))


def column(name, value, id_):
    def change(stored):
        next(row for row in stored["data"] if row[0] == id_)[stored["columns"].index(name)] = value

    return change


def dropping(number):
    return lambda rewrite: rewrite.entries.pop(number - 1)


def passing_a_failed_sample(rewrite):
    rewrite.entries[11] |= {"result": "passed", "mark": None}
    measurement = rewrite.entries[11]["standing"]["measurement"]
    standing = rewrite.entries[10]["standing"]
    rewrite.entries[11]["standing"] = {**standing, "state": "monitor", "measurement": measurement}


def thawing_by_an_unknown_step(rewrite):
    last = rewrite.entries[-1]
    own = {key: last[key] for key in ("format", "hash", "at", "actor", "dimension", "details")}
    own |= {"step": "approve", "result": "recorded", "source": "degraded", "summary": ""}
    rewrite.entries.append({**own, "standing": rewrite.entries[10]["standing"]})


def losing_a_list_of_changed_labels(rewrite):
    details = {"changes": "0" * 64}
    own = {"step": "label", "source": "fix", "details": details}
    rewrite.entries.insert(2, {**rewrite.entries[1], **own})


def using_a_sample_twice(rewrite):
    rewrite.entries.insert(6, {**rewrite.entries[5], "source": "monitor"})


def leaving_the_error_out_of_the_holdout(rewrite):
    in_object(5, "evidence.rows", column("side", "withheld", "i0040x"))(rewrite)
    in_object(5, "mark.rows", lambda stored: stored["data"].pop(0))(rewrite)
    remeasure(rewrite, 5, held=59)


def remeasure(rewrite, number, held=60):
    """Give a look, and its certificate, the figures of a holdout on which the judge never errs."""
    honest = Bench(rewrite.checkout.root.with_name("honest"))
    honest.add(100 - held, split="calibration")
    honest.add(held, split="holdout")
    honest.run("run", code=0)
    rewrite.entries[number - 1]["measurement"] = figures = honest.trail()[-1]["measurement"]
    in_object(number, "standing.measurement", lambda stored: stored.update(data=figures))(rewrite)
    certificate(holdout=figures)(rewrite)


def correcting_a_verdict_at_the_look(rewrite):
    in_object(5, "evidence.rows", column("verdict", "no", "i0040x"))(rewrite)
    remeasure(rewrite, 5)


@pytest.mark.parametrize(
    ("forge", "entry", "clue"),
    [
        (setting(1, "measurement.kappa", 0.9), 1, "records kappa as 0.9"),
        (setting(5, "measurement.interval", [0.95, 1.0]), 5, "records interval"),
        (setting(6, "measurement.n", 300), 6, "records n as 300"),
        (in_object(6, "evidence.rows", column("verdict", "yes", "i0100x")), 6, "records kappa"),
        (setting(1, "standing.state", "holdout-confirm"), 1, "state table does not allow"),
        (setting(4, "standing.state", "frozen"), 4, "state table does not allow"),
        (dropping(2), 2, "starts from fix"),
        (dropping(7), 7, "starts from degraded"),
        (passing_a_failed_sample, 12, "says passed, but the gate differs"),
        (thawing_by_an_unknown_step, 13, "is not a trail entry"),
        (losing_a_list_of_changed_labels, 3, "is missing"),
        (using_a_sample_twice, 7, "not fresh"),
        (leaving_the_error_out_of_the_holdout, 5, "other items than the split holds out"),
        (correcting_a_verdict_at_the_look, 5, "other files than those that passed calibration"),
        (setting(5, "mark", None), 5, "does not count its look"),
        (setting(6, "standing.due", "2026-01-01"), 6, "where the evidence earns 2025-03-04"),
        (setting(12, "standing.spent", None), 12, "leaves its holdout unspent"),
        (setting(6, "at", "2025-01-01T00:00:00Z"), 6, "dated before"),
        (setting(12, "at", "2999-01-01T00:00:00Z"), 12, "in the future"),
        (certificate(model="a-better-one"), 5, "whose model"),
        (certificate(verdicts_from="provider"), 5, "whose source of verdicts"),
        (certificate(raters={"a": 100, "b": 100, "c": 100}), 5, "whose raters"),
        (in_object(1, "evidence.rows", lambda stored: stored.pop("columns")), 1, "is not what"),
    ],
)
def test_a_rewritten_trail_with_good_hashes_is_held_to_its_evidence(story, forge, entry, clue):
    rewrite = Rewrite(story)
    forge(rewrite)
    rewrite.save()
    found, problem = fault(story)
    assert found == entry and clue in problem, problem


@pytest.mark.parametrize("path", ["standing.snapshot.rows", "standing.sides"])
def test_check_calls_a_malformed_object_a_broken_record(certified, path):
    rewrite = Rewrite(certified)
    in_object(2, path, lambda stored: stored.update(data=[[1]]))(rewrite)
    rewrite.save()
    assert "is not what the trail names it as" in certified.run("check", code=1).err


@pytest.mark.parametrize("change", ["cut", "reworded", "deleted"])
def test_a_known_head_or_commit_catches_what_the_record_alone_cannot(story, change):
    head = story.commit().verify()["dimensions"]["quality"]["head"]
    story.verify("--head", head, "--head", story.trail()[3]["hash"][:12], "--against", "main")
    rewrite = Rewrite(story)
    if change == "cut":
        rewrite.entries.pop()
    else:
        rewrite.entries[2]["actor"] = "dev-3"
    rewrite.save()
    if change == "deleted":
        story.trail_path.unlink()
        story.lock_path.unlink()
    story.verify()
    assert "no trail has the entry" in story.verify("--head", head, code=1)["problems"][0]
    lost = {"cut": 12, "reworded": 3, "deleted": 1}[change]
    assert f"entry {lost} of the 12" in story.verify("--against", "main", code=1)["problems"][0]


def test_against_allows_later_steps_and_a_workspace_in_a_subfolder(certified, tmp_path):
    certified.at(tmp_path).commit()
    certified.add(30, sample="s")
    certified.run("monitor", "s", code=0)
    assert certified.verify("--against", "HEAD")["notes"] == ["Every entry in HEAD is still here."]
    for ref in ("no-such-branch", "--all", ""):
        assert "git cannot read" in certified.run("audit", "verify", f"--against={ref}", code=2).err


@pytest.mark.parametrize("where", ["trail", "object"])
def test_a_later_format_is_refused_and_not_called_an_edit(certified, where):
    rewrite = Rewrite(certified)
    if where == "trail":
        rewrite.entries[-1] |= {"format": 2, "novel": True}
    else:
        in_object(2, "standing.measurement", lambda stored: stored.update(format=2))(rewrite)
    rewrite.save()
    before = certified.committed()
    for command in (["check"], ["audit", "verify"]):
        refusal = certified.run(*command, code=2).err
        assert "has format 2, and this kappaloop reads up to 1. Upgrade" in refusal
    assert "Upgrade kappaloop" in certified.run("run").err
    assert certified.committed() == before


@pytest.mark.parametrize("name", ["trail_path", "lock_path"])
def test_a_later_format_that_no_hash_vouches_for_may_be_either(certified, name):
    path = getattr(certified, name)
    path.write_text(path.read_text().replace('"format":1', '"format":2').replace('t": 1', 't": 2'))
    refusal = certified.run("check", code=1).err
    assert "format 2" in refusal and "upgrade kappaloop" in refusal and "Restore" in refusal
