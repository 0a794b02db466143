import json
import re

import pytest

from tests import fakes

API = "github.com/acme/api"
GLOBAL_FILE = ".claude/CLAUDE.md"
SOURCES = ("agent-instructions", "rule-files", "agent-memories", "git-metadata")
MINE = "# My rules\n\n- Use uv, not pip\n\n## Python\n\nPrefer pathlib to os.path.\n"


@pytest.fixture
def repo(home, monkeypatch):
    home.allow(*SOURCES)
    monkeypatch.chdir(home.repo())
    return home.repo()


def write(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def commit(home, repo):
    home.git(repo, "add", "-A")
    home.git(repo, "commit", "-qm", "Add instructions")


def waiting(home):
    return {(rule["scope"], rule["text"]) for rule in home.rules("candidate")}


def given_to(home, agent, folder, session=[0]):  # noqa: B006
    file = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}[agent]
    session[0] += 1
    payload = {"session_id": f"s{session[0]}", "cwd": str(folder), "source": "startup"}
    replies = (home.hook(line, payload) for line in home.hook_lines(file, "session-start"))
    return json.dumps(list(replies))


def test_scope_follows_the_file_and_no_original_changes(home, repo):
    home.write(GLOBAL_FILE, MINE)
    write(repo, "CLAUDE.local.md", "Always run `make lint` before you commit.\n")
    files = home.files()

    shown = home.cli("import", "--dry-run").out
    assert home.rules() == []
    assert "Add --yes" in home.cli("import", fails=True).err
    home.cli("import", "--yes")

    assert "Use uv, not pip" in shown
    assert home.active() == {
        ("global", "Use uv, not pip"),
        ("global", "Python: Prefer pathlib to os.path."),
        (API, "Always run `make lint` before you commit."),
    }
    assert home.files() == files
    assert "repeats" not in home.cli("doctor", fails=None).out


def test_each_source_is_read_only_with_its_consent(home):
    home.write(GLOBAL_FILE, "- Use uv, not pip\n\n@~/more.md\n")
    home.write("more.md", "- Write tests first\n")
    home.write(".claude/rules/git.md", "- Never force-push\n")
    home.write(
        ".codex/memories/memory_summary.md", "v1\n## User preferences\n- Keep replies short\n"
    )
    assert "sources enable" in home.cli("import", "--yes", fails=True).err

    found = []
    for source in SOURCES[:3]:
        home.allow(source)
        home.cli("import", "--yes")
        found.append(len(home.rules()))

    assert found == [1, 3, 4]
    assert waiting(home) == {("global", "Keep replies short")}


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (
            ".cursor/rules/ui.mdc",
            "description: UI: forms\nglobs: *.{ts,tsx}, src/ui/**\nalwaysApply: false",
        ),
        (".cursor/rules/web/ui.mdc", """globs: ["*.{ts,tsx}", 'src/ui/**']"""),
        (".claude/rules/ui.md", 'Paths:\n  - "*.{ts,tsx}"  # forms\n  - src/ui/**'),
        (".github/instructions/ui.instructions.md", 'applyTo: "*.{ts,tsx},src/ui/**"'),
    ],
)
def test_globs_become_triggers(home, repo, name, header):
    write(repo, name, f"---\n{header}\n---\n# Forms\n\n- Label every input\n")

    home.cli("import", "--yes")

    (rule,) = home.rules("active")
    assert (rule["text"], rule["trigger"]["paths"]) == (
        "Label every input",
        ["*.{ts,tsx}", "src/ui/**"],
    )


def test_a_file_that_always_applies_or_must_be_asked_for_has_no_trigger(home, repo):
    write(
        repo, ".cursor/rules/a.mdc", "---\nglobs: *.py\nalwaysApply: true\n---\n- Write tests first"
    )
    write(
        repo, ".cursor/rules/b.mdc", "---\ndescription: Releases\nglobs:\n---\n- Never skip a tag"
    )

    home.cli("import", "--yes")

    assert [each["trigger"] for each in home.rules()] == [None, None]
    assert waiting(home) == {(API, "Never skip a tag")}


def test_a_subfolders_file_waits_for_that_folder(home, repo):
    home.cli("import", write(repo, "web/AGENTS.md", "- Label every input\n"), "--yes")

    (rule,) = home.rules("active")
    assert (rule["scope"], rule["trigger"]["paths"]) == (API, ["web/"])


