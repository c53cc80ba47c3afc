"""Read a pool once, and keep a random 5,000 of its unused items. Memory does not grow with it."""

import hashlib
import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.loop.drawn.opening import require_enough, require_undepleted
from kappaloop.loop.model import canonical
from kappaloop.loop.quotes import quotes
from kappaloop.loop.rows import Row, keys_of
from kappaloop.record.events import Looked
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import draw_of
from kappaloop.session.samples import monitored_rows
from kappaloop.stats.look_plan import JUDGED
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.gold import GOLD, SAMPLES, Labels, row_of
from kappaloop.workspace.items import Item
from kappaloop.workspace.look_folder import look_folders
from kappaloop.workspace.pool import Pool


@dataclass(frozen=True)
class PoolItems:
    path: Path
    fingerprint: str
    """Of every item's content, in any order."""
    size: int
    items: list[Item]
    """Those that the judge is to answer, in the order of their ids."""
    rows: list[Row]
    left_out: int
    """The items that were passed over for them, as in use or kin to one that is."""
    notes: list[str]
    """The columns that were taken without being told."""


def pool_items(dimension: Dimension, pool: Pool) -> Iterator[Item]:
    with pool.opened([dimension]) as read:
        yield from (item for item, _ in read())


def read_pool(view: DimensionView, path: Path) -> PoolItems:
    """The same file gives the same items, so a command that was stopped pays for no call twice."""
    dimension, drawn = view.dimension, _keys_in(view, look_folders(view.workspace.root))
    used, inputs = drawn | _used(view), set(dimension.inputs)
    size, total, weights = 0, 0, set[float]()
    lowest: list[tuple[int, str]] = []
    kept: dict[str, tuple[Item, Row]] = {}
    passed_over: list[tuple[int, bool]] = []
    pool = Pool(path, dimension.config.encoding)
    for item in pool_items(dimension, pool):
        size, total = size + 1, total + _number(canonical([item.id, item.fields]), 16)
        if not inputs <= item.fields.keys():
            dimension.shown(item)  # Raises, naming the field.
        weights.add(item.weight)
        if len(weights) > 1:
            raise item.error(
                "this item's `weight` differs from an earlier one's, and a pool must be plain "
                "production traffic, with every item counting the same. Give one without weights, "
                "or rename a field that means something else."
            )
        rank = -_number(item.id, 8)
        if len(lowest) == JUDGED and rank < lowest[0][0]:
            continue
        row = row_of(dimension, item, Labels(), "")._replace(declared=None, weight=1.0)
        if not used.isdisjoint(row.keys):
            passed_over.append((rank, row.keys[0] not in used and not drawn.isdisjoint(row.keys)))
        elif (first := kept.setdefault(item.id, (item, row)))[0] is item:
            heapq.heappush(lowest, (rank, item.id))
            if len(lowest) > JUDGED:
                del kept[heapq.heappop(lowest)[1]]
        elif first[1] != row:
            raise item.error(f"line {first[0].line} has the same id and other content. Rename one.")
    if not size:
        raise InputError.at(path, None, "holds no item. Name a file of items.")
    kin = [own for rank, own in passed_over if len(lowest) < JUDGED or rank >= lowest[0][0]]
    fingerprint = f"{total % (1 << 128):032x}"
    _require_newer(view, path, fingerprint)
    quoted = _quoted(view, [item for item, _ in kept.values()])
    chosen = [kept[id_] for id_ in sorted(kept.keys() - quoted)]
    require_enough(path.name, len(chosen), size)
    require_undepleted(path.name, sum(kin), len(chosen))
    items, rows = [item for item, _ in chosen], [row for _, row in chosen]
    _require_fields(dimension, path, items)
    return PoolItems(path, fingerprint, size, items, rows, len(kin) + len(quoted), pool.notes)


def _number(text: str, size: int) -> int:
    data = text.encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=size).digest())


def _keys_in(view: DimensionView, folders: list[str]) -> set[str]:
    keys, dimension = set[str](), view.dimension
    for folder in folders:
        for item in (view.workspace.items(folder, dimension.config.encoding) or {}).values():
            keys.add(f"id:{item.id}")
            with suppress(InputError):  # Another dimension's item may lack this one's inputs.
                keys.update(row_of(dimension, item, Labels(), "").keys)
    return keys


def _used(view: DimensionView) -> set[str]:
    """The keys of gold and of every sample, even those since deleted."""
    samples = [f"{SAMPLES}/{path.name}" for path in view.workspace.root.glob(f"{SAMPLES}/[!.]*/")]
    used = _keys_in(view, [GOLD, *samples]) | keys_of([*view.rows(), *monitored_rows(view)])
    used.update(key for id_, keys in view.sides.keys.items() for key in (f"id:{id_}", *keys))
    for digest in _before_demotion(view).values():
        used.update(
            key for row in view.objects.rows(digest) for key in (row.keys[0], *row.copy_keys)
        )
    shown = (row for side in view.workspace.record.shown_elsewhere() for row in side)
    return used | {key for row in shown for key in row.copy_keys}


def _before_demotion(view: DimensionView) -> dict[str, str]:
    """By fingerprint, the rows of each pool that was read before the judge was demoted."""
    pools: dict[str, str] = {}
    latest_first = reversed(view.lineage) if view.standing.demotion else ()
    for entry in dropwhile(lambda own: own.standing.demotion, latest_first):
        if (look := entry.standing.look) and entry.event(Looked).opened:
            pools[draw_of(view.objects, look).pool.fingerprint] = look.pool
    return pools


def _require_newer(view: DimensionView, path: Path, fingerprint: str) -> None:
    if fingerprint in _before_demotion(view):
        raise Refused(
            f"{path.name} was drawn from before a sample demoted the judge, so it cannot show that "
            "the judge holds now. Give a pool of newer items."
        )


def _quoted(view: DimensionView, items: list[Item]) -> set[str]:
    """The pool's items that the prompt quotes, by a passage that gold does not hold too."""
    if (prompt := view.dimension.setup.prompt) is None:
        return set()
    names, known = view.dimension.inputs, view.quotes()
    texts = {
        item.id: [t for name in names or item.fields if isinstance(t := item.fields[name], str)]
        for item in items
    }
    return {id_ for text, ids in quotes(prompt, texts).items() if text not in known for id_ in ids}


def _require_fields(dimension: Dimension, path: Path, items: list[Item]) -> None:
    """Without its `group` field, a pool would pass related items off as independent."""
    config = dimension.config
    gated = config.slices if config.gate.slice_threshold is not None else []
    for name in filter(None, [config.group, *gated]):
        if not any(name in item.fields for item in items):
            problem = (
                f"no item has the field {name!r}, which configs/{dimension.name}.toml names as its "
                f"group or a gated slice. They have {sorted(items[0].fields)}. Add the field."
            )
            raise InputError.at(path, None, problem)
