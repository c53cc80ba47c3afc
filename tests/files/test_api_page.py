"""docs/api.md is true, and so is the pytest example in docs/ci.md."""

import doctest
import inspect
import re

from workbench import ROOT

import kappaloop

pytest_plugins = ["pytester"]

PATH = ROOT / "docs/api.md"
PAGE = PATH.read_text("utf-8")


def test_its_examples_give_what_they_show():
    failed, tried = doctest.testfile(str(PATH), module_relative=False, encoding="utf-8")
    assert (failed, tried) == (0, PAGE.count("\n>>> "))


def test_its_pytest_example_blocks_on_a_certified_judge(frozen, pytester):
    page = (ROOT / "docs/ci.md").read_text("utf-8")
    pytester.makepyfile(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (frozen.root / "tonight.csv").write_text("id,label\na,yes\nb,no\n")
    result = pytester.runpytest_inprocess("-o", f"kappaloop_workspace={frozen.root}")
    result.assert_outcomes(failed=1)
    (frozen.root / "tonight.csv").write_text("id,label\na,yes\nb,yes\n")
    pytester.runpytest_inprocess("-o", f"kappaloop_workspace={frozen.root}").assert_outcomes(1)


def test_it_has_every_signature_and_method():
    for name in ("cohens_kappa", "calibration_report"):
        signature = inspect.signature(getattr(kappaloop, name))
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        assert f"## `{name}{inspect.Signature(bare)}`" in PAGE
    table = PAGE.partition("| purpose | methods |")[2].partition("\n\n")[0]
    methods = {name for name in dir(kappaloop.Workspace) if not name.startswith("_")}
    assert set(re.findall(r"`(\w+)`", table)) == methods
