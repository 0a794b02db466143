"""An update opens only the rules that it bears on, and gives what a whole one does."""

import random

from sqlalchemy import event

from shadowclone.models.rules import Rule

SAID = [
    "always use pnpm, not npm",
    "from now on use npm, not pnpm",
    "don't mock the database in tests",
    "please do not mock the database in the tests",
    "did you add a changeset?",
    "add a changeset",
    "from now on never add a changeset",
    "always write docstrings",
    "stop adding docstrings",
    "In all my projects, always use yarn",
]


def crowd(home, number):
    words = [f"{a}{b}{c}o" for a in "bdfgklmn" for b in "aeiu" for c in "bdfgklmnprstvz"]
    home.claude(*(f"don't mock the {word}" for word in words[:number]))
    home.learn()


def opened_by(act):
    opened = set()

    def note(rule, _context):
        opened.add(rule.id)

    event.listen(Rule, "load", note)
    try:
        act()
    finally:
        event.remove(Rule, "load", note)
    return len(opened)


def test_a_rejection_and_a_new_rule_open_few_of_the_others(home):
    crowd(home, 440)
    first = home.rules()[0]["id"]
    assert opened_by(lambda: home.cli("rules", "reject", first)) < 90
    assert opened_by(lambda: home.cli("remember", "Never mock time", "--global")) < 130


def test_learning_bit_by_bit_gives_what_learning_at_once_does(home):
    def state():
        keys = ("text", "status", "scope", "sessions")
        return sorted([rule[k] for k in keys] for rule in home.cli("rules", "--all", "--json").json)

    crowd(home, 100)
    dice = random.Random(5)
    for _ in range(30):
        home.claude(dice.choice(SAID), cwd=home.repo(dice.choice(["acme/api", "acme/web", "b/c"])))
        home.learn()
    stepwise = state()
    home.paths.database.unlink()
    for path in home.paths.profile.rglob("*.md"):
        path.unlink()
    home.learn()
    assert state() == stepwise
    assert {status for _, status, *_ in stepwise} == {"active", "candidate", "retired"}
