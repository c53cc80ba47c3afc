"""One dimension as its files describe it: config, prompt, watched files, and what a judge sees."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from kappaloop.errors import InputError
from kappaloop.files.tables import MAX_IMAGE_BYTES, read_text
from kappaloop.loop.changes import JUDGE_PARTS
from kappaloop.loop.model import Stored, fingerprint
from kappaloop.loop.names import is_challenger
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import Config, parse_config, read_config
from kappaloop.workspace.identity import identity
from kappaloop.workspace.items import Item
from kappaloop.workspace.prompt import Prompt
from kappaloop.workspace.scale import Scale
from kappaloop.workspace.tombstones import ERASED

NAME = re.compile(r"\w[\w.-]*")
_IMAGE_PATH = re.compile(r"(?!\w+://).{1,400}\.(?:png|jpe?g|gif|webp)", re.IGNORECASE)


@dataclass(frozen=True)
class Image:
    path: Path
    """A file inside the workspace."""
    digest: str


Shown = dict[str, str | Image]


class Setup(Stored):
    """All that a user writes to define a dimension, as it is kept with each version."""

    KIND = "setup"

    config: Config
    prompt: str | None = None
    watched: dict[str, str] = {}

    @property
    def inputs(self) -> list[str]:
        if self.config.inputs is not None:
            return self.config.inputs
        return Prompt(self.prompt or "").placeholders

    @property
    def seen(self) -> list[list[str] | None]:
        """What the config says that the judge is shown. It counts as part of the task."""
        return [self.config.inputs and sorted(self.config.inputs), self.config.images]

    def parts(self) -> dict[str, str]:
        """A fingerprint for each thing that can be varied. Defaults are left out of them, so
        that a key added by a later release voids no certificate."""
        config, judge = self.config, self.config.judge
        seen = self.seen
        parts: dict[str, object] = {
            "model": [judge.model, judge.base_url, judge.recorded],
            "settings": judge.settings,
            "code": [judge.command, self.watched],
            "labels": config.labels,
            "policy": [
                config.model_dump(exclude_defaults=True, exclude=_NOT_POLICY),
                judge.same_family,
            ],
        }
        # A judge that kappaloop asks answers anew under another form. Cuts change no answer.
        form = judge.model_dump(include={"score", "unsure", "ask_confidence"})
        if form and not judge.recorded:
            parts["settings"] = [parts["settings"], form]
        if reading := (form if judge.recorded else {}) | judge.model_dump(include={"cuts"}):
            parts["policy"] = [parts["policy"], reading]
        if judge.members:
            members = [
                member.model_dump(exclude_defaults=True, exclude={"key_variable"})
                for member in judge.members
            ]
            # Like a lone judge's, a member's file may move: its content is frozen with the rows.
            members = [own | {"verdicts": "verdicts" in own} for own in members]
            parts["model"] = [judge.model, judge.vote, members]
        if self.prompt is None:
            parts["prompt"] = [judge.prompt_id, seen]
        else:
            sections = Prompt(self.prompt).sections
            parts |= {**sections, "task": [sections["task"], seen], "layout": self.prompt}
        return {name: fingerprint(value) for name, value in parts.items()}

    @property
    def judge_fingerprint(self) -> str:
        parts = self.parts()
        # A live judge is told the scale, so the scale is part of it.
        names = (*JUDGE_PARTS, "layout", *([] if self.config.judge.recorded else ["labels"]))
        # On an ordered scale, a panel takes the median.
        median = {"median": True} if self.config.judge.members and self.config.ordered else {}
        return fingerprint({name: parts.get(name) for name in names} | median)

    def scopes(self, standing: Standing) -> list[str]:
        """One for each source, in the order of a row's answers."""
        return [standing.scope_of(source.judge_fingerprint) for source in self.sources]

    def filed_with(self, later: "Setup") -> list[tuple[int, int]]:
        """For each source whose verdicts come from a file in both, its place here and there."""
        was, now = (own.config.judge.names or [""] for own in (self, later))
        return [
            (index, now.index(name))
            for index, name in enumerate(was)
            if name in now
            and self.config.judge.filed[index]
            and later.config.judge.filed[now.index(name)]
        ]

    @property
    def sources(self) -> "list[Setup]":
        """Each member's setup as a judge alone. A judge that is no panel is its own."""
        return [
            Setup(
                config=self.config.model_copy(update={"judge": judge}),
                prompt=self.prompt if judge.prompt else None,
                watched={
                    file: digest
                    for file, digest in self.watched.items()
                    if any(map(PurePath(file).is_relative_to, judge.watch + judge.scripts))
                },
            )
            for judge in self.config.judge.sources
            if self.config.judge.members
        ] or [self]


