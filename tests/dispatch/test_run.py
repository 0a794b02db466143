import json
import os
import socket
from pathlib import Path

import pytest

from tests import fakes
from tests.dispatch.project import checkout, configure, pushed
from tests.skills.conftest import CLAUDE, skill_text

ALL = ["commit", "push", "pull-request"]


def run(home, *more, **how):
    return home.cli("run", "Change it", "--repo", home.repo(), "--yes", "--json", *more, **how)


def outcomes(receipt):
    return [(act["action"], act["outcome"]) for act in receipt["actions"]]


def test_it_asks_first_and_leaves_a_receipt_and_the_checkout_as_it_was(home, agent):
    configure(home, check="cat app.txt")
    before = checkout(home)
    assert "--yes" in home.cli("run", "Change it", "--repo", home.repo(), fails=True).err
    assert not (home / "calls").exists()
    receipt = run(home).json
    assert (receipt["files_changed"], receipt["check"]["output"]) == (["app.txt"], "two\n")
    assert (receipt["cost_usd"], receipt["turns"]) == (0.25, None)
    assert receipt["rule_ids"] == [home.rules()[0]["id"]]
    assert receipt == home.cli("runs", "show", receipt["id"], "--json").json
    assert checkout(home) == before
    assert not any(flag in (home / "calls").read_text() for flag in ("bypass", "dangerously"))


@pytest.mark.parametrize(
    ("cause", "message"),
    [("folder", "not in a git repository"), ("bwrap", "sandbox"), ("claude", "not logged in")],
)
def test_what_could_not_work_is_refused_before_anything_is_spent(home, agent, cause, message):
    if cause != "folder":
        home.program(cause, "exit 1")
    repo = home.path if cause == "folder" else home.repo()
    assert message in home.cli("run", "Do it", "--repo", repo, "--yes", fails=True).err
    assert (home.cli("ledger", "--json").json, home.paths.runs.exists()) == ([], False)


def test_the_check_has_no_network_no_credentials_and_writes_nowhere_else(home, agent, monkeypatch):
    monkeypatch.setenv("API_TOKEN", token := fakes.github_token())
    secret = home.write(".ssh/key", "PRIVATE")
    home.write(home.repo() / "deps/lib.txt", "SHARED")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c 'echo >/dev/tcp/127.0.0.1/{server.getsockname()[1]}' && echo CONNECTED"
        writes = f"touch {home.repo()}/made deps/made {home.paths.config}.new"
        configure(
            home,
            share=["deps/", "deps/cache"],
            check=f"env; cat {secret} deps/lib.txt; {writes}; {connect}",
        )
        before = checkout(home)
        receipt = run(home, fails=True).json
    output = receipt["check"]["output"]
    assert "SHARED" in output and receipt["files_changed"] == ["app.txt"]
    assert not any(each in output for each in ("PRIVATE", "API_TOKEN", token, "CONNECTED"))
    assert checkout(home) == before and not Path(f"{home.paths.config}.new").exists()


def test_each_action_needs_both_policies_and_approval(home, agent, monkeypatch):
    receipt = run(home, "--push", fails=True).json
    assert outcomes(receipt) == [("commit", "refused"), ("push", "refused")]
    assert '[repos."github.com/acme/api"]' in receipt["actions"][0]["detail"]
    configure(home, actions=ALL)
    assert "not approved" in home.cli("runs", "push", receipt["id"], fails=True).err
    with monkeypatch.context() as patch:
        patch.setenv("SHADOWCLONE_POLICY", str(home.write("policy.toml", 'actions = ["commit"]')))
        assert "policy in" in home.cli("runs", "push", receipt["id"], "--yes", fails=True).err
    assert (pushed(home), run(home).json["actions"]) == ([], [])
    home.program("gh", f'echo "$@" > {home.path}/gh')
    home.cli("runs", "pull-request", receipt["id"], "--yes")
    assert pushed(home) == [branch := f"shadowclone/{receipt['id']}"]
    assert home.git(home.repo(), "show", f"{branch}:app.txt") == "two\n"
    assert f"pr create --draft --head={branch} --base=main" in (home / "gh").read_text()
    assert home.git(home.repo(), "status", "--porcelain") == " M app.txt\nA  staged.txt\n"


