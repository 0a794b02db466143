"""Only sessions that are known to have had a rule count as after its delivery."""

import sqlite3
import time
from contextlib import closing
from itertools import count

import pytest

from shadowclone.core import notes
from shadowclone.core.clock import format_instant
from shadowclone.deliver.hooks.main import run_hook
from tests import stores
from tests.home import DAY, START

PNPM = "always use pnpm, not npm"


class Days:
    """Plays one session a day, on a clock that commands and hooks share."""

    def __init__(self, home, monkeypatch):
        self.home, self.patch, self.today, self.ids = home, monkeypatch, 0, count()
        monkeypatch.setattr(time, "time_ns", lambda: int(START + self.today * DAY) * 1_000_000)

    def hook(self, session, cwd=None, event="session-start", **more):
        payload = {"session_id": session, "cwd": str(cwd or self.home.repo()), **more}
        self.patch.setattr("shadowclone.deliver.hooks.main._read_payload", lambda _: payload)
        return run_hook([event, "--agent", "claude-code"])

    def work(self, sessions, *turns, hooked=False, cwd=None, agent="claude"):
        for _ in range(sessions):
            self.today += 0.5
            name = f"session-{next(self.ids)}"
            if hooked:
                self.hook(name, cwd)
            write = self.cursor if agent == "cursor" else getattr(self.home, agent)
            write("add a page", *turns, session=name, day=self.today, cwd=cwd or self.home.repo())
            self.today += 0.5
        return name

    def cursor(self, *turns, session, day, cwd):
        at = format_instant(int(START + day * DAY))
        headers = [{"bubbleId": str(number)} for number in range(len(turns))]
        place = {"uri": {"fsPath": str(cwd)}}
        chat = {"fullConversationHeadersOnly": headers, "workspaceIdentifier": place}
        rows = [(f"composerData:{session}", chat)]
        for number, text in enumerate(turns):
            rows.append(
                (f"bubbleId:{session}:{number}", {"type": 1, "text": text, "createdAt": at})
            )
        self.chats = [*getattr(self, "chats", []), *rows]
        (self.home / stores.VSCDB).unlink(missing_ok=True)
        stores.vscdb(self.home, *self.chats)

    def repeat_for_a_month(self, **options):
        for _ in range(15):
            self.work(1, **options)
            self.work(1, PNPM, **options)
        self.home.learn()
        return self.home.rules("active")[0]["id"]

    def rule(self):
        self.home.learn()
        rules = self.home.cli("report", "--json").json["rules"]
        return next(rule for rule in rules if "pnpm" in rule["text"])

    def had_it(self):
        return self.rule()["repeats"]["after"]["of"]


@pytest.fixture
def days(home, monkeypatch):
    return Days(home, monkeypatch)


def install(home, agent="claude-code", *options):
    home.cli("install", "--agent", agent, *options, "--yes")


def test_sessions_that_had_the_rule_show_its_effect(home, days):
    days.repeat_for_a_month()
    install(home)
    days.work(24, hooked=True)
    rule = days.rule()
    sides = [(side["count"], side["of"]) for side in map(rule["repeats"].get, ("before", "after"))]
    assert (rule["verdict"], sides) == ("fewer", [(12, 24), (0, 24)])
    assert "Repeated less" in home.cli("report").out


def test_one_delivery_and_an_uninstall_are_no_effect(home, days):
    days.repeat_for_a_month()
    install(home)
    (line, _) = home.hook_lines(".claude/settings.json", "session-start")
    assert home.hook(line, {"session_id": "real", "cwd": str(home.repo())})
    for path, note in notes.read(home.paths, notes.DELIVERY):  # That process had the real clock.
        notes.leave(home.paths, notes.DELIVERY, path.stem, **{**note, "at": START + 30 * DAY})
    home.claude("add a page", session="real", day=30.001)
    home.cli("uninstall", "--yes")
    days.work(24)
    days.work(2, agent="codex")
    rule = days.rule()
    assert (rule["verdict"], rule["repeats"]["after"]["of"]) == ("too little data", 1)
    assert rule["repeats"]["left_out"] == 26
    assert "24 sessions of claude-code, 2 sessions of codex" in home.cli("report").out


