"""The database: a copy of the trails, a memory of every look, and the verdict cache.

Importing this takes most of a second, so commands that only read do without it.
"""

import json
import socket
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

from sqlalchemy import URL, ColumnElement, Connection, Engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlmodel import Session, col, create_engine, delete, insert, select

from kappaloop.errors import InputError, Unfinished
from kappaloop.loop.looks import Look, Mark
from kappaloop.loop.model import canonical, fingerprint
from kappaloop.loop.rows import CALIBRATION, QUOTED, Row
from kappaloop.record import migrations
from kappaloop.record.entry import Entry
from kappaloop.record.events import Looked
from kappaloop.record.objects import parse_rows
from kappaloop.record.tables import BatchRow, EntryRow, LookRow, VerdictRow
from kappaloop.record.trail import Trail
from kappaloop.workspace.verdicts import Verdict

REVISION = "0002"
_SHOWN = "shown:"
_POOL = "pool:"
"""These start the keys under which the table of looks keeps calibration sides and pools."""
_ADVISORY_LOCK = 0x6B617070
_CHUNK = 500
_IN_BODY = [own.name for own in fields(Verdict) if own.compare or own.name == "seconds"]


class Database:
    def __init__(self, folder: Path, url: str | None) -> None:
        self._file = None if url else folder / "kappaloop.db"
        self._engine = _engine(
            _parse(url) if url else URL.create("sqlite", database=str(self._file))
        )
        # A shared database tells checkouts apart, since each may be on a branch of its own.
        self._workspace = fingerprint([socket.gethostname(), folder.resolve()]) if url else ""
        with self.session() as session:
            _migrate(session.connection())

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction. Writers take turns, on either engine."""
        try:
            with Session(self._engine) as session, session.begin():
                yield session
        except SQLAlchemyError as error:
            raise Unfinished(self._explain(error)) from None

    def close(self) -> None:
        self._engine.dispose()

    def follow(self, trail: Trail) -> None:
        """Make the copy of a trail equal to the file, and remember its looks for good."""
        own = (col(EntryRow.workspace) == self._workspace, col(EntryRow.dimension) == trail.name)
        with self.session() as session:
            hashes = session.exec(select(EntryRow.hash).where(*own).order_by(col(EntryRow.seq)))
            alike = (a == b.hash for a, b in zip(hashes.all(), trail.entries, strict=False))
            kept = sum(takewhile(bool, alike))
            session.exec(delete(EntryRow).where(*own, col(EntryRow.seq) > kept))
            for entry in trail.entries[kept:]:
                session.add(self._copy(trail.name, entry))
                if entry.mark:
                    _remember(session, entry.hash, trail, entry, entry.mark)
                if entry.event(Looked).opened and (drawn := entry.standing.look):
                    judge = Mark(rows=drawn.pool, judges=(entry.standing.scope,))
                    _remember(session, _POOL + entry.hash, trail, entry, judge)
            for entry in _showing(trail.entries, kept):
                assert entry.evidence
                _remember(
                    session, _SHOWN + entry.hash, trail, entry, Mark(rows=entry.evidence.rows)
                )

    def forget(self, *, except_for: Sequence[str]) -> None:
        """Drop the copies of trails that this checkout no longer has. Their looks stay."""
        own = col(EntryRow.workspace) == self._workspace
        with self.session() as session:
            session.exec(delete(EntryRow).where(own, col(EntryRow.dimension).not_in(except_for)))

    def looks(self, excluding: set[str]) -> list[Look]:
        return self._remembered(
            lambda key: not key.startswith((_SHOWN, _POOL)) and key not in excluding
        )

    def shown(self, excluding: set[str]) -> list[list[Row]]:
        """The calibration side at each measurement, but for those of these entries."""
        found = self._remembered(
            lambda key: key.startswith(_SHOWN) and key.removeprefix(_SHOWN) not in excluding
        )
        return [[row for row in own.rows if row.side in (CALIBRATION, QUOTED)] for own in found]

    def pools(self, scope: str) -> list[list[Row]]:
        """Each pool on which this judge has opened a look, with its answers."""
        found = self._remembered(lambda key: key.startswith(_POOL))
        return [own.rows for own in found if own.mark.judges == (scope,)]

    def _remembered(self, wanted: Callable[[str], bool]) -> list[Look]:
        with self.session() as session:
            others = list(filter(wanted, session.exec(select(LookRow.entry))))
            return [
                Look(
                    Mark.model_validate_json(row.mark),
                    row.entry,
                    row.dimension,
                    datetime.fromisoformat(row.at),
                    parse_rows(json.loads(row.rows)),
                    in_trail=False,
                )
                for row in (session.get_one(LookRow, entry) for entry in sorted(others))
            ]

    def cache(self, scope: str) -> "VerdictCache":
        return VerdictCache(self, scope)

    def erase_text(self, verdicts: Sequence[str], texts: Sequence[str]) -> int:
        """Take the words out of every judge's verdicts under some keys, and drop other entries."""
        erased = 0
        with self.session() as session:
            wanted = col(VerdictRow.item).in_([*verdicts, *texts])
            for row in session.exec(select(VerdictRow).where(wanted)).all():
                body = json.loads(row.body)
                erased += bool(body.get("explanation") or body.get("raw") or row.reply)
                if row.item in texts:
                    session.delete(row)
                else:
                    row.body, row.reply = canonical(body | {"explanation": "", "raw": ""}), None
        if self._engine.dialect.name == "sqlite":
            # SQLite keeps deleted bytes in its file until it is rebuilt, outside any transaction.
            with closing(self._engine.raw_connection()) as connection:
                try:
                    connection.cursor().execute("VACUUM")
                except sqlite3.Error as error:
                    raise Unfinished(f"the cache was not rebuilt: {error}. Try again.") from None
        return erased

    def _copy(self, dimension: str, entry: Entry) -> EntryRow:
        return EntryRow(
            workspace=self._workspace,
            dimension=dimension,
            seq=entry.seq,
            hash=entry.hash,
            at=entry.at.isoformat(),
            actor=entry.actor,
            step=entry.step,
            result=entry.result,
            state=entry.standing.state.value,
            version=entry.standing.version,
            kappa=entry.measurement.kappa if entry.measurement else None,
            body=canonical(entry.model_dump(mode="json")),
        )

    def _explain(self, error: SQLAlchemyError) -> str:
        # The driver's own words, without the statement, whose parameters hold users' text.
        cause = str(getattr(error, "orig", None) or type(error).__name__).splitlines()[0]
        if self._file:
            return (
                f"{self._file}: {cause}. Free some space or, if the file is damaged, move it away: "
                "it is rebuilt from the trails, without its cached verdicts."
            )
        password = self._engine.url.password
        cause = cause.replace(password, "***") if password else cause
        return f"the database at KAPPALOOP_DATABASE_URL failed: {cause}. Check the URL and server."


