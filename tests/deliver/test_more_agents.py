"""What is particular to installs for Gemini CLI, Copilot CLI, OpenCode and Pi."""

import json
import os
import shlex
import subprocess

import pytest

from shadowclone.deliver.installs.hook_lines import hook_command
from tests.deliver.steps import catches, faults, require

EVERYWHERE, HERE = "Answer briefly", "Name tables in the plural"
PROGRAMS = {"gemini-cli": "gemini", "copilot-cli": "copilot", "opencode": "opencode", "pi": "pi"}
EACH = pytest.mark.parametrize("agent", PROGRAMS)
BLOCK = ".gemini/GEMINI.md"


@pytest.fixture(autouse=True)
def rules(home):
    home.allow("git-metadata", *PROGRAMS)
    home.cli("remember", EVERYWHERE, "--global")
    home.cli("remember", HERE, "--repo", home.repo())


def install(home, agent, *options, **how):
    return home.cli("install", "--agent", agent, "--yes", *options, **how)


def said(home, agent, event, repo=None, **fields):
    """Return what a hook line prints, given a session and a folder as each client names them."""
    payload = {"session_id": "s", "sessionId": "s", "cwd": str(home.repo()), **fields}
    line = hook_command(home.paths, agent, repo)(event)
    done = subprocess.run(
        line, shell=True, input=json.dumps(payload), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def finding(home, agent, fails=None):
    checks = home.cli("doctor", "--json", fails=fails).json["checks"]
    return next(each for each in checks if each["check"].startswith(agent))


def holders(home, text):
    files = ((name, each[0]) for name, each in home.files().items() if isinstance(each[0], bytes))
    return [name for name, content in files if text.encode() in content]


@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("gemini-cli", "GEMINI_CLI_HOME"),
        ("copilot-cli", "COPILOT_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("pi", "PI_CODING_AGENT_DIR"),
    ],
)
def test_a_variable_moves_every_file_and_uninstall_finds_them_without_it(
    home, monkeypatch, agent, variable
):
    before = home.files()
    monkeypatch.setenv(variable, str(home / "moved"))
    install(home, agent)
    assert {name.split("/")[0] for name in home.files().keys() - before.keys()} == {"moved"}
    assert finding(home, agent)["status"] == "ok"
    monkeypatch.delenv(variable)
    detail = finding(home, agent, fails=1)["detail"]
    assert "variable" in detail and str(home / "moved") in detail
    home.cli("uninstall", "--yes")
    assert home.files() == before


def test_only_the_agents_that_are_there_are_found(home):
    (home / ".gemini/antigravity").mkdir(parents=True)
    (home / ".pi/agent").mkdir(parents=True)
    assert "Installed for antigravity, pi." in home.cli("install", "--yes").out
    (home / ".gemini/tmp").mkdir()
    assert "gemini-cli" in home.cli("install", "--yes").out


@pytest.mark.parametrize("first", ["antigravity", "gemini-cli"])
@pytest.mark.parametrize("leaving", ["antigravity", "gemini-cli"])
def test_two_agents_share_one_block_until_both_have_gone(home, first, leaving):
    home.write(BLOCK, "My own notes\n")
    before = home.files()
    for agent in dict.fromkeys([first, "antigravity", "gemini-cli"]):
        install(home, agent)
    assert "never got" not in home.cli("status").out
    home.cli("uninstall", "--agent", leaving, "--yes")
    home.cli("remember", "Prefer small commits", "--global")
    text = (home / BLOCK).read_text()
    assert (text.count(EVERYWHERE), text.count("small commits"), HERE in text) == (1, 1, False)
    assert "problem" not in home.cli("doctor").out
    home.cli("uninstall", "--yes")
    assert home.files() == before


