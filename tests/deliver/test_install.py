import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ALL = ("--agent", "all", "--yes")
SETTINGS = (
    ".claude/settings.json",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/config/hooks.json",
)
THEIRS = {"hooks": [{"type": "command", "command": "other-tool start"}]}

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)
events = st.dictionaries(
    st.sampled_from(["SessionStart", "sessionStart", "PreToolUse", "Stop"]),
    st.lists(st.sampled_from([THEIRS, {"matcher": "x", "hooks": []}]), max_size=2),
)


@st.composite
def odd_settings(draw):
    optional = {"hooks": events, "version": st.just(1), 'é{["': values, "shadowclone": st.just({})}
    text = json.dumps(
        draw(st.fixed_dictionaries({}, optional=optional)),
        indent=draw(st.sampled_from([None, 0, 2, 4, "\t"])),
        separators=draw(st.sampled_from([(",", ":"), (", ", ": "), (" ,", " : ")])),
        ensure_ascii=draw(st.booleans()),
    )
    text = text.replace("{}", draw(st.sampled_from(["{}", "{ }"]))).replace("[]", "[  ]")
    text = draw(st.sampled_from([text, text, text, text, "", "{\n}"]))
    text = (
        draw(st.sampled_from(["", "\ufeff", " "]))
        + text
        + draw(st.sampled_from(["", "\n", "\n\n"]))
    )
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@pytest.fixture(autouse=True)
def rules(home):
    home.allow()
    home.cli("remember", "Answer briefly", "--global")
    home.cli("remember", "Use pnpm", "--repo", home.repo())


@settings(max_examples=30)
@given(st.none() | odd_settings(), st.none() | st.text("ab\r\n #\ufeff", max_size=8))
def test_install_twice_changes_nothing_and_uninstall_restores_every_byte(home, content, notes):
    for folder in (".claude", ".codex", ".cursor", ".gemini", "code/acme/api/.git/info"):
        shutil.rmtree(home / folder, ignore_errors=True)
    for name in SETTINGS if content is not None else ():
        home.write(name, content).chmod(0o640)
    for name in (
        (".gemini/GEMINI.md", "code/acme/api/.git/info/exclude") if notes is not None else ()
    ):
        home.write(name, notes)
    before = home.files()
    home.cli("install", *ALL, "--subagent")
    home.cli("install", *ALL, "--repo", home.repo())
    installed = home.files()
    assert all(home.hook_lines(name, "session-start") for name in SETTINGS)
    assert "Nothing to change" in home.cli("install", *ALL).out
    assert home.files() == installed
    home.cli("uninstall", "--agent", "claude-code", "--yes")
    home.cli("uninstall", *ALL)
    assert home.files() == before


