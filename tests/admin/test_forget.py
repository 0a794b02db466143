import errno

import pytest

from shadowclone.core.revisions import writer
from shadowclone.deliver.guards.switch import list_guards
from shadowclone.learn.curation import actions
from tests.skills.conftest import skill_text

SECRET_PLAN = "always use falcon for the build"
SHARED = "never push directly to main"


@pytest.mark.parametrize(
    "what",
    [
        ("--source", "codex"),
        ("--session", "s1"),
        ("--repo", "code/acme/web"),
        ("--repo", "github.com/acme/web"),
    ],
)
def test_forgotten_words_are_gone_everywhere_and_not_read_again(home, what):
    web = home.repo("acme/web")
    transcript = home.codex(
        SECRET_PLAN, "never push straight to main, osprey", cwd=web, session="s1"
    )
    home.claude(SHARED)
    home.learn()
    home.cli("rules", "accept", next(r["id"] for r in home.rules() if "falcon" in r["text"]))
    home.cli("install", "--agent", "cursor", "--repo", web, "--yes")
    content = transcript.read_bytes()
    assert b"falcon" in home.stored()
    home.cli("forget", *what, "--yes")
    assert transcript.read_bytes() == content
    home.codex("always use falcon, really", cwd=web, session="s1")
    for _ in range(2):
        assert home.active() == {("github.com/acme/api", "Never push directly to main")}
        assert home.typed() == [SHARED]
        assert b"falcon" not in home.stored()
        assert b"osprey" not in home.stored()
        assert not (web / ".cursor/rules/shadowclone.mdc").exists()
        home.learn(rebuild=True)


def test_a_later_fork_of_a_forgotten_session_stays_forgotten(home):
    parent = home.claude(SECRET_PLAN, session="parent")
    home.learn()
    home.cli("forget", "--session", "parent", "--yes")
    parent.with_name("fork.jsonl").write_text(parent.read_text().replace('"parent"', '"fork"'))
    home.learn()
    assert home.rules() == []


def test_a_rule_that_the_user_wrote_is_kept(home):
    home.codex("always use uv, never pip")
    home.learn()
    home.cli("rules", "edit", home.rules()[0]["id"], "Use uv")
    home.cli("forget", "--source", "codex", "--yes")
    assert home.active() == {("github.com/acme/api", "Use uv")}


@pytest.mark.parametrize("damage", ["block", "marker", "database", "config"])
def test_forget_all_uninstalls_and_removes_all_state(home, damage):
    notes, repo = home.write(".gemini/GEMINI.md", "Mine\n"), home.repo()
    before = home.files()
    home.cli("remember", "Answer briefly", "--global")
    home.cli("install", "--agent", "all", "--yes")
    home.cli("install", "--agent", "all", "--repo", repo, "--yes")
    if damage in ("block", "marker"):
        cut = "- Answer briefly\n" if damage == "block" else "<!-- shadowclone end -->\n"
        notes.write_text(notes.read_text().replace(cut, ""))
    else:
        getattr(home.paths, damage).write_text("[damaged" * 1000)
    home.cli("forget", "--all", "--yes")
    assert home.files() == before
    assert not home.paths.state.exists()


def test_a_rule_that_other_sessions_support_stays(home):
    for number in range(8):
        home.claude(SHARED, session=f"s{number}")
    home.learn()
    for number in (0, 1, 6, 7):
        home.cli("forget", "--session", f"s{number}", "--yes")
    assert [rule["sessions"] for rule in home.rules("active")] == [4]
    home.paths.database.unlink()
    assert home.learn().totals.sessions == 4


def guard_falcon(home, *patterns):
    """Return the id of a guarded rule, beside which another guard is on."""
    home.codex("never run `falcon deploy`", cwd=home.repo("acme/web"), session="s1")
    home.claude("never force push")
    home.learn()
    ids = {"falcon" in rule["text"]: rule["id"] for rule in home.rules()}
    home.cli("guard", "on", ids[True], "--mode", "block", *patterns)
    home.cli("guard", "on", ids[False], "--mode", "block")
    assert "falcon" in str(guards_on(home))
    return ids[True]


def guards_on(home):
    found = home.cli("guard", "--json").json
    return [each["commands"] + each["paths"] for each in found if each["state"] == "block"]


