"""A prompt file: four sections, and `{{ field }}` placeholders."""

import re
from dataclasses import dataclass

SECTIONS = ("role", "rubric", "examples", "task")
PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s](?:[^{}\n]*[^{}\s])?)\s*\}\}")
UNWRITTEN_RUBRIC = "Say here what earns each label, in the words that your raters go by:"
"""How a new dimension's rubric starts."""
_HEADING = re.compile(r"#[ \t]+(role|rubric|examples|task)[ \t:#]*", re.IGNORECASE)


@dataclass(frozen=True)
class Prompt:
    text: str
    """The whole prompt as the judge gets it, without white space at its ends."""

    @property
    def placeholders(self) -> list[str]:
        return list(dict.fromkeys(PLACEHOLDER.findall(self.text)))

    @property
    def headings(self) -> dict[int, str]:
        """The section that each heading opens, by its line's index."""
        found, fenced = {}, False
        for index, line in enumerate(self.text.split("\n")):
            fenced ^= line.lstrip().startswith("```")
            if not fenced and (heading := _HEADING.fullmatch(line)):
                found[index] = heading[1].lower()
        return found

    @property
    def sections(self) -> dict[str, str]:
        """Each section's text without its heading. Text above the first heading is task."""
        lines: dict[str, list[str]] = {name: [] for name in SECTIONS}
        current, headings = "task", self.headings
        for index, line in enumerate(self.text.split("\n")):
            if index in headings:
                current = headings[index]
            else:
                lines[current].append(line)
        return {name: "\n".join(body).strip() for name, body in lines.items()}