@pytest.mark.parametrize("found", [None, "", '{"mcpServers": { }}', '{"mcpServers": {"a": {}}}'])
@pytest.mark.parametrize("leaving", ["copilot-cli", "pi"])
def test_two_agents_share_a_linked_list_of_servers_until_both_have_gone(home, found, leaving):
    servers = home / "dotfiles/mcp.json"
    for name in (".copilot/mcp-config.json", ".pi/agent/mcp.json"):
        (home / name).parent.mkdir(parents=True)
        (home / name).symlink_to(servers)
    servers.parent.mkdir()
    if found is not None:
        servers.write_text(found)
    before = home.files()
    install(home, "copilot-cli")
    install(home, "pi")
    home.cli("uninstall", "--agent", leaving, "--yes")
    assert "shadowclone" in json.loads(servers.read_text())["mcpServers"]
    assert "problem" not in home.cli("doctor").out
    home.cli("uninstall", "--yes")
    assert home.files() == before


def test_a_file_that_is_linked_to_another_agents_gets_no_rule_and_loses_those_it_had(home):
    install(home, "gemini-cli")
    (home / ".pi/agent").mkdir(parents=True)
    (home / ".pi/agent/AGENTS.md").symlink_to(home / BLOCK)
    install(home, "pi")
    assert not holders(home, EVERYWHERE)
    assert EVERYWHERE in said(home, "gemini-cli", "turn-start") and EVERYWHERE in said(
        home, "pi", "turn-start"
    )


def test_gemini_gets_the_rest_with_its_first_prompt_and_again_after_a_compaction(home):
    def told(repo=None):
        return said(home, "gemini-cli", "turn-start", repo, transcript_path=str(transcript))

    install(home, "gemini-cli")
    install(home, "gemini-cli", "--repo", home.repo())
    transcript = home.write("chat.jsonl", "")
    assert not said(home, "gemini-cli", "session-start", source="startup")
    first = told()
    assert HERE in first and EVERYWHERE not in first
    said(home, "gemini-cli", "session-start", source="resume")
    assert told(home.repo()) == told() == ""
    reply = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
    transcript.write_text(json.dumps(reply, separators=(",", ":")))
    assert HERE in told(home.repo()) and not told()


def test_a_line_for_gemini_has_no_variable_that_it_would_fill_in(home):
    install(home, "gemini-cli")
    text = (home / ".gemini/settings.json").read_text()
    assert " hook turn-start " in text and not any(f"${n}" in text for n in ("out", "p", "HOME"))


def test_copilot_gets_the_guidance_again_in_the_middle_of_a_turn(home):
    install(home, "copilot-cli")
    use = {"toolName": "bash", "toolArgs": {"command": "ls"}}
    assert HERE in said(home, "copilot-cli", "session-start", source="new")
    assert not said(home, "copilot-cli", "post-tool-use", **use)
    said(home, "copilot-cli", "compact")
    assert HERE in said(home, "copilot-cli", "post-tool-use", **use)
    assert not said(home, "copilot-cli", "turn-start", prompt="go on")


def test_claude_codes_hooks_are_silent_when_copilot_runs_them(home, monkeypatch):
    install(home, "claude-code")
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert not said(home, "claude-code", "session-start", timestamp="2026-01-01T00:00:00Z")
    # Claude Code itself may have been started from Copilot's shell.
    assert HERE in said(home, "claude-code", "session-start", source="startup")


PATCH = "*** Begin Patch\n*** Update File: dist/a.js\n*** End Patch"


