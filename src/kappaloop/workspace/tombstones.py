"""What stays of an erased item: its id, and the fingerprints that the record knows it by."""

from typing import Any

from kappaloop.loop.model import Model, fingerprint

TOMBSTONE = "kappaloop_erased"
"""The field that holds it. Each of the item's other fields then holds `ERASED`."""
ERASED = "[erased]"


class Prints(Model):
    """An item as one dimension read it."""

    inputs: list[str]
    item: str
    content: str
    identity: str


class Tombstone(Model):
    dimensions: dict[str, Prints]
    groups: dict[str, str]
    """By `group` field, the fingerprint of its value."""
    slices: dict[str, str]
    """These values are in the record already."""

    def prints(self, name: str, inputs: list[str]) -> Prints:
        """A dimension that is new or renamed takes those of one with the same inputs."""

        def likeness(own: str) -> tuple[bool, bool]:
            return self.dimensions[own].inputs == sorted(inputs), own == name

        return self.dimensions[max(sorted(self.dimensions), key=likeness)]


def seal_of(id_: str, fields: dict[str, Any]) -> str:
    """What the trail keeps of a tombstone, so that one written by hand is known as such."""
    return fingerprint([id_, fields])