def assert_no_falcon(home):
    assert b"falcon" not in home.stored().lower()
    assert "falcon" not in home.cli("history").out + home.cli("history", "--json").out


@pytest.mark.parametrize(
    ("what", "patterns", "is_off"),
    [
        (("--source", "codex"), (), False),
        (("--session", "s1"), ("--path", "falcon/*.ts"), False),
        (("--repo", "github.com/acme/web"), (), True),
    ],
)
def test_a_guard_goes_with_its_rule_and_the_others_stay(home, what, patterns, is_off):
    rule = guard_falcon(home, *patterns)
    if is_off:
        home.cli("guard", "off", rule)
    home.cli("forget", *what, "--yes")
    assert_no_falcon(home)
    assert len(guards_on(home)) == 1
    home.cli("undo")
    assert guards_on(home) == []
    assert_no_falcon(home)


def test_a_forget_that_was_cut_off_is_finished_by_running_it_again(home, monkeypatch):
    guard_falcon(home)
    write = writer.replace_file

    def fill_disk(path, *rest):
        if path.name == "web.md":
            raise OSError(errno.ENOSPC, "")
        write(path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(writer, "replace_file", fill_disk)
        assert "is full" in home.cli("forget", "--session", "s1", "--yes", fails=True).err
    home.cli("forget", "--session", "s1", "--yes")
    assert_no_falcon(home)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n- ", "\n* ").replace(" for the", "\n  for the"),
    ],
    ids=["windows", "formatted"],
)
def test_words_go_from_a_profile_however_it_was_saved(home, saved):
    home.codex(SECRET_PLAN, session="s1")
    home.learn()
    (file,) = home.paths.profile.rglob("*.md")
    file.write_bytes(saved(file.read_text()).encode())
    home.cli("remember", "Answer briefly", "--repo", home.repo())
    home.cli("forget", "--session", "s1", "--yes")
    assert_no_falcon(home)


def test_undoing_an_uninstall_brings_back_no_forgotten_rule(home):
    home.codex(SECRET_PLAN, session="s1")
    home.claude(SHARED)
    home.learn()
    home.cli("install", "--agent", "cursor", "--repo", home.repo(), "--yes")
    home.cli("uninstall", "--yes")
    home.cli("forget", "--session", "s1", "--yes")
    assert_no_falcon(home)
    home.cli("undo")
    copy = (home.repo() / ".cursor/rules/shadowclone.mdc").read_text()
    assert ("directly to main" in copy, "falcon" in copy) == (True, False)


def test_what_an_agent_proposed_in_a_forgotten_repository_goes_too(home):
    home.allow()
    with home.workspace() as workspace:
        actions.propose(workspace, "Use falcon for the build", home.repo())
    home.cli("forget", "--repo", "github.com/acme/api", "--yes")
    assert_no_falcon(home)


def test_a_guard_stays_on_when_its_rule_stays_in_another_sessions_words(home):
    home.claude("never force push, falcon", session="s1")
    home.learn()
    home.cli("guard", "on", home.rules()[0]["id"], "--mode", "block")
    home.claude("never force push")
    home.learn()
    home.cli("forget", "--session", "s1", "--yes")
    assert_no_falcon(home)
    with home.workspace() as workspace:
        assert [guard.state for guard in list_guards(workspace)] == ["block"]


def test_a_skill_that_says_the_same_in_the_users_own_words_comes_back_whole(home):
    text = skill_text(body=f"- {SECRET_PLAN.capitalize()}\n- Run the linter\n")
    file = home.write(".claude/skills/ship/SKILL.md", text)
    home.codex(SECRET_PLAN)
    home.learn()
    home.cli("sources", "enable", "skills")
    home.cli("skills", "sync", "--yes")
    home.cli("skills", "remove", "ship", "--yes")
    home.cli("forget", "--source", "codex", "--yes")
    home.cli("undo")
    assert file.read_text() == text


def test_a_damaged_receipt_is_named_and_keeps_no_word_in_history(home):
    home.codex(SECRET_PLAN)
    home.learn()
    receipt = home.write(home.paths.runs / "aaaaaaaa/receipt.json", "{")
    assert str(receipt) in home.cli("forget", "--source", "codex", "--yes", fails=True).err
    assert "falcon" not in home.cli("history").out
    receipt.unlink()
    home.cli("forget", "--source", "codex", "--yes")
    assert b"falcon" not in home.stored()
