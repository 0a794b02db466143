import sys

import pytest

RULE = "never push directly to main"
MAIN = "from shadowclone.__main__ import main; main()"
WITHOUT_DATABASE = f"import sys; sys.modules['sqlalchemy'] = None\n{MAIN}"


@pytest.fixture
def learned(home):
    home.allow()
    transcript = home.claude(RULE, session="one")
    home.learn()
    home.cli("learn")
    assert home.paths.saved_mirror.exists()
    return transcript


def worked_out(home, *flags):
    home.paths.saved_mirror.unlink(missing_ok=True)
    return home.cli("learn", *flags).out


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_with_nothing_new_the_same_mirror_is_shown_without_the_database(home, learned, flags):
    quick = home.spawn("-c", WITHOUT_DATABASE, "learn", *flags, command=[sys.executable])
    assert quick.communicate() == (worked_out(home, *flags), "")


def edit_profile(home, transcript):
    (file,) = home.paths.profile.rglob("*.md")
    file.write_text(file.read_text() + "- Write dates as ISO 8601\n")


def exclude_by_hand(home, transcript):
    config = home.paths.config
    config.write_text(f'exclude = ["github.com/acme"]\n{config.read_text()}')


CHANGES = {
    "a new session": lambda home, _: home.claude("always use pnpm"),
    "a longer session": lambda home, _: home.claude("always use pnpm", session="one"),
    "an edited profile": edit_profile,
    "a new profile file": lambda home, _: (home.paths.profile / "global.md").write_text("- Hi\n"),
    "an exclusion": exclude_by_hand,
    "a rule": lambda home, _: home.cli("remember", "Write dates as ISO 8601", "--global"),
    "an install": lambda home, _: home.cli("install", "--agent", "codex", "--yes"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_never_hidden_by_the_saved_mirror(home, learned, change):
    before = home.cli("learn").out
    CHANGES[change](home, learned)
    assert home.cli("learn").out != before
    assert home.cli("learn").out == worked_out(home)


def test_a_changed_remote_is_followed(home):
    home.allow()
    home.cli("sources", "exclude", "github.com/secret")
    home.claude(RULE)
    home.learn()
    assert home.cli("learn", "--json").json["active_rules"] == 1
    home.git(home.repo(), "remote", "add", "theirs", "https://github.com/secret/api.git")
    assert home.cli("learn", "--json").json["active_rules"] == 0


def test_a_lost_database_is_built_again(home, learned):
    home.paths.database.unlink()
    home.cli("learn")
    assert home.paths.database.exists()


def test_a_damaged_saved_mirror_is_ignored(home, learned):
    home.paths.saved_mirror.write_bytes(b"[\xff")
    assert "1 active rule" in home.cli("learn").out


def test_forgetting_reaches_the_saved_mirror(home):
    home.allow()
    for session in ("one", "two"):
        home.claude("always use zebrafmt for formatting", session=session)
    home.cli("learn")
    assert b"zebrafmt" in home.paths.saved_mirror.read_bytes()
    home.cli("forget", "--source", "claude-code", "--yes")
    assert b"zebrafmt" not in home.stored()


def test_a_new_learner_is_not_hidden_by_the_saved_mirror(home, learned):
    newer = f"import shadowclone.learn.version as v; v.VERSION += 1\n{MAIN}"
    process = home.spawn("-c", newer, "learn", command=[sys.executable])
    assert "Finding steering" in process.communicate()[1]