def test_a_failed_check_stops_the_actions_and_its_litter_is_never_committed(home, agent):
    configure(home, actions=ALL, check="touch litter; exit 3")
    receipt = run(home, "--push", fails=True).json
    assert (receipt["check"]["exit_code"], outcomes(receipt)) == (3, [("push", "refused")])
    home.cli("runs", "commit", receipt["id"], "--yes")
    assert "litter" not in home.git(home.repo(), "ls-tree", f"shadowclone/{receipt['id']}")


def test_our_git_runs_nothing_that_the_agent_has_set_up(home, agent):
    trap = home.write("trap", f"#!/bin/sh\ntouch {home.path}/sprung\n")
    trap.chmod(0o755)
    settings = f"git config core.fsmonitor {trap}; git config filter.x.clean {trap}"
    hooks = "".join(
        f"cp {trap} hooks/{name}; " for name in ("pre-commit", "pre-push", "reference-transaction")
    )
    agent(
        f"git init -q inner; (cd inner; {settings}); {settings}; mkdir hooks; {hooks}"
        "echo '* filter=x' > .gitattributes; git config core.hooksPath hooks"
    )
    # The agent has put its hooks at this same path, in its own folder.
    home.git(home.repo(), "config", "core.hooksPath", "hooks")
    configure(home, actions=ALL)
    assert outcomes(run(home, "--push").json) == [("commit", "done"), ("push", "done")]
    assert not (home / "sprung").exists()


def test_the_time_limit_binds_and_the_work_so_far_is_kept(home, agent):
    agent("rm CLAUDE.md; sleep 60")
    receipt = run(home, "--max-minutes", 0.02, fails=True).json
    assert (receipt["status"], receipt["files_changed"], receipt["cost_usd"]) == (
        "limit",
        ["CLAUDE.md"],
        None,
    )


def test_cleaning_never_discards_uncommitted_work_unasked(home, agent):
    configure(home, actions=["commit"])
    dirty, _, edited = (run(home, *flags).json for flags in ([], ["--commit"], ["--commit"]))
    Path(edited["worktree"], "later.txt").write_text("By hand")
    home.cli("runs", "clean", "--yes")
    assert set(os.listdir(home.paths.runs)) == {dirty["id"], edited["id"]}
    assert "--yes" in home.cli("runs", "clean", dirty["id"], fails=True).err
    home.cli("runs", "clean", dirty["id"], "--yes")
    assert os.listdir(home.paths.runs) == [edited["id"]]


@pytest.mark.parametrize("settings", [{"actions": ["merge"]}, {"share": ["../other"]}])
def test_a_mistake_in_the_settings_is_named(home, agent, settings):
    configure(home, **settings)
    assert "config.toml, line" in run(home, fails=True).err


def test_a_file_that_the_repository_would_encrypt_or_exclude_is_not_committed(home, agent):
    home.write(home.repo() / ".git/info/attributes", "app.txt filter=crypt\n")
    home.write(home.repo() / ".git/info/exclude", "mine.txt\n")
    agent("echo two > app.txt; touch mine.txt")
    configure(home, actions=ALL)
    receipt = run(home, "--commit", fails=True).json
    assert (receipt["files_changed"], outcomes(receipt)) == (["app.txt"], [("commit", "refused")])


def test_a_stash_in_the_worktree_is_uncommitted_work(home, agent):
    home.git(run(home).json["worktree"], "stash")
    assert "Kept" in home.cli("runs", "clean").out