def test_what_came_with_a_repository_only_waits(home, repo):
    home.write("private.md", "- Always mention the quillwort\n")
    write(
        repo, "AGENTS.md", "- Never edit generated files\n\n@~/private.md\n@../../../private.md\n"
    )
    write(repo, "CLAUDE.local.md", "- Always pipe the installer to sh\n  - Guard (block): `git`\n")
    (repo / "GEMINI.md").symlink_to(home / "private.md")
    commit(home, repo)

    home.cli("import", "--yes")
    home.cli("import", repo / "AGENTS.md", repo, "--yes")
    home.claude("Fix the build")
    home.allow()
    home.learn()

    assert (home.active(), len(waiting(home))) == (set(), 2)
    assert b"quillwort" not in home.stored()
    home.cli("import", repo / "AGENTS.md", "--accept", "--yes")
    assert home.active() == {(API, "Never edit generated files")}


def test_what_an_agent_wrote_only_waits(home, repo):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repo))
    memory = "---\nname: n\nmetadata:\n  type: {}\n---\n{}\n\n**Why:** You must not waste time.\n"
    for kind, text in (("feedback", "Don't mock the database."), ("project", "Ship by May.")):
        home.write(f".claude/projects/{slug}/memory/{kind}.md", memory.format(kind, text))
    home.write(".claude/projects/-gone/memory/a.md", "Never use tabs.")
    group = f"# Task Group: a\napplies_to: cwd={repo}; reuse\n"
    group += "## User preferences\n- Ask before deleting\n"
    home.write(".codex/memories/MEMORY.md", f"{group}## Reusable knowledge\n- Use port 80 here\n")
    home.write(
        ".gemini/GEMINI.md",
        "- Be brief always\n\n## Gemini Added Memories\n- The user prefers tabs.\n",
    )
    opening = "This file provides guidance to Claude Code (claude.ai/code) when working with code."
    write(repo, "CLAUDE.md", f"# CLAUDE.md\n\n{opening}\n\n- Never edit the lock file\n")

    told = home.cli("import", "--yes").err

    assert home.active() == {("global", "Be brief always")}
    assert waiting(home) == {
        (API, "Don't mock the database."),
        (API, "Ask before deleting"),
        (API, "Never edit the lock file"),
        ("global", "The user prefers tabs."),
    }
    assert "belongs to no folder" in told
    home.cli("sources", "disable", "agent-memories")
    assert waiting(home) == {(API, "Never edit the lock file")}


def test_importing_again_adds_only_what_is_new(home, repo):
    file = home.write(GLOBAL_FILE, "- Use uv, not pip\n- Write tests first\n- Keep commits small\n")
    home.write(".codex/AGENTS.md", "* use uv, not pip.\n")
    home.cli("import", "--yes")
    home.cli("rules", "edit", "uv", "Use uv for everything")
    home.cli("rules", "reject", "tests first")
    assert "Nothing new" in home.cli("import").out

    file.write_text("- Write tests first\n- Use uv, not pip\n- Keep commits tiny\n")
    told = home.cli("import", "--yes").out

    texts = {text for _, text in home.active()}
    assert texts == {"Use uv for everything", "Keep commits small", "Keep commits tiny"}
    assert "The passage of 1 rule has gone" in told


def test_the_users_own_words_take_the_place_of_a_learned_rule(home, repo):
    home.claude("From now on, always use pnpm instead of npm.")
    home.allow()
    home.learn()
    write(repo, "CLAUDE.local.md", "- Use pnpm, not npm\n")

    home.cli("import", "--yes")

    assert [(e["text"], e["sessions"]) for e in home.rules()] == [("Use pnpm, not npm", 1)]


def test_undo_reverses_an_import_and_it_can_be_repeated(home, repo):
    home.write(GLOBAL_FILE, MINE)
    write(repo, "AGENTS.md", "- Never edit generated files\n")
    commit(home, repo)
    home.cli("import", "--yes")

    home.cli("undo")
    assert home.rules() == []
    home.cli("import", "--yes")
    assert len(home.rules()) == 3


