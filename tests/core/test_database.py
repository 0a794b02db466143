import sqlite3
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from shadowclone.cli.main import build_app
from shadowclone.models.base import Base
from shadowclone.models.connection import HEAD


def test_the_migrations_build_what_the_models_describe(home):
    build_app()  # Imports every table.
    with home.workspace() as workspace, workspace.database.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == HEAD
        assert compare_metadata(context, Base.metadata) == []


def test_a_database_from_a_later_version_is_refused(home):
    home.allow()
    with closing(sqlite3.connect(home.paths.database)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer shadowclone" in home.cli("rules", fails=True).err


def test_a_damaged_database_is_named_and_kept(home):
    path = home.write("state/shadowclone.db", "not a database" * 100)
    assert str(path) in home.cli("rules", fails=True).err
    assert path.read_text() == "not a database" * 100