@pytest.mark.parametrize(
    ("agent", "use"),
    [
        ("gemini-cli", {"tool_name": "replace", "tool_input": {"file_path": "dist/a.js"}}),
        (
            "gemini-cli",
            {
                "tool_name": "run_shell_command",
                "tool_input": {"command": "rm a", "dir_path": "dist"},
            },
        ),
        ("copilot-cli", {"toolName": "apply_patch", "toolArgs": PATCH}),
        ("copilot-cli", {"toolName": "apply_patch", "toolArgs": {"input": PATCH}}),
        ("copilot-cli", {"toolName": "edit", "toolArgs": '{"path": "dist/a.js"}'}),
        ("opencode", {"tool_name": "apply_patch", "tool_input": {"patchText": PATCH}}),
        ("opencode", {"tool_name": "bash", "tool_input": {"command": "rm a", "workdir": "dist"}}),
        ("pi", {"tool_name": "edit", "tool_input": {"path": "@~/code/acme/api/dist/a.js"}}),
    ],
)
def test_a_guarded_path_is_seen_in_each_way_that_a_client_edits(home, agent, use):
    home.cli("guard", "on", HERE, "--path", "dist/**")
    install(home, agent)
    said(home, agent, "stop")  # Later calls go by the watch list.
    assert "deny" in said(home, agent, "pre-tool-use", **use) and catches(home) == [
        ("stopped", False)
    ]


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("Output: ok\nProcess Group PGID: 7", True),
        ("Output: Exit Code: 3\nall good\nProcess Group PGID: 7", True),
        ("Output: no\nExit Code: 1\nBackground PIDs: 8\nProcess Group PGID: 7", False),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", False),
        ("Command moved to background (PID: 7). Output hidden.", False),
        ("Command was cancelled by user before it could complete.", False),
    ],
)
def test_a_step_counts_in_gemini_only_if_it_ended_well(home, output, counts):
    def run(event, command, **more):
        use = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
        return said(home, "gemini-cli", event, **use, **more)

    require(home, "--require", "npm test", "--before", "git commit")
    install(home, "gemini-cli")
    run("pre-tool-use", "npm test")
    response = {"llmContent": f"<untrusted_context>\n{output}\n</untrusted_context>"}
    run("post-tool-use", "npm test", tool_response=response)
    assert ("deny" not in run("pre-tool-use", "git commit")) == counts and not faults(home)


@pytest.mark.parametrize("agent", ["opencode", "pi"])
def test_a_script_that_the_user_has_edited_is_named_and_kept(home, agent):
    install(home, agent)
    (script,) = home.path.rglob("shadowclone.js")
    script.write_bytes(b"\xef\xbb\xbf" + script.read_bytes().replace(b"\n", b"\r\n"))
    assert "Nothing to change" in install(home, agent).out
    script.write_bytes(edited := script.read_bytes() + b"console.log('mine');")
    for command in ("install", "uninstall"):
        assert (
            "shadowclone.js was edited"
            in home.cli(command, "--agent", agent, "--yes", fails=True).err
        )
    assert script.read_bytes() == edited
    subprocess.run(finding(home, agent, fails=True)["fix"], shell=True, env={"PATH": os.defpath})
    assert "hooks are missing" in finding(home, agent)["detail"]
    home.cli("uninstall", "--yes")


@EACH
def test_an_install_that_came_with_dotfiles_can_be_removed(home, agent):
    install(home, agent)
    home.cli("rules", "reject", EVERYWHERE)
    (home.paths.installs / f"{agent}-global.json").unlink()
    assert "came with your settings" in finding(home, agent)["detail"]
    home.cli("uninstall", "--yes")
    assert not holders(home, "shadowclone")


@EACH
def test_the_server_can_be_left_out_and_one_of_the_users_is_kept(home, agent):
    install(home, agent)
    (name,) = holders(home, "mcp.sh")
    install(home, agent, "--no-mcp")
    install(home, agent)
    assert not holders(home, "mcp.sh") and finding(home, agent)["status"] == "ok"
    home.cli("uninstall", "--yes")
    table = "mcp" if agent == "opencode" else "mcpServers"
    home.write(name, json.dumps({table: {"shadowclone": {"command": "uvx"}}}))
    before = home.files()
    install(home, agent)
    assert not holders(home, "mcp.sh")
    home.cli("uninstall", "--yes")
    assert home.files() == before


def test_the_servers_command_works_with_no_path(home):
    install(home, "pi")
    entry = json.loads((home / ".pi/agent/mcp.json").read_text())["mcpServers"]["shadowclone"]
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    bare = {"HOME": str(home.path), "PATH": "/nowhere"}
    server = home.spawn(*entry["args"], command=[entry["command"]], env=bare)
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    print(json.dumps(request), file=server.stdin, flush=True)
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "shadowclone"


def test_a_teams_file_of_servers_is_left_out_of_a_repositorys_install(home):
    file = home.write("code/acme/api/.github/mcp.json", "{}")
    home.git(home.repo(), "add", "-A")
    home.git(home.repo(), "commit", "-qm", "Servers")
    install(home, "copilot-cli", "--repo", home.repo())
    assert file.read_text() == "{}" and not home.git(home.repo(), "status", "--porcelain")