def test_edits_made_in_between_survive(home):
    path = home.write(SETTINGS[0], '{"model": "a"}')
    home.cli("install", *ALL)
    edited = json.loads(path.read_text())
    edited["model"] = "b"
    edited["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(edited, indent=4))
    notes = home / ".gemini/GEMINI.md"
    notes.write_text("Above\n" + notes.read_text().replace("briefly\n", "briefly\nInside\n"))
    home.cli("remember", "Use tabs", "--global")
    assert "Use tabs" in notes.read_text()
    home.cli("uninstall", *ALL)
    assert json.loads(path.read_text()) == {"model": "b", "hooks": {"SessionStart": [THEIRS]}}
    assert notes.read_text() == "Above\nInside\n"


@pytest.mark.parametrize("content", ['{"a": 1,}', "// mine\n{}", "[]", '{"hooks": []}', b"\xff"])
def test_a_file_that_does_not_parse_is_named_and_left_alone(home, content):
    path = home.write(SETTINGS[0], content)
    before = path.read_bytes()
    assert str(path) in home.cli("install", *ALL, fails=True).err
    assert path.read_bytes() == before
    assert home.hook_lines(SETTINGS[1], "session-start")


def test_nothing_changes_without_approval_or_in_a_dry_run(home):
    before = home.files()
    assert "--yes" in home.cli("install", "--agent", "codex", fails=True).err
    shown = home.cli("install", "--agent", "codex", "--dry-run").out
    assert "Use pnpm" in shown
    assert "+++ ~/.codex/hooks.json" in shown
    assert home.files() == before


def test_links_and_moved_homes_are_honoured(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "my claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / "my codex"))
    (home / "my claude").mkdir()
    (home / "my claude/settings.json").symlink_to(home.write("dotfiles/claude.json", "{}"))
    assert "trust" in home.cli("install", "--yes", "--agent", "claude", "--agent", "codex").out
    assert home.hook_lines("dotfiles/claude.json", "session-start")
    assert [path.name for path in (home / "my codex").iterdir()] == ["hooks.json"]


def test_only_global_rules_go_into_global_files(home):
    home.cli("install", *ALL)
    written = b"".join(content for content, _ in home.files().values() if content)
    assert b"Answer briefly" in written
    assert b"pnpm" not in written


def test_a_repository_install_shows_in_no_git_status_and_follows_the_profile(home):
    repo = home.repo()
    home.cli("install", *ALL, "--subagent", "--repo", repo)
    home.cli("remember", "Use tabs <!-- shadowclone end -->", "--repo", repo)
    for name in (".cursor/rules/shadowclone.mdc", ".agents/rules/shadowclone.md"):
        assert "Use tabs" in (repo / name).read_text()
        assert (repo / name).read_text().count("<!-- shadowclone end -->") == 1
    assert home.git(repo, "status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["tracked", "unignored", "linked"])
def test_nothing_personal_lands_where_git_would_commit_it(home, how):
    repo = home.repo()
    if how == "linked":
        (home / "outside").mkdir()
        (repo / ".codex").symlink_to(home / "outside")
    else:
        name, content = (
            (".codex/hooks.json", "{}") if how == "tracked" else (".gitignore", "!*.json")
        )
        home.write(repo / name, content)
    home.git(repo, "add", "-A")
    before = home.files()
    error = home.cli("install", "--agent", "codex", "--repo", repo, "--yes", fails=True).err
    assert "nothing personal" in error
    assert home.files() == before


def test_a_full_profile_is_spread_over_antigravitys_small_files_once(home):
    home.write(
        "state/profile/global.md", "".join(f"- Rule {n:03} {'x' * 68}\n" for n in range(200))
    )
    home.cli("install", "--agent", "antigravity", "--repo", home.repo(), "--yes")
    for _ in range(2):
        texts = [path.read_text() for path in home.path.rglob("*.md") if "state" not in path.parts]
        assert max(map(len, texts)) <= 12_000
        assert all("".join(texts).count(f"Rule {n:03}") == 1 for n in range(200))
        home.cli("install", "--agent", "antigravity", "--yes")


def test_a_copy_never_goes_where_another_repository_would_read_it(home):
    (home / "shared").mkdir()
    (home.repo() / ".cursor").symlink_to(home / "shared")
    assert "leads out" in home.cli("install", *ALL, "--repo", home.repo(), fails=True).err
    assert list((home / "shared").iterdir()) == []


@pytest.mark.parametrize("target", [".codex/AGENTS.md", "code/me/dotfiles/GEMINI.md"])
def test_a_global_file_that_is_shared_or_tracked_gets_no_rules(home, target):
    dotfiles, notes = home.repo("me/dotfiles"), home.write(target, "Mine\n")
    home.git(dotfiles, "add", "-A")
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").symlink_to(notes)
    home.cli("install", *ALL)
    assert notes.read_text() == "Mine\n"
    (line,) = home.hook_lines(SETTINGS[3], "session-start")
    assert "Answer briefly" in str(home.hook(line, {}))


def test_a_fresh_clone_in_the_same_place_gets_no_copy_that_git_would_show(home):
    home.cli("install", "--agent", "cursor", "--repo", home.repo(), "--yes")
    shutil.rmtree(home.repo())
    repo = home.repo()
    assert "no longer excludes" in home.cli("rules").err
    assert home.git(repo, "status", "--porcelain") == ""


def test_a_moved_repository_is_cleared_in_its_new_place(home):
    before = sorted(path.name for path in home.repo().rglob("*"))
    home.cli("install", *ALL, "--repo", home.repo())
    moved = home.repo().rename(home / "code/moved")
    home.cli("install", *ALL, "--repo", moved)
    home.cli("uninstall", *ALL)
    assert sorted(path.name for path in moved.rglob("*")) == before


@pytest.mark.parametrize(
    "damage",
    [
        ("a copy of", "junk from"),
        ("- Answer", "* Answer"),
        ("<!--.*\n", ""),
        ("<!--.*begin.*\n", ""),
    ],
)
def test_a_damaged_block_goes_and_the_users_like_lines_stay(home, damage):
    mine = "- Answer briefly\n\nMore\n\n"
    notes = home.write(".gemini/GEMINI.md", mine)
    home.cli("install", *ALL)
    notes.write_text(mine + re.sub(*damage, notes.read_text().removeprefix(mine)))
    home.cli("uninstall", *ALL)
    assert notes.read_text() == mine


def test_another_state_folder_leaves_our_hooks_alone(home, monkeypatch):
    home.cli("install", *ALL)
    monkeypatch.setenv("SHADOWCLONE_HOME", str(home / "other"))
    home.cli("forget", "--all", "--yes")
    assert home.hook_lines(SETTINGS[0], "session-start")


@pytest.mark.parametrize(
    ("agent", "hooks", "copy"),
    [
        ("cursor", ".cursor/hooks.json", ".cursor/rules/shadowclone.mdc"),
        ("antigravity", ".agents/hooks.json", ".agents/rules/shadowclone.md"),
    ],
)
def test_a_repositorys_own_hook_brings_a_hand_edit_to_its_copy(home, agent, hooks, copy):
    repo = home.repo()
    home.cli("install", "--agent", agent, "--repo", repo, "--yes")
    home.write("state/profile/global.md", "- Use tabs\n")
    (line,) = home.hook_lines(repo / hooks, "session-start")
    reply = home.hook(line, {"workspace_roots": [str(repo)], "workspacePaths": [str(repo)]})
    assert "Use tabs" in (repo / copy).read_text() and "briefly" not in (repo / copy).read_text()
    assert "rejected 1 rule. Undo: shadowclone undo" in str(reply)
    assert "Answer briefly" in home.cli("rules").err


def test_a_teams_own_hooks_file_does_not_cost_the_copy(home):
    theirs = home.write(home.repo() / ".cursor/hooks.json", "{}")
    home.git(home.repo(), "add", "-A")
    home.cli("install", "--agent", "cursor", "--repo", home.repo(), "--yes")
    assert "Answer briefly" in (home.repo() / ".cursor/rules/shadowclone.mdc").read_text()
    assert theirs.read_text() == "{}"