_NOT_POLICY = {"labels", "inputs", "images", "encoding", "judge"}


@dataclass(frozen=True)
class Dimension:
    root: Path
    name: str
    setup: Setup
    _images: dict[str, Image] = field(default_factory=dict, compare=False)

    @property
    def config(self) -> Config:
        return self.setup.config

    @cached_property
    def sources(self) -> "list[Dimension]":
        if not self.config.judge.members:
            return [self]
        return [Dimension(self.root, self.name, own, self._images) for own in self.setup.sources]

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.config.labels)

    @cached_property
    def prompt(self) -> Prompt | None:
        return None if self.setup.prompt is None else Prompt(self.setup.prompt)

    @cached_property
    def inputs(self) -> list[str]:
        return self.setup.inputs

    def error(self, problem: str) -> InputError:
        return InputError.at(self.root / "configs" / f"{self.name}.toml", None, problem)

    def with_prompt(self, prompt: str) -> "Dimension":
        setup = self.setup.model_copy(update={"prompt": prompt})
        return Dimension(self.root, self.name, setup, self._images)

    def shown(self, item: Item) -> Shown:
        """What judge and raters see of an item: its inputs, or every field if none is named."""
        if item.erased:
            return dict.fromkeys(self.inputs, ERASED)
        if missing := [name for name in self.inputs if name not in item.fields]:
            raise item.error(
                f"the item has no field {missing[0]!r}, which {self.name} takes as an input. "
                f"It has {sorted(item.fields)}. Add the field, or correct `inputs` or the prompt."
            )
        return {name: self._value(item, name) for name in self.inputs or item.fields}

    def prints(self, item: Item) -> tuple[str, str, str]:
        """Its `digest`, `content` and `identity`, from one reading of its inputs."""
        if erased := item.erased:
            own = erased.prints(self.name, self.inputs)
            return own.item, own.content, own.identity
        shown = self.shown(item)
        return _digest(item, shown), self._content(shown), self._identity(item, shown)

    def content(self, item: Item) -> str:
        """A fingerprint of what the judge sees, equal for copies. Empty where inputs are
        unknown."""
        if erased := item.erased:
            return erased.prints(self.name, self.inputs).content
        return self._content(self.shown(item)) if self.inputs else ""

    def _content(self, shown: Shown) -> str:
        if not self.inputs:
            return ""
        return fingerprint({k: v if isinstance(v, str) else [v.digest] for k, v in shown.items()})

    def identifying(self, item: Item) -> list[str]:
        """The fields that tell an item from others: its inputs, or all but its slices and group."""
        if self.inputs:
            return self.inputs
        describing = {*self.config.slices, self.config.group}
        return [name for name in item.fields if name not in describing]

    def _identity(self, item: Item, shown: Shown) -> str:
        """Equal for copies, which `content` may tell apart. Empty where no field identifies it."""
        return identity(
            {
                name: own.digest if isinstance(own := shown[name], Image) else item.fields[name]
                for name in self.identifying(item)
            }
        )

    def copy_keys(self, item: Item) -> list[str]:
        """As its row would have them."""
        if item.erased:
            _, content, same = self.prints(item)
        else:
            content, same = self._content(shown := self.shown(item)), self._identity(item, shown)
        return [key for key in (same, content) if key]

    def digest(self, item: Item) -> str:
        """A fingerprint of all the item's fields, and of its images' bytes."""
        if erased := item.erased:
            return erased.prints(self.name, self.inputs).item
        return _digest(item, self.shown(item))

    def cache_key(self, item: Item) -> str:
        """What a verdict on this item depends on, apart from the judge."""
        return self.content(item) or fingerprint([item.id, self.digest(item)])

    def lacks_image(self, item: Item) -> bool:
        """Whether an input reads as the path of an image that is not there."""
        named = self.config.images
        for name in self.inputs if named is None else named:
            value = item.fields.get(name)
            if isinstance(value, str) and value and (named or _IMAGE_PATH.fullmatch(value)):
                path = inside(self.root, value)
                if path and not os.path.isfile(path):  # noqa: PTH113  Text may be too long a name.
                    return True
        return False

    def _value(self, item: Item, name: str) -> str | Image:
        value = item.fields[name]
        if not isinstance(value, str):
            return "" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True)
        if self.config.images is not None:
            is_image = name in self.config.images and bool(value)
        else:
            is_image = bool(self.inputs and _IMAGE_PATH.fullmatch(value)) and (
                " " not in value or (len(value) < 200 and (self.root / value).is_file())
            )
        if not is_image:
            return value
        if value not in self._images:
            self._images[value] = self._image(item, name, value)
        return self._images[value]

    def _image(self, item: Item, name: str, value: str) -> Image:
        path = inside(self.root, value)
        if path is None or not path.is_file():
            raise item.error(
                f"{name!r} looks like an image's path, but names no file inside the workspace. "
                "Restore the file or correct the path. If it is text and no path, set "
                f"`images = []` in configs/{self.name}.toml."
            )
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise item.error(f"the image is over {MAX_IMAGE_BYTES >> 20} MB. Scale it down.")
        return Image(path, hashlib.sha256(path.read_bytes()).hexdigest())


