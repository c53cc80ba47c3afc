"""The waivers that are shown wherever "may gate" is."""

from kappaloop.judges.protocol import Judge
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.waivers import of_policy, waiver
from kappaloop.record.objects import Objects
from kappaloop.workspace.dimension import Setup


def waivers_shown(objects: Objects, standing: Standing, judge: Judge | None = None) -> list[str]:
    """The certificate's and its samples'. `judge` is the certified one, if its files are here."""
    if not (standing.certificate and standing.snapshot):
        return []
    certificate = objects.get(Certificate, standing.certificate)
    own, sentences = certificate.waiver_keys, []
    if own is None:
        # The first release knew fewer kinds. These need nothing but the files to be found.
        own, sentences = (
            of_policy(objects.get(Setup, standing.snapshot.setup).config),
            certificate.waivers,
        )
        own += [
            w
            for name in (judge.unfrozen() if judge else [])
            for w in waiver("unwatched", True, name)
        ]
    return list(dict.fromkeys([*sentences, *(each.text for each in (*own, *standing.waivers))]))
