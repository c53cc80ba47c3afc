"""Run the migrations. Alembic is slow to load, and a database that is up to date needs none."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def to_latest(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    location = str(Path(__file__).parent).replace("%", "%%")
    config.set_main_option("script_location", location)
    command.upgrade(config, "head")