def _digest(item: Item, shown: Shown) -> str:
    images = {k: v.digest for k, v in shown.items() if isinstance(v, Image)}
    return fingerprint([item.fields, images])


def inside(root: Path, relative: str) -> Path | None:
    """The path, links resolved, unless it leaves the workspace."""
    if "\0" in relative:
        return None
    path = (root / relative).resolve()
    return path if path.is_relative_to(root.resolve()) else None


def dimension_names(root: Path) -> list[str]:
    return sorted(p.stem for p in root.glob("configs/[!.]*.toml") if not is_challenger(p.stem))


def config_path(name: str) -> str:
    return f"configs/{name}.toml"


def read_dimension(root: Path, name: str, text: str | None = None) -> Dimension:
    """`text` stands in for the config's own."""
    path = root / config_path(name)
    if not NAME.fullmatch(name):
        raise InputError.at(path, None, "use letters, digits, - and _ in its name. Rename it.")
    return dimension_from(root, name, parse_config(path, text) if text else read_config(path))


def dimension_from(root: Path, name: str, config: Config) -> Dimension:
    path = root / config_path(name)

    def own(relative: str) -> Path:
        # A config can arrive in a pull request, and its prompt is sent out and committed.
        if inside(root, relative) is None:
            raise InputError.at(path, None, f"{relative} is outside the workspace. Move it in.")
        return root / relative

    prompt = read_text(own(config.judge.prompt)).strip() if config.judge.prompt else None
    if prompt and "\0" in prompt:
        problem = "a prompt cannot hold a NUL character. Save the file as UTF-8 text."
        raise InputError.at(root / str(config.judge.prompt), None, problem)
    sources = config.judge.sources
    entries = {entry: own(entry) for source in sources for entry in source.watch}
    for script in (script for source in sources for script in source.scripts):
        if (found := inside(root, script)) and found.is_file():
            entries[script] = found
    watched = {
        (entry / file.relative_to(place)).as_posix(): _digest_watched(file)
        for entry, place in entries.items()
        for file in _files(place, path)
    }
    setup = Setup(config=config, prompt=prompt, watched=watched)
    allowed = set(setup.inputs) - {"id", "split", "weight"}
    if unknown := [p for p in Prompt(prompt or "").placeholders if p not in allowed]:
        problem = (
            f"{{{{ {unknown[0]} }}}} is not an input. Remove it, or list it in `inputs` in {path}. "
            "An item's id, split and weight are never inputs."
        )
        raise InputError.at(root / str(config.judge.prompt), None, problem)
    if config.judge.claims not in (None, *setup.inputs):
        problem = f"`claims` must name one of the inputs, {setup.inputs}. Correct it."
        raise InputError.at(path, None, problem)
    for number, source in enumerate(setup.sources, 1):
        if not source.config.judge.recorded and source.inputs != setup.inputs:
            problem = (
                f"member {number} has a prompt of its own, so it cannot take its inputs from the "
                f"panel's. Set `inputs = {json.dumps(setup.inputs)}` at the top of the file."
            )
            raise InputError.at(path, None, problem)
    return Dimension(root, name, setup)


def _files(entry: Path, config: Path) -> list[Path]:
    if entry.is_dir():
        return [p for p in entry.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    if not entry.is_file():
        raise InputError.at(config, None, f"the watched file {entry} is missing. Restore it.")
    return [entry]


def _digest_watched(path: Path) -> str:
    data = path.read_bytes()
    # Git may check text out with CRLF. Like git, take a file with a NUL byte for binary.
    return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()