@EACH
def test_an_old_client_gets_a_file_until_it_is_updated(home, agent):
    home.write(".claude/CLAUDE.md", "My own notes\n")
    home.program(PROGRAMS[agent], "echo 0.0.300")
    home.cli("rules", "when", HERE, "--path", "*.sql")
    before = home.files()
    assert "too old for hooks" in install(home, agent).out
    install(home, agent, "--repo", home.repo())
    assert len(holders(home, EVERYWHERE)) == len(holders(home, HERE)) == 1
    assert not holders(home, " hook ") and not (home / ".config/opencode/AGENTS.md").exists()
    old = finding(home, agent, fails=False)
    assert (
        old["status"] == "warning" and "lacks each repository's own rules, guards" in old["detail"]
    )
    home.program(PROGRAMS[agent], "echo 9.0.0")
    assert "can take hooks now" in finding(home, agent)["detail"]
    install(home, agent)
    assert finding(home, agent)["status"] == "ok" and not holders(home, HERE)
    home.program(PROGRAMS[agent], "echo 0.0.300")
    assert "needs a file" in finding(home, agent, fails=True)["detail"]
    home.cli("uninstall", "--yes")
    assert home.files() == before


def test_an_old_clients_file_is_not_repeated_to_the_others_that_read_it(home):
    home.program("gemini", "echo 0.1.0")
    install(home, "copilot-cli", "--repo", home.repo())
    install(home, "gemini-cli", "--repo", home.repo())
    home.cli("remember", "Prefer small commits", "--repo", home.repo())
    assert holders(home, HERE) == holders(home, "small commits") == ["code/acme/api/GEMINI.md"]
    (folder := home.repo() / "src").mkdir()
    assert not said(home, "copilot-cli", "session-start", home.repo(), cwd=str(folder))


def test_a_current_client_from_npm_is_not_started_for_its_version(home):
    home.program("other", "")
    program = home.write("lib/cli/dist/pi.js", f"#!/bin/sh\ntouch {shlex.quote(str(home / 'ran'))}")
    program.chmod(0o755)
    os.symlink(program, home / "bin/pi")
    home.write(
        "lib/cli/package.json", '{"name": "@earendil-works/pi-coding-agent", "version": "2.0.0"}'
    )
    install(home, "pi")
    assert not (home / "ran").exists() and holders(home, "turn-start")


def test_a_file_of_the_users_with_our_name_stays_in_their_list(home):
    file = home.write(".config/opencode/opencode.json", '{"instructions": ["~/a/shadowclone.md"]}')
    before = home.files()
    for version in ("9.0.0", "0.1.0"):
        home.program("opencode", f"echo {version}")
        install(home, "opencode")
        assert "~/a/shadowclone.md" in file.read_text()
    home.cli("uninstall", "--yes")
    assert home.files().items() >= before.items()


def test_our_server_is_followed_when_opencodes_settings_get_another_name(home):
    install(home, "opencode")
    home.write(".config/opencode/opencode.jsonc", "{}")
    install(home, "opencode")
    assert holders(home, "mcp.sh") == [".config/opencode/opencode.jsonc"]
    (home / ".config/opencode/opencode.jsonc").rename(home / ".config/opencode/opencode.json")
    home.cli("uninstall", "--yes")
    assert not holders(home, "mcp.sh")


def test_a_broken_file_of_servers_keeps_no_hook_from_coming_or_going(home):
    file = home.write(".pi/agent/mcp.json", "{")
    assert "mcp.json" in install(home, "pi", fails=True).err and holders(home, "turn-start")
    file.unlink()
    install(home, "pi")
    whole = file.read_text()
    file.write_text(whole + "{")
    assert "mcp.json" in home.cli("uninstall", "--yes", fails=True).err
    assert not holders(home, "turn-start")
    file.write_text(whole)
    home.cli("uninstall", "--yes")
    assert not file.exists()


