"""Adding to one section of a prompt."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kappaloop import KappaloopError
from kappaloop.improve.prompt_edit import Section, append_to_section
from kappaloop.workspace.prompt import Prompt

LAYOUTS = [
    "Is {{ answer }} right?",
    "# Role\nA reviewer.\n\n# Rubric\n- Be fair.\n\n# Examples\n\n# Task\n{{ answer }}",
    "Above every heading.\n# RUBRIC:\nOne.\n# Task\n{{ answer }}\n# Rubric\nTwo.",
    "Above.\n\n# Task\n{{ answer }}",
    "# Role\n{{ answer }}\n```\n# Rubric\n```",
]
PIECES = ["# Task", "# Rubric", "```", "~~~", "{", "}", "{{", "}}", "answer", "id", "x", "\\"]
PIECES += ["\n", "\r", "\u2028", "\x0c", " ", "\t", "\x00", "\x1b", "\ud83d", "---"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(LAYOUTS),
    st.sampled_from(["role", "rubric", "examples"]),
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
)
def test_added_text_changes_one_section_whatever_it_holds(
    layout: str, section: Section, noise: str
) -> None:
    old, new = Prompt(layout), Prompt(append_to_section(layout, section, f"{noise}\nEnd."))
    assert new.sections == old.sections | {section: new.sections[section]}
    assert new.sections[section].startswith(old.sections[section])
    assert new.sections[section].endswith("End.")
    assert new.placeholders == ["answer"]
    assert new.text.encode().decode().splitlines() == new.text.split("\n")
    assert sum(line.lstrip().startswith("```") for line in new.text.split("\n")) in (0, 2)


def test_a_new_heading_goes_in_its_usual_place() -> None:
    assert append_to_section("# Role\nA.\n\n# Task\n{{ q }}\n", "rubric", "- Rule.") == (
        "# Role\nA.\n\n# Rubric\n\n- Rule.\n\n# Task\n{{ q }}"
    )
    assert append_to_section("{{ q }}", "role", "A.") == "# Role\n\nA.\n\n# Task\n\n{{ q }}"


@pytest.mark.parametrize(
    ("prompt", "addition", "cause"),
    [("# Role\n```\n{{ q }}", "Rule.", "left open"), ("{{ q }}", " \n\x00", "no text")],
)
def test_an_edit_that_cannot_be_made_is_refused(prompt: str, addition: str, cause: str) -> None:
    with pytest.raises(KappaloopError, match=cause):
        append_to_section(prompt, "rubric", addition)
