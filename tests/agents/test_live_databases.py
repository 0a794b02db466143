"""Databases that their own program, in another process, has open."""

import sqlite3
import sys
from contextlib import closing

import pytest

from shadowclone.transcripts.index import settle
from tests import stores
from tests.agents.seen import allow

OWNER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
for line in sys.stdin:
    connection.execute(line).fetchall()
    print("done", flush=True)
"""

pytestmark = pytest.mark.parametrize(
    "write", [stores.cursor_cli, stores.cursor_ide, stores.antigravity_db, stores.opencode_db]
)


def owner_of(home, path):
    process = home.spawn(path, command=[sys.executable, "-c", OWNER])

    def run(*statements):
        for statement in statements:
            print(statement, file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

    return process, run


@pytest.mark.parametrize("has_crashed", [False, True])
def test_a_change_that_is_only_in_the_log_is_read(home, write, has_crashed):
    path = write(home, ["one"], home.repo())
    process, run = owner_of(home, path)
    run("PRAGMA journal_mode=WAL", "SELECT * FROM sqlite_master")
    allow(home, stores.SOURCE_OF[write])
    home.learn()
    main = path.read_bytes(), path.stat().st_mtime_ns
    write(home, ["one", "two"], home.repo())
    assert (path.read_bytes(), path.stat().st_mtime_ns) == main
    run("BEGIN IMMEDIATE")
    if has_crashed:
        process.kill()
        process.wait()
    before = home.files()
    home.learn()
    assert home.typed() == ["one", "two"]
    assert home.files() == before


def test_a_closed_database_gains_no_log(home, write):
    with closing(sqlite3.connect(write(home, ["one"], home.repo()))) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    before = home.files()
    allow(home, stores.SOURCE_OF[write])
    assert home.learn().totals.prompts == 1
    assert home.files() == before


def test_a_busy_database_is_read_on_the_next_run(home, write):
    allow(home, stores.SOURCE_OF[write])
    write(home, ["one"], home.repo())
    home.learn()
    _, run = owner_of(home, write(home, ["one", "two"], home.repo()))
    run("BEGIN EXCLUSIVE")
    mirror = home.learn()
    assert (mirror.totals.prompts, mirror.unreadable_files) == (1, 1)
    run("ROLLBACK")
    assert home.typed() == ["one"]
    assert (home.learn().unreadable_files, home.typed()) == (0, ["one", "two"])


def test_a_database_that_turns_busy_midway_loses_no_rule(home, write, monkeypatch):
    _, run = owner_of(home, write(home, ["always use uv, never pip"], home.repo()))
    allow(home, stores.SOURCE_OF[write])
    with monkeypatch.context() as patch:
        patch.setattr(settle, "pair_histories", lambda _: run("BEGIN EXCLUSIVE"))
        mirror = home.learn()
    assert (mirror.totals.prompts, mirror.active) == (1, [])
    run("ROLLBACK")
    assert len(home.learn().active) == 1
