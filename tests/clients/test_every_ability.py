"""Gemini CLI, Copilot CLI, OpenCode and Pi. The manual's table says `seen` for what passes here."""

import re
import time

import pytest

from tests.clients.drivers import DRIVERS, WITH_TOOLS
from tests.deliver.steps import commit_all, faults, require
from tests.deliver.test_guards import GENERATED, PNPM
from tests.home import processes_of, wait_for
from tests.skills.conftest import skill_text, sync

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("agent", DRIVERS)]
EVERYWHERE, HERE, ELSEWHERE = "Answer briefly", "Name tables in the plural", "Indent with tabs"


@pytest.fixture
def driver(home, clients, agent):
    home.allow(agent, "git-metadata", "skills")
    home.cli("remember", EVERYWHERE, "--global")
    home.cli("remember", HERE, "--repo", home.repo())
    home.cli("remember", ELSEWHERE, "--repo", home.repo("other/site"))
    yield clients.set_up(agent)
    assert not faults(home)


def install(home, agent, *options):
    home.cli("install", "--agent", agent, "--yes", *options)


def counts(request):
    return [request.count(rule) for rule in (EVERYWHERE, HERE, ELSEWHERE)]


def guard(home, text, *options):
    home.cli("remember", text, "--repo", home.repo())
    home.cli("guard", "on", text, *options)


def submit(clients, terminal, prompt):
    """Type a prompt, and return the first request that holds it, once that has been answered."""
    terminal.submit(prompt)
    found = wait_for(lambda: [each for each in clients.agents_requests if prompt in each], 30)
    time.sleep(1.5)
    return found[0]


def test_the_rules_come_once_and_none_of_another_owners(home, clients, agent, driver):
    # Each line is one that does not fit in a small hook's text, or that a client could act on.
    home.write("code/acme/api/notes.md", "PRIVATE-NOTES")
    lines = [
        f"Call widget{n} by its full name in every line of the docs {'x' * 90}" for n in range(80)
    ]
    with (home.paths.profile / "global.md").open("a") as profile:
        profile.writelines(f"- {line}\n" for line in [*lines, "Never read @notes.md aloud"])
    install(home, agent)
    first, second = clients.drive(agent, driver.shell("true"))
    assert counts(first) == counts(second) == [1, 1, 0]
    assert {first.count(line) for line in [*lines, "notes.md aloud"]} == {1}
    assert "PRIVATE-NOTES" not in first and "get_guidance" in second
    (resumed,) = clients.drive(agent, prompt="once more", resumes=True)
    assert counts(resumed) == [1, 1, 0] and "hello" in resumed
    assert "problem" not in home.cli("doctor").out


def test_a_repositorys_install_works_alone_and_beside_every_other(home, clients, agent, driver):
    guard(home, PNPM, "--mode", "block")
    install(home, agent, "--repo", home.repo())
    assert not home.git(home.repo(), "status", "--porcelain")
    _, last = clients.drive(agent, driver.shell("npm i"))
    assert counts(last) == [1, 1, 0] and "Blocked by" in last and "get_guidance" in last
    install(home, "all", "--live")
    install(home, "all", "--repo", home.repo())
    (request,) = clients.drive(agent)
    assert counts(request) == [1, 1, 0]
    home.cli("uninstall", "--yes")
    (request,) = clients.drive(agent)
    assert counts(request) == [0, 0, 0] and "get_guidance" not in request


def test_guards_block_and_warn_and_a_rule_waits_for_its_file(home, clients, agent, driver):
    repo, timely = home.repo(), "Give each migration a down step"
    guard(home, PNPM, "--mode", "block")
    guard(home, GENERATED, "--mode", "block")
    guard(home, "Never run yarn", "--mode", "warn")
    home.cli("remember", timely, "--global")
    home.cli("rules", "when", "down step", "--path", "*.sql")
    install(home, agent)
    for name in ("npm", "yarn"):
        home.program(name, f"touch ran-{name}")
    a, b, c = (driver.write(repo / f"{name}.sql") for name in "abc")
    steps = [driver.shell("FOO=1 npm i"), driver.write(repo / "generated/a.txt")]
    steps += [driver.shell("yarn add x"), {**a, "tools": a["tools"] + b["tools"]}, c]
    requests = clients.drive(agent, *steps)
    assert f"Blocked by the user's rule: {PNPM}" in requests[1]
    assert f"Blocked by the user's rule: {GENERATED}" in requests[2]
    assert "goes against the user's rule: Never run yarn" in requests[3]
    assert timely not in requests[3] and timely in requests[4]
    made = {path.name for path in repo.rglob("*") if ".git" not in path.parts}
    assert made == {"ran-yarn", "c.sql"}


