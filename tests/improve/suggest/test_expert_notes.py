"""`suggest` drafts from the notes of the review page."""

import re
from urllib.parse import urlsplit

import pytest
from label_server import Client, Servers
from support_desk import is_draft


@pytest.mark.slow
def test_the_author_reads_the_notes_on_its_own_half_alone(due, server, tmp_path):
    (page := Servers(due.root, tmp_path))("--review")
    try:
        client, base = Client(page[0].port), urlsplit(page[0].people[0]["url"]).path
        case = client.post(f"{base}show", {}).json["case"]
        while case:
            card, wrong = case["card"], case["gold"] != case["verdict"]
            id_ = re.search(r"case\d+x", card["fields"][0]["text"])[0]
            answer = {"finding": "rubric" if wrong else "right", "note": f"note-on-{id_}" * wrong}
            sent = {"item": card["item"], "dimension": "quality", **answer}
            case = client.post(f"{base}answer", sent).json["case"]
    finally:
        page[0].stop()
    due.run("suggest", code=0)
    drafts = " ".join(call.text for call in server.calls if is_draft(call))
    compared = " ".join(call.data["text"] for call in server.calls if not is_draft(call))
    noted = re.findall(r"note-on-(case\d+x)", drafts)
    assert noted and not [id_ for id_ in noted if id_ in compared]