def test_gemini_cannot_reach_a_guarded_file_by_its_bare_name(home):
    home.write("code/acme/api/dist/deep/a.js", "old")
    home.cli("guard", "on", HERE, "--path", "dist/**")
    install(home, "gemini-cli")
    use = {"tool_name": "replace", "tool_input": {"file_path": "a.js", "old_string": "old"}}
    assert "deny" in said(home, "gemini-cli", "pre-tool-use", **use)
    home.write("code/acme/api/a.js", "old")
    assert not said(home, "gemini-cli", "pre-tool-use", **use)


def test_what_two_installs_have_to_say_of_one_call_reaches_gemini_once(home):
    home.cli("guard", "on", EVERYWHERE, "--command", "yarn", "--mode", "warn")
    home.cli("rules", "when", HERE, "--path", "*.sql")
    home.write("code/acme/api/a.sql", "")
    install(home, "gemini-cli")
    use = {"tool_name": "run_shell_command", "tool_input": {"command": "yarn x; cat a.sql"}}
    calls = [(e, via) for e in ("pre-tool-use", "post-tool-use") for via in (None, home.repo())]
    told = "".join(said(home, "gemini-cli", *call, **use, timestamp="t") for call in calls)
    assert (told.count(EVERYWHERE), told.count(HERE)) == (1, 1)


def test_a_rule_that_came_after_the_copy_was_loaded_outlasts_a_compaction(home):
    def told(event, **fields):
        return said(home, "copilot-cli", event, home.repo(), **fields)

    install(home, "copilot-cli", "--repo", home.repo())
    assert not told("session-start", source="new")
    home.cli("remember", "Prefer small commits", "--global")
    assert "small commits" in told("turn-start")
    told("compact")
    assert "small commits" in (again := told("turn-start")) and HERE not in again


def test_a_resumed_gemini_hears_only_what_is_new_and_not_in_its_file(home):
    install(home, "gemini-cli")
    said(home, "gemini-cli", "session-start", source="startup")
    assert HERE in said(home, "gemini-cli", "turn-start")
    home.cli("remember", "Prefer small commits", "--global")
    home.cli("remember", "Sort the imports", "--repo", home.repo())
    said(home, "gemini-cli", "session-start", source="resume")
    told = said(home, "gemini-cli", "turn-start")
    assert [rule in told for rule in (HERE, "small commits", "Sort the")] == [False, False, True]


def test_an_old_clients_file_survives_a_version_that_cannot_be_read(home):
    home.program("pi", "echo 0.1.0")
    home.write(".pi/agent/CLAUDE.md", "My own notes\n")
    install(home, "pi")
    home.program("pi", "exit 1")
    assert "Nothing to change" in install(home, "pi").out
    # Pi now loads this one instead, and the other must not keep a rule that is rejected.
    home.write(".pi/agent/AGENTS.md", "My new notes\n")
    home.cli("rules", "reject", EVERYWHERE)
    assert not holders(home, EVERYWHERE)


def test_no_rule_goes_in_a_file_that_the_user_has_yet_to_commit(home):
    home.program("pi", "echo 0.1.0")
    home.write("code/acme/api/AGENTS.md", "For the team\n")
    before = home.files()
    assert "AGENTS.md is yours" in install(home, "pi", "--repo", home.repo(), fails=True).err
    assert home.files() == before


def test_an_old_gemini_gets_the_waiting_rules_in_antigravitys_block(home):
    home.program("gemini", "echo 0.1.0")
    home.cli("rules", "when", EVERYWHERE, "--path", "*.sql")
    for agent in ("antigravity", "gemini-cli"):
        install(home, agent)
    assert holders(home, EVERYWHERE) == [BLOCK]


def test_doctor_names_what_would_stop_geminis_hooks(home):
    assert "subfolder" in install(home, "gemini-cli", "--repo", home.repo()).out
    assert "subfolder" in finding(home, "gemini-cli in")["detail"]
    file = home.write(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    install(home, "gemini-cli")
    assert "hooksConfig.enabled" in finding(home, "gemini-cli", fails=True)["detail"]
    file.write_text("\ufeff" + file.read_text())
    assert "byte order mark" in finding(home, "gemini-cli", fails=True)["detail"]


def test_status_starts_no_client(home):
    install(home, "pi")
    home.program("pi", 'echo > "$HOME/ran"')
    home.cli("status", fails=None)
    assert not (home / "ran").exists()