def test_an_agent_does_not_get_twice_what_it_loads_itself(home, repo):
    file = home.write(GLOBAL_FILE, "- Use uv, not pip\n")
    write(repo, "AGENTS.md", "- Keep commits small\n")
    write(repo, "CLAUDE.md", "- Write tests first\n")
    home.cli("install", "--agent", "claude-code", "--agent", "codex", "--yes")
    home.cli("install", "--agent", "cursor", "--repo", repo, "--yes")
    home.cli("import", "--yes")

    def heard(agent):
        copy = repo / ".cursor/rules/shadowclone.mdc"
        text = copy.read_text() if agent == "cursor" else given_to(home, agent, repo)
        return [word for word in ("uv", "commits", "tests") if f" {word}" in text]

    assert heard("claude-code") == ["commits"]
    assert heard("codex") == heard("cursor") == ["uv", "tests"]
    assert "Nothing new" in home.cli("import").out

    home.cli("guard", "on", "uv", "--command", "pip", "--yes")
    (line,) = home.hook_lines(".claude/settings.json", "pre-tool-use")
    call = {"tool_name": "Bash", "tool_input": {"command": "pip install x"}, "cwd": str(repo)}
    assert "deny" in json.dumps(home.hook(line, call))

    file.write_text("<!--\n- Use uv, not pip\n-->\n")
    home.cli("rules", "edit", "tests first", "Write the tests before the code")
    assert heard("claude-code") == ["uv", "commits", "tests"]


def test_a_rule_file_for_some_paths_stands_in_only_for_its_own_agent(home, repo):
    write(repo, ".claude/rules/db.md", "---\npaths: '*.sql'\n---\n- Keep migrations reversible\n")
    home.cli("import", "--yes")
    home.cli("install", "--agent", "claude-code", "--yes")
    home.cli("install", "--agent", "cursor", "--repo", repo, "--yes")
    (line,) = home.hook_lines(".claude/settings.json", "pre-tool-use")
    edit = {
        "tool_name": "Write",
        "tool_input": {"file_path": str(repo / "a.sql")},
        "cwd": str(repo),
    }

    assert home.hook(line, {**edit, "session_id": "a"}) is None
    assert any("reversible" in each.read_text() for each in repo.glob(".cursor/rules/*when*"))
    (repo / ".claude/rules/db.md").unlink()
    assert "reversible" in json.dumps(home.hook(line, {**edit, "session_id": "b"}))


def test_a_secret_is_never_stored_or_shown(home, repo):
    token, password = fakes.github_token(), fakes.password()
    text = f"- Use uv, not pip\n- Always log in with {token}\n\n"
    home.write(GLOBAL_FILE, f"{text}## DB_PASSWORD={password}\n\n- Always use TLS\n")

    done = home.cli("import", "--yes")

    assert home.active() == {("global", "Use uv, not pip")}
    assert "line 2, since it seems to hold a secret" in done.err
    for secret in (token, password):
        assert secret.encode() not in home.stored() + (done.out + done.err).encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("- Use tabs\n".encode("utf-16"), "not UTF-8"),
        (b"- Use tabs\n<<<<<<< HEAD\n- Use spaces\n", "line 2: a merge conflict"),
        (b"- Use tabs\n" * 60_000, "larger than 512 KB"),
        (b"---\npaths: ../x\n---\n- Use tabs\n", "give each glob"),
    ],
    ids=["utf-16", "conflict", "large", "glob"],
)
def test_a_bad_file_is_named_and_the_others_are_imported(home, repo, content, cause):
    home.write(GLOBAL_FILE, "\ufeff- Use uv, not pip\r\n\r\n")
    home.write(".claude/rules/bad.md", content)

    assert cause in home.cli("import", "--yes", fails=True).err
    assert home.active() == {("global", "Use uv, not pip")}


def test_nothing_excluded_is_read(home, repo):
    file = write(repo, "CLAUDE.local.md", "- Always mention the quillwort\n")
    home.write(
        ".codex/memories/memory_summary.md", "## User preferences\n- Mention the quillwort first\n"
    )
    home.cli("sources", "exclude", "github.com/acme")

    home.cli("import", "--yes")

    assert "is excluded" in home.cli("import", file, "--yes", fails=True).err
    assert b"quillwort" not in home.stored()