def test_a_rule_that_was_rejected_or_had_no_room_was_not_had_meanwhile(home, days):
    rule = days.repeat_for_a_month()
    home.cli("remember", "Answer briefly", "--global")
    days.work(2, hooked=True)
    home.cli("rules", "reject", rule)
    days.work(3, hooked=True)
    home.cli("rules", "accept", rule)
    days.work(2, hooked=True)
    with days.patch.context() as patch:
        patch.setattr("shadowclone.profile.compiler.MAX_BYTES", 240)
        given = days.hook("small")
        assert "briefly" in given and "pnpm" not in given
        days.work(3, hooked=True)
    assert days.had_it() == 4


def test_a_session_that_got_the_rule_midway_or_only_for_a_subagent_is_on_neither_side(home, days):
    days.repeat_for_a_month()
    resumed = days.work(1)
    assert days.hook(resumed, source="resume")
    home.claude(PNPM, session=resumed, day=days.today + 0.1)
    days.today += 0.5
    assert days.hook("delegating", event="subagent-start", agent_id="a")
    home.claude("add a page", session="delegating", day=days.today)
    repeats = days.rule()["repeats"]
    assert (repeats["before"]["of"], repeats["after"]["of"]) == (24, 0)


def test_deliveries_that_name_no_session_keep_their_date_and_count_for_none(home, days):
    rule = days.repeat_for_a_month()
    with closing(sqlite3.connect(home.paths.database)) as database, database:
        later_tables = "rule_sets session_deliveries copy_periods catches captures"
        for table in f"{later_tables} sync_bases aliases refusals imports".split():
            database.execute(f"DROP TABLE {table}")
        later_columns = "trigger written_trigger received shared_rank shared_at forked_from"
        for column in f"{later_columns} offered_guard imported_from imported_elsewhere".split():
            database.execute(f'ALTER TABLE rules DROP COLUMN "{column}"')
        database.execute("UPDATE alembic_version SET version_num = '0008'")
        at = START + 30 * DAY
        database.execute("INSERT INTO deliveries VALUES (?, 'claude-code', ?, ?)", (rule, 1, at))
    days.work(12)
    notes.leave(home.paths, notes.DELIVERY, agent="claude-code", rules=[rule])
    days.work(12)
    found = days.rule()
    assert (found["delivered_at"], found["verdict"]) == (format_instant(at), "too little data")
    assert found["repeats"]["after"] == {"count": 0, "of": 0, "interval": None}


def test_a_copy_counts_in_its_repository_while_it_was_there(home, days):
    home.allow("cursor", "git-metadata")
    api, web = home.repo(), home.repo("acme/web")
    for folder in (api, web):
        days.work(2, PNPM, agent="cursor", cwd=folder)
    days.work(1, agent="cursor", cwd=api)
    home.learn()
    install(home, "cursor", "--repo", api)
    days.work(2, agent="cursor", cwd=api)
    days.work(3, agent="cursor", cwd=web)
    home.cli("remember", "Answer briefly", "--global")
    days.work(1, agent="cursor", cwd=api)
    assert days.had_it() == 3
    days.work(2, agent="cursor", cwd=api)
    (api / ".cursor/rules/shadowclone.mdc").unlink()
    days.work(2, agent="cursor", cwd=api)
    assert days.had_it() == 3, "Nobody knows when it was deleted."
    days.work(2, agent="cursor", cwd=api)
    home.cli("uninstall", "--yes")
    days.work(4, agent="cursor", cwd=api)
    assert days.had_it() == 5


def test_forgetting_deletes_what_a_session_was_given(home, days):
    said = days.work(1, PNPM)
    home.learn()
    rule = home.rules("active")[0]["id"]
    session = days.work(1, hooked=True)
    days.work(1, hooked=True)
    assert days.had_it() == 2
    home.cli("forget", "--session", session, "--yes")
    home.cli("forget", "--session", said, "--yes")
    with closing(sqlite3.connect(home.paths.database)) as database:
        given = database.execute("SELECT session FROM session_deliveries").fetchall()
        assert len(given) == 1 and (session,) not in given
        assert (rule,) not in database.execute("SELECT rule_id FROM rule_sets")
