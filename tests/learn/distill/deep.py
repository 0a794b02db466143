"""Runs `learn --deep` through the command line, with a scripted model."""

import random

import pytest

from tests.fake_model import NOTHING

DEEP = ("learn", "--deep", "--yes", "--json")
API = "github.com/acme/api"
WHY = "why is this in a new file?"
RULE = "Prefer editing an existing file"
WORDS = "fix move check parser cache button route header query table value again broken it".split()


def chatter(home, sessions, each, words=14, **where):
    """Write sessions of messages that all differ, and return them."""
    chance = random.Random(f"{sessions} {each} {where}")
    said = [
        [f"{' '.join(chance.choices(WORDS, k=words))} {s}x{n}" for n in range(each)]
        for s in range(sessions)
    ]
    for turns in said:
        home.claude(*turns, **where)
    return [text for turns in said for text in turns]


def deep(home, model, reply=None, *options, **how):
    """Return the `distill` part of the result. `reply` is a function, or the one reply."""
    model.reply = reply if callable(reply) else lambda prompt: reply or NOTHING
    home.learn()
    return home.cli(*DEEP, *options, **how).json["distill"]


def deep_put_off(home, model, reply):
    """Run it, and answer "not now" to the result."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shadowclone.admin.amendment_approval._decide", lambda *_: ([], []))
        return deep(home, model, reply)


def texts(home, status="active"):
    return sorted(rule["text"] for rule in home.rules(status))


def state(home):
    """All that the user can see of the rules."""
    files = {path: path.read_text() for path in home.paths.profile.rglob("*.md")}
    return home.cli("rules", "--all", "--json").json, files
