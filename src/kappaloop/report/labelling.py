"""`label`: who has what to do, and where."""

from typing import TYPE_CHECKING

from kappaloop.loop.wording import count, listing
from kappaloop.report.page import Page

if TYPE_CHECKING:
    from kappaloop.labelling.results import Labelling


def render_labelling(page: Page, result: "Labelling") -> None:
    where = f"{count(result.items, 'item')} in {result.folder}"
    page.say(f"{where}, to be labelled for {listing(result.dimensions)}", "title")
    if result.shared:
        page.say(f"Every rater gets the same {result.shared:,}, to measure how well they agree.")
    page.gap()
    with page.indented():
        for person in result.people:
            if person.to_label is None:
                page.line(f"{person.name}: {person.role}")
            else:
                work = f"{count(person.to_label, 'label')} to give"
                page.line(f"{person.name}: {work if person.to_label else 'nothing left to label'}")
            if place := person.url or person.file:
                page.line(f"  {place}")
    page.gap()
    for note in result.notes:
        page.say(f"note: {note}", "warn", hang=6)
    if any(person.url for person in result.people):
        page.say("Give each person their own link. Ctrl-C stops the page, and loses no label.")
    elif any(person.file for person in result.people):
        page.say("Give each rater their own sheet, and import the sheets when they come back.")
    page.next(result.next)
