"""A key in a request that also speaks of git, and a password among a call's arguments."""

import pytest

from shadowclone.core.redact.secrets import redact
from tests.fakes import noise

HEX = noise(40, "0123456789abcdef")
WORD = "Plum" + "870fox"


@pytest.mark.parametrize(
    "text",
    [
        "here is the new app key, add it and commit\n{}",
        "here is the new app key, add it and commit: {}",
        "put this token in .env, then commit\n{}",
        "add this to the vault and merge:\n{}",
        "no, use {} for the dashboards, then commit",
        "no, use {} for tracing and rebase",
        "Always use {} for experiments before you commit",
        "use {} for tracing on the main branch",
        "swap in {} and git push",
        "commit the config with {}",
        "log in with {} and commit it",
        "after you merge, paste {} into the form",
    ],
)
def test_asking_for_a_commit_makes_no_commit_of_a_key(text):
    assert HEX not in redact(text.format(HEX))


@pytest.mark.parametrize(
    "text",
    [
        "the token refresh broke in commit {}",
        "compare the tag and commit {}",
        "look at {} and revert it",
        "{} broke the build, so cherry-pick that",
        "{} is the commit that I mean",
        "use {} as the base of the branch",
        "fetch, then rebase onto {}",
        "run the tests and cherry-pick {}",
        "go back to commit {}",
    ],
)
def test_a_commit_stays_readable(text):
    assert redact(text.format(HEX)) == text.format(HEX)


@pytest.mark.parametrize(
    "text",
    [
        'always call ds.setPassword("{}") in tests',
        'use auth=("admin", "{}") for staging',
        "HTTPBasicAuth('jo', '{}')",
        'new NetworkCredential("jo", "{}")',
        'new mysqli("localhost", "root", "{}", "app")',
        'DriverManager.getConnection(url, "sa", "{}")',
        'server.login("jo@example.com", "{}")',
        'ConvertTo-SecureString "{}" -AsPlainText',
        "connect with sqlplus scott/{}@orcl",
    ],
)
def test_a_password_that_is_an_argument_is_redacted(text):
    assert WORD not in redact(text.format(WORD))


@pytest.mark.parametrize(
    "text",
    [
        'getPassword("service", "jo")',
        'getToken("scope.read")',
        'connect("localhost:5432", "app")',
        'sqlite3.connect("data/app2.db")',
        'setPassword("")',
        'login("jo2@example.com", password)',
        'mysqli("127.0.0.1", "root", $word, "utf8mb4")',
        "sqlplus / as sysdba",
    ],
)
def test_other_arguments_stay(text):
    assert redact(text) == text