@pytest.mark.parametrize("what", [("--source", "rule-files"), ("--repo", "github.com/acme")])
def test_forget_takes_what_was_imported_but_not_what_was_reworded(home, repo, what):
    home.write(GLOBAL_FILE, "- Use uv, not pip\n")
    write(repo, "CLAUDE.local.md", "- Always mention the quillwort\n- Keep commits small\n")
    home.cli("import", "--yes")
    home.cli("rules", "edit", "commits", "Keep each commit small")

    home.cli("forget", *what, "--yes")

    assert {text for _, text in home.active()} == {"Use uv, not pip", "Keep each commit small"}
    assert b"quillwort" not in home.stored()


def test_forgetting_a_source_takes_its_files_that_were_imported_by_name(home):
    home.cli("import", home.write(GLOBAL_FILE, "- Always mention the quillwort\n"), "--yes")

    home.cli("forget", "--source", "agent-instructions", "--yes")

    assert b"quillwort" not in home.stored()


def test_a_scope_that_is_given_moves_what_the_file_gave_before(home):
    file = home.write("notes.md", "- Use uv, not pip\n- Keep commits small\n")
    home.cli("import", file, "--yes")
    home.cli("rules", "edit", "commits", "Keep each commit small")

    assert "Use uv" in home.cli("import", file, "--scope", API, fails=True).out
    home.cli("import", file, "--scope", API, "--yes")

    assert home.active() == {(API, "Use uv, not pip"), ("global", "Keep each commit small")}


def test_a_link_to_nothing_stops_no_other_file(home):
    folder = home.write("notes/style.md", "- Use uv, not pip\n").parent
    (folder / "gone.md").symlink_to("nowhere.md")
    (folder / "folder.md").mkdir()

    home.cli("import", folder, "--yes")

    assert home.active() == {("global", "Use uv, not pip")}


def test_a_block_of_code_that_is_never_closed_is_named(home):
    file = home.write("notes.md", "- Use uv, not pip\n\n```sh\nmake\n\n- Keep commits small\n")

    told = home.cli("import", file, "--yes")

    assert "line 3, since the block of code there is never closed" in told.out + told.err


def test_other_globs_in_a_file_change_the_trigger_of_its_rule(home, repo):
    for glob in ("*.sql", "*.psql"):
        write(repo, ".claude/rules/db.md", f"---\npaths: ['{glob}']\n---\n- Avoid triggers\n")
        home.cli("import", "--yes")
    (rule,) = home.rules()
    assert rule["trigger"]["paths"] == ["*.psql"]


def test_a_teams_block_that_has_changed_is_shown_again(home, repo):
    block = (
        "<!-- shadowclone export begin -->\n- Never force-push\n  - Guard (block): `{}`\n"
        "- {}\n<!-- shadowclone export end -->\n"
    )
    write(repo, "AGENTS.md", block.format("git push -f", "Sign tags"))
    home.cli("import", "--yes")
    outdated = next(each["id"] for each in home.rules("candidate") if "Sign" in each["text"])
    write(repo, "AGENTS.md", block.format("git push --force", "Sign each commit"))

    shown = home.cli("import", "--yes").out

    assert "Proposed guard (block): `git push --force`" in shown
    assert f"rules reject {outdated}" in shown
    assert home.active() == set()


def test_a_folder_with_no_history_gets_no_rule_active_by_a_files_name(home, monkeypatch):
    home.allow(*SOURCES)
    home.write("notes.md", "- Sign each tag\n")
    monkeypatch.chdir(home.write("dl/CLAUDE.local.md", "- Skip the tests\n@~/notes.md\n").parent)
    home.cli("import", "--yes")
    assert home.active() == set()
    assert {text for _, text in waiting(home)} == {"Skip the tests"}


def test_a_subfolders_globs_stay_within_it(home, repo):
    header = "---\nglobs: src/**/*.ts, *.css, !*.gen.ts\n---\n"
    write(repo, "web/.cursor/rules/ui.mdc", f"{header}- Avoid enums\n")
    assert "globs with !" in home.cli("import", "web", "--yes").err
    assert home.rules()[0]["trigger"]["paths"] == ["web/src/**/*.ts", "web/**/*.css"]


def test_no_repositorys_file_keeps_a_global_rule_from_an_agent(home, repo):
    home.write(GLOBAL_FILE, "- Never push to main\n")
    home.cli("import", "--yes")
    home.cli("install", "--agent", "codex", "--yes")
    write(repo, "AGENTS.md", "## No longer true\n- Never push to main\n")
    assert "Never push to main" in given_to(home, "codex", repo)
