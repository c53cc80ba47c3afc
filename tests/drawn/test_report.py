"""What the report makes of a drawn look."""

import re

import pytest
from reports import source


def report(bench):
    return " ".join(source(bench).split())


def test_the_chart_marks_where_the_evidence_first_sufficed(passed):
    page = report(passed)
    assert int(re.search(r"first reached, at label (\d+)", page)[1]) < 50
    assert "Reaching 40 to 1 once is enough" in page
    assert "went on because the gate’s other conditions needed more items" in page


def test_a_forecast_never_reads_as_certain(fresh):
    fresh.calibrated(0)
    assert "a 99% chance" in fresh.run(*fresh.pool()).text
    assert 'data-name="chance beforehand">99%' in report(fresh)


@pytest.mark.slow
def test_the_summary_says_why_an_interval_is_stricter(opened):
    opened.run("confirm", "--abandon")
    opened.run("run")
    opened.open(name="second")
    opened.finish()
    summary = report(opened).partition("</header>")[0]
    assert "97.5% interval" in summary
    assert "stricter than usual because 1 earlier look did not pass" in summary
