"""The commands that ask questions, answered at a real terminal."""

import re

import pexpect

from shadowclone.cli.main import COMMANDS
from tests.home import COMMAND
from tests.stores import cursor_ide


def converse(arguments, *exchanges):
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], *arguments], encoding="utf-8", timeout=90)
    try:
        for expected, answer in exchanges:
            child.expect_exact(expected)
            child.send(answer)
        child.expect(pexpect.EOF)
    finally:
        child.close()
    assert child.exitstatus == 0, child.before
    return child.before


def test_review_takes_one_key_for_each_candidate(home):
    home.claude(
        "don't mock the database in tests",
        "use early returns rather than nested ifs",
        "keep your answers short",
        "don't write docstrings for private functions",
    )
    home.learn()
    first, second, third, fourth = (rule["text"] for rule in home.rules("candidate"))
    keys = "[q]uit"
    converse(
        ["review"],
        (keys, "a"),
        (keys, "r"),
        (keys, "w"),
        ("[g] everywhere", "o"),
        (keys, "e"),
        ("Rule: ", ", please\n"),
    )
    api = "github.com/acme/api"
    assert home.active() == {(api, first), ("github.com/acme", third), (api, f"{fourth}, please")}
    assert [rule["text"] for rule in home.rules("rejected")] == [second]


def test_review_explains_its_keys_and_takes_answers_back(home):
    home.claude("don't mock the database in tests", "keep your answers short", "don't use lodash")
    home.learn()
    first, second, third = (rule["text"] for rule in home.rules("candidate"))
    keys = "[q]uit"
    converse(
        ["review"],
        (keys, "?"),
        ("take back your previous answer", ""),
        (keys, "b"),
        ("no earlier answer", ""),
        *((keys, key) for key in "ra"),
        *(step for text in (third, second) for step in ((text, ""), (keys, "b"))),
        (first, ""),
        *((keys, key) for key in "ssa"),
    )
    assert home.active() == {("github.com/acme/api", third)}
    assert [rule["text"] for rule in home.rules("candidate")] == [first, second]
    assert home.rules("rejected") == []


def test_review_offers_to_make_like_rules_of_several_owners_global(home):
    for owner in ("acme", "globex"):
        home.claude("always use uv, never pip", cwd=home.repo(f"{owner}/api"))
    home.learn()
    converse(["review"], ("[q]uit", "g"))
    assert home.active() == {("global", "Always use uv, never pip")}


def test_review_places_a_rule_whose_folder_is_unknown(home):
    cursor_ide(home, ["always use uv, never pip"], None)
    home.allow("cursor", "git-metadata")
    home.learn()
    assert "uv" not in home.guidance()
    converse(
        ["review"],
        ("[p]lace", "p"),
        ("owner or folder", "api\n"),
        ("[p]lace", "p"),
        ("owner or folder", f"{home.repo()}\n"),
    )
    home.learn(rebuild=True)
    assert home.active() == {("github.com/acme/api", "Always use uv, never pip")}
    assert "uv" in home.guidance()


def test_review_places_a_session_that_is_held_back(home):
    cursor_ide(home, ["always use uv, never pip"], None)
    home.allow("cursor", "git-metadata")
    home.cli("sources", "exclude", "github.com/globex")
    converse(["review"], ("Held back", ""), ("[p]lace", "p"), ("or folder", f"{home.repo()}\n"))
    home.learn()
    assert home.active() == {("github.com/acme/api", "Always use uv, never pip")}


def test_help_lists_the_everyday_commands_first_and_each_command_once(home):
    listed = re.findall(r"(?m)^  ([a-z]+)  ", home.cli("--help").out)
    assert listed[:5] == ["init", "learn", "review", "rules", "install"]
    assert sorted(listed) == sorted(COMMANDS)
