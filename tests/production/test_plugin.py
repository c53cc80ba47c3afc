import pytest

pytest_plugins = ["pytester"]

TESTS = """
import pytest

judged = pytest.mark.kappaloop("quality")

def test_good_rate(kappaloop_gate):
    assert kappaloop_gate("v.csv", min_pass_rate=0.5).dimensions["quality"].pass_rate == 0.5

def test_bad_rate(kappaloop_gate):
    kappaloop_gate("v.csv", min_pass_rate=0.9)

def test_bad_bound(kappaloop_gate):
    kappaloop_gate("v.csv", min_pass_rate=0.5, corrected=True)

def test_undecided(kappaloop_gate):
    kappaloop_gate("v.csv", baseline="v.csv", max_drop=0.01)

def test_strict(kappaloop_gate):
    kappaloop_gate("v.csv", baseline="v.csv", max_drop=0.01, strict=True)

@judged
def test_required_by_fixture(kappaloop_gate):
    kappaloop_gate("v.csv", min_pass_rate=0.5, require_certified=True)

@pytest.mark.kappaloop(require_certified=True)
def test_required_by_marker():
    pass

@judged
def test_own_assertion():
    assert "no" == "yes"

@judged
def test_crash():
    raise KeyError

@judged
def test_missing_file(kappaloop_gate):
    kappaloop_gate("absent.csv", min_pass_rate=0.5)

@pytest.mark.kappaloop("qualty")
def test_misspelt_dimension():
    pass

@pytest.mark.kappaloop(required=True)
def test_misspelt_option():
    pass

def test_unmarked():
    assert False
"""
FAULTS = {"crash", "missing_file", "misspelt_dimension", "misspelt_option", "unmarked"}


@pytest.fixture
def play(pytester, frozen, monkeypatch):
    (frozen.root / "v.csv").write_text("id,label\na,yes\nb,no\n")
    pytester.makeini(f"[pytest]\nkappaloop_workspace = {frozen.root}\n")
    pytester.makepyfile(TESTS)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # `-p` loads ours by its entry point.

    def play():
        # A process of its own: pytester's inline run unloads modules that cannot be loaded twice.
        result = pytester.runpytest_subprocess("-pkappaloop", "--strict-markers", "-rfx", "--tb=no")

        def named(outcome):
            lines = (line for line in result.outlines if line.startswith(outcome))
            return {line.split()[1].partition("::test_")[2] for line in lines}

        return named("FAILED"), named("XFAIL"), result.stdout.str()

    return play


def test_a_certified_judge_fails_tests(play):
    failed, excused, out = play()
    assert (failed, excused) == (
        FAULTS | {"bad_rate", "bad_bound", "strict", "own_assertion"},
        set(),
    )
    assert "advisory results" not in out


def test_any_other_judge_only_reports(play, frozen):
    frozen.edit_prompt()
    failed, excused, out = play()
    assert failed == FAULTS | {"required_by_fixture", "required_by_marker"}
    assert excused == {"own_assertion"}
    assert "quality: advisory; the pass rate, 50.0%, is under 90.0%" in out
    assert "quality may not gate: changed since its freeze: rubric" in out