class VerdictCache:
    """One judge's verdicts, by item content. The first answer to an item is the one that stays."""

    def __init__(self, database: Database, scope: str) -> None:
        self._database, self._scope = database, scope

    def get(self, keys: Sequence[str]) -> dict[str, Verdict]:
        """Without their raw replies."""
        query = select(VerdictRow.item, VerdictRow.body)
        with self._database.session() as session:
            return {
                key: Verdict(**json.loads(body))
                for among in self._among(keys)
                for key, body in session.exec(query.where(among))
            }

    def put(self, verdicts: Mapping[str, Verdict]) -> None:
        with self._database.session() as session:
            known = {
                key
                for among in self._among(list(verdicts))
                for key in session.exec(select(VerdictRow.item).where(among))
            }
            rows = [
                {"scope": self._scope, "item": key, "body": _body(own), "reply": own.reply}
                for key, own in verdicts.items()
                if key not in known
            ]
            if rows:
                session.exec(insert(VerdictRow), params=rows)

    def remove(self, keys: Sequence[str]) -> None:
        with self._database.session() as session:
            for among in self._among(keys):
                session.exec(delete(VerdictRow).where(among))

    def clear(self) -> None:
        with self._database.session() as session:
            session.exec(delete(VerdictRow).where(col(VerdictRow.scope) == self._scope))

    def batches(self) -> list[str]:
        """The judge's batches that are not finished with, each as JSON."""
        query = select(BatchRow.body).where(BatchRow.scope == self._scope).order_by(BatchRow.name)
        with self._database.session() as session:
            return list(session.exec(query))

    def set_batch(self, name: str, body: str | None) -> None:
        """None forgets the batch."""
        own = (col(BatchRow.scope) == self._scope, col(BatchRow.name) == name)
        with self._database.session() as session:
            session.exec(delete(BatchRow).where(*own))
            if body is not None:
                session.add(BatchRow(scope=self._scope, name=name, body=body))

    def _among(self, keys: Sequence[str]) -> Iterator[ColumnElement[bool]]:
        for start in range(0, len(keys), _CHUNK):
            own = col(VerdictRow.item).in_(keys[start : start + _CHUNK])
            yield (col(VerdictRow.scope) == self._scope) & own


