"""`erase` while a drawn look is open."""

import pytest


@pytest.mark.slow
def test_an_item_that_is_erased_before_it_has_a_label_counts_as_the_worst(opened):
    ids = opened.drawn()
    opened.label(ids[:12] + ids[13:])
    for id_ in ids[11:13]:
        opened.run("erase", id_, "--why", "asked", code=0)
    opened.run("confirm")
    while opened.look["status"] == "open":
        opened.label(opened.drawn()[opened.look["labelled"] :])
        opened.run("confirm")
    (_, missed), (raised, _) = opened.json("status")["measurement"]["confusion"]
    assert missed + raised == 1
    assert opened.verified()