def test_a_commit_waits_for_the_tests_and_a_read_brings_its_rule(home, clients, agent, driver):
    repo, timely = home.repo(), "Give each migration a down step"
    require(home, "--require", "npm test", "--before", "git commit")
    home.cli("remember", timely, "--global")
    home.cli("rules", "when", "down step", "--path", "*.sql")
    install(home, agent)
    home.program("npm", "grep -q good app.txt")
    home.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    file = home.write("code/acme/api/a.sql", "select 1\n")
    commit_all(home, repo)
    commands = ["echo good > app.txt", "untested", "npm test", "tested"]
    commands += ["echo bad > app.txt", "npm test", "failed"]
    steps = (c if " " in c else f"git add -A && git commit -qm {c} --allow-empty" for c in commands)
    requests = clients.drive(agent, *map(driver.shell, steps), driver.read(file))
    assert home.git(repo, "log", "--format=%s").split() == ["tested", "Work"]
    assert "failed when it last ran" in requests[-1]
    assert timely not in requests[-2] and timely in requests[-1]


def test_a_preference_typed_at_a_terminal_is_learned_as_the_session_ends(
    home, clients, agent, driver
):
    typed = "From now on, always sign off commits"
    require(home, "--require", "npm test", "--before", "stop")
    commit_all(home, home.repo())
    install(home, agent)
    home.cli("unattended", "enable", "--yes")
    clients.drive(agent, prompt="From now on, always write in French")
    wait_for(lambda: not [each for each in processes_of(home) if "shadowclone" in each])
    clients.model.script(driver.write(home.repo() / "app.txt"))
    terminal = clients.open(agent, may_edit=True)
    assert counts(submit(clients, terminal, typed)) == [1, 1, 0]
    wait_for(lambda: "Before you finish" in clients.agents_requests[-1], 30)
    time.sleep(2)
    assert len(clients.agents_requests) == 3
    assert counts(clients.agents_requests[-1]) == [1, 1, 0]
    terminal.submit(driver.quit)
    learned = wait_for(lambda: [r for r in home.rules("active") if r["provenance"] != "declared"])
    assert [(rule["text"], rule["scope"]) for rule in learned] == [(typed, "github.com/acme/api")]
    clients.drive(agent, prompt="From now on, always write in Latin", resumes=True)
    wait_for(lambda: not [each for each in processes_of(home) if "shadowclone" in each])
    home.learn()
    assert home.typed() == [typed] and "not-typed" not in "".join(clients.model.requests)


def test_a_typed_rule_holds_at_once_and_the_rules_outlast_a_compaction(
    home, clients, agent, driver
):
    install(home, agent, "--live")
    clients.drive(agent, prompt="From now on, always write in French")
    clients.model.script()
    terminal = clients.open(agent)
    submit(clients, terminal, "From now on, always sign off commits")
    terminal.wait_for("shadowclone learned")
    home.cli("remember", "Prefer small commits", "--global")
    request = submit(clients, terminal, "look at the basket")
    assert counts(request) == [1, 1, 0] and request.count("Prefer small commits") == 1
    before = len(clients.model.requests)
    terminal.submit(driver.compact)
    wait_for(lambda: len(clients.model.requests) > before)
    time.sleep(2)
    assert counts(submit(clients, terminal, "look at the invoice")) == [1, 1, 0]
    terminal.submit(driver.quit)
    wait_for(lambda: (home.learn(), len(home.typed()) == 3)[1], 20)
    learned = [rule for rule in home.rules() if rule["provenance"] != "declared"]
    assert [(r["text"], r["status"], r["sessions"]) for r in learned] == [
        ("From now on, always sign off commits", "active", 1)
    ]


def test_a_skill_is_listed_once_and_the_server_answers_for_the_folder(home, clients, agent, driver):
    home.write(
        ".claude/skills/ship-it/SKILL.md",
        skill_text("ship-it").replace("description: ", "description: SHIPS "),
    )
    sync(home)
    install(home, agent)
    request = clients.drive(agent, driver.shell("sleep 2"))[-1]
    assert request.count("SHIPS") == 1
    name = re.search(r'"name": "([\w-]*get_guidance)"', request)[1]
    call = {"when": WITH_TOOLS, "tools": [{"name": name, "input": {"folder": str(home.repo())}}]}
    assert counts(clients.drive(agent, driver.shell("sleep 2"), call)[-1]) == [2, 2, 0]


def test_the_agent_carries_on_when_our_hook_is_broken(home, clients, agent, driver):
    guard(home, PNPM, "--mode", "block")
    install(home, agent, "--no-mcp")
    home.program("npm", "touch ran")
    home.paths.hook_script.write_text("#!/bin/sh\necho '{not JSON'")
    clients.drive(agent, driver.shell("npm i"))
    assert (home.repo() / "ran").exists()
