import pytest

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
