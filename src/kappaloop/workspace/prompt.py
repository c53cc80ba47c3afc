"""A prompt file: four sections, and `{{ field }}` placeholders."""

import re
from dataclasses import dataclass

SECTIONS = ("role", "rubric", "examples", "task")
PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s](?:[^{}\n]*[^{}\s])?)\s*\}\}")
_SINGLE_BRACES = re.compile(r"(?<!\{)\{ *([^{}\n]{1,200}?) *\}(?!\})")
UNWRITTEN_RUBRIC = "Say here what earns each label, in the words that your raters go by:"
"""How a new dimension's rubric starts."""
_HEADING = re.compile(r"#[ \t]+(role|rubric|examples|task)[ \t:#]*", re.IGNORECASE)
_ANY_HEADING = re.compile(r"(#{1,6})[ \t]+(.*\S)\s*")
_UNDERLINE = re.compile(r"={3,}\s*")


@dataclass(frozen=True)
class Prompt:
    text: str
    """The whole prompt as the judge gets it, without white space at its ends."""

    @property
    def placeholders(self) -> list[str]:
        return list(dict.fromkeys(PLACEHOLDER.findall(self.text)))

    @property
    def single_braced(self) -> list[str]:
        """What stands as `{name}`, which other tools fill in and kappaloop does not."""
        return _SINGLE_BRACES.findall(self.text)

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
    def unwritten(self) -> bool:
        """Whether the rubric is the template, with nothing said about any label."""
        lines = {line.strip() for line in self.sections["rubric"].splitlines()}
        empty = all(re.fullmatch("(- .+:)?", line) for line in lines - {UNWRITTEN_RUBRIC})
        return empty and UNWRITTEN_RUBRIC in lines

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

    def edited_since(self, old: "Prompt") -> dict[str, list[str]]:
        """For each section, what differs in it. Any other top-level heading counts by itself."""
        before, after = old._blocks(), self._blocks()
        edited = [key for key, body in after.items() if before.get(key) != body]
        # A heading that went where another came is one section under a new name.
        added = sum(key not in before for key in edited)
        edited += [key for key in before if key not in after][added:]
        found: dict[str, list[str]] = {}
        for section, title in edited:
            found.setdefault(section, []).append(f"section {title!r}" if title else section)
        return found

    def _blocks(self) -> dict[tuple[str, str], str]:
        """The text under each top-level heading, by the section that holds it and its title."""
        lines, known = self.text.split("\n"), self.headings
        titles: dict[int, tuple[int, str]] = {}
        fenced = False
        for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
            fenced ^= line.lstrip().startswith("```")
            if not fenced and (heading := _ANY_HEADING.fullmatch(line)):
                titles[index] = len(heading[1]), heading[2].rstrip(" \t:#")
            elif not fenced and line.strip() and _UNDERLINE.fullmatch(following):
                titles[index] = 1, line.strip()
        top = min((level for level, _ in titles.values()), default=1)
        key = "task", ""
        blocks: dict[tuple[str, str], list[str]] = {(name, ""): [] for name in SECTIONS}
        for index, line in enumerate(lines):
            if index in known:
                key = known[index], ""
            elif index in titles and titles[index][0] == top:
                key = key[0], titles[index][1]
                blocks.setdefault(key, [])
            else:
                blocks[key].append(line)
        return {key: "\n".join(body).strip() for key, body in blocks.items()}