def _body(verdict: Verdict) -> str:
    return canonical({name: getattr(verdict, name) for name in _IN_BODY})


def _remember(session: Session, key: str, trail: Trail, entry: Entry, mark: Mark) -> None:
    if not session.get(LookRow, key):
        rows, at = trail.objects.text(mark.rows), entry.at.isoformat()
        session.add(
            LookRow(entry=key, dimension=trail.name, at=at, mark=mark.model_dump_json(), rows=rows)
        )


def _showing(entries: Sequence[Entry], start: int) -> Iterator[Entry]:
    """From `start` on, each entry that is the first to measure gold under its split."""
    splits = set()
    for place, entry in enumerate(entries):
        if entry.evidence and entry.evidence == entry.standing.measured:
            if place >= start and entry.standing.sides not in splits:
                yield entry
            splits.add(entry.standing.sides)


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql", "sqlite"):
        raise InputError(
            "KAPPALOOP_DATABASE_URL is not a database URL. Write postgresql://USER@HOST/NAME."
        )
    if parsed.get_backend_name() == "sqlite":
        return parsed
    if "@" in f"{parsed.host}{parsed.database}":  # The driver's error would quote the password.
        raise InputError("KAPPALOOP_DATABASE_URL has more than one @. In a password, write %40.")
    return parsed.set(drivername="postgresql+psycopg")


def _engine(url: URL) -> Engine:
    sqlite = url.get_backend_name() == "sqlite"
    try:
        waits = {"timeout": 60} if sqlite else {"connect_timeout": 10}
        # A server may drop a connection that sat idle while a judge ran.
        engine = create_engine(
            url, connect_args=waits, hide_parameters=True, pool_pre_ping=not sqlite
        )
    except ImportError:
        raise Unfinished(
            'PostgreSQL needs its driver. In kappaloop\'s folder, run: pip install ".[postgres]"'
        ) from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if sqlite:
            connection.isolation_level = None  # The driver's own BEGIN takes its lock too late.

    @event.listens_for(engine, "begin")
    def take_turn(connection: Connection) -> None:
        turn = "BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"
        connection.exec_driver_sql(turn)

    return engine


def _migrate(connection: Connection) -> None:
    if inspect(connection).has_table("kappaloop_version"):
        found = connection.scalar(text("SELECT version_num FROM kappaloop_version")) or ""
        if found > REVISION:
            raise InputError("the database was made by a later kappaloop. Upgrade this one.")
        if found == REVISION:
            return
    migrations.upgrade.to_latest(connection)