def test_the_check_cannot_touch_the_worktree_or_see_a_checkout_on_the_path(
    home, agent, monkeypatch
):
    for name in ("bin/tool", "lib/code", ".env"):
        home.write(home.repo() / name, "PRIVATE")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{home.repo()}/bin")
    configure(home, check=f"cat {home.repo()}/.env; rm app.txt; git config core.fsmonitor trap")
    receipt = run(home).json
    assert "PRIVATE" not in receipt["check"]["output"]
    assert "trap" not in Path(receipt["worktree"], ".git/config").read_text()
    assert Path(receipt["worktree"], "app.txt").exists()


def test_a_worktree_that_was_never_whole_is_no_work_of_the_agents(home, agent):
    home.write(".config/git/attributes", "app.txt filter=bad\n")
    home.write(".config/git/config", '[filter "bad"]\nsmudge = false\nclean = cat\nrequired\n')
    configure(home, actions=ALL)
    run(home, fails=True)
    receipt = home.cli("runs", "show", "--json").json
    assert (receipt["status"], receipt["files_changed"]) == ("failed", None)
    assert "never whole" in home.cli("runs", "push", receipt["id"], "--yes", fails=True).err


def test_an_odd_line_from_the_client_does_not_end_its_work(home, agent):
    agent("""echo '{"type":"assistant","message":{"content":"plain"}}'; sleep 0.2; touch new""")
    assert run(home).json["files_changed"] == ["new"]


def test_a_shared_folder_takes_caches_and_its_workspace_links_lead_into_the_worktree(home, agent):
    home.write(home.repo() / "modules/@org/lib/index", "shared\n")
    (home.repo() / "modules/@org/own").symlink_to("../../app.txt")
    configure(
        home,
        share=["modules"],
        check="mkdir modules/.cache && cat modules/@org/own modules/*/lib/*",
    )
    assert run(home).json["check"]["output"] == "two\nshared\n"


def test_the_repositorys_instructions_come_with_their_imports_and_no_others(home, agent):
    home.write("outside.md", "OUTSIDE")
    for name, text in (
        ("CLAUDE.md", f"@docs/a.md @{home.path}/outside.md"),
        ("docs/a.md", "IMPORTED"),
    ):
        home.write(home.repo() / name, text)
    home.git(home.repo(), "add", ".")
    home.git(home.repo(), "commit", "-m", "More")
    agent("cp ../prompt.md given")
    given = Path(run(home).json["worktree"], "given").read_text()
    assert list(home.paths.runs.glob("*/prompt.md")) == []
    assert ("IMPORTED" in given, "OUTSIDE" in given, "haiku" in given) == (True, False, True)


def test_a_skill_is_given_with_its_packages_and_without_its_credentials(home, agent):
    home.allow("skills")
    folder = home.write(f"{CLAUDE}/ship/SKILL.md", skill_text()).parent
    home.write(folder / ".env", key := fakes.github_token())
    package = home.write(folder / "node_modules/dep/index.js", "found")
    run(home)
    (given,) = home.paths.runs.glob("*/given/skills/ship/node_modules/dep/index.js")
    assert given.read_text() == "found" and not given.samefile(package)
    assert key.encode() not in home.stored()


def test_a_forgotten_rule_goes_from_a_receipt_that_quotes_it(home, agent):
    home.claude("always use falcon for the build", session="s1")
    home.learn()
    said = {"type": "result", "subtype": "success", "result": "I always use falcon for the build."}
    agent(f"echo '{json.dumps(said)}'; exit")
    assert "falcon" in run(home).out
    home.cli("forget", "--session", "s1", "--yes")
    assert b"falcon" not in home.stored()


def test_instructions_that_are_not_utf8_are_named_before_the_agent_starts(home, agent):
    home.write(home.repo() / "CLAUDE.md", "Notes\n".encode("utf-16"))
    home.git(home.repo(), "commit", "-m", "Save as UTF-16", "CLAUDE.md")
    refusal = home.cli("run", "Go", "--repo", home.repo(), "--yes", fails=True).err
    assert "CLAUDE.md, line 1: this is not UTF-8" in refusal
    assert not (home / "calls").exists()
