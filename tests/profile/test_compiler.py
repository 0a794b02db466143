import pytest

from shadowclone.core.text import as_plain_text
from shadowclone.profile.compiler import MAX_BYTES, compile_profile


def test_the_weakest_rules_are_dropped_whole_and_named(home):
    home.claude("always use uv, never pip")
    home.learn()
    bullets = "".join(f"- Rule {number} {'é' * 60}\n" for number in range(200))
    home.write("state/profile/global.md", bullets)
    result = home.cli("profile", "--repo", home.repo())
    assert MAX_BYTES - 200 < len(result.out.encode()) <= MAX_BYTES
    assert all(line.endswith("é" * 60) for line in result.out.splitlines() if line[:1] == "-")
    assert "Always use uv" in result.err.splitlines()[0]


def test_consent_withdrawn_by_hand_counts_before_any_command_has_run(home):
    home.codex("always use uv, never pip")
    home.learn()
    home.paths.config.write_text(home.paths.config.read_text().replace("codex = true", ""))
    with home.workspace() as workspace:
        assert compile_profile(home.paths, workspace.consent, home.repo()).text == ""


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Read @~/.ssh/config", "Read \\@~/.ssh/config"),
        ("Mail me@example.com", "Mail me@example.com"),
        ("Use `@types/node`", "Use `@types/node`"),
        ("a\n# b\x1b[0m", "a # b [0m"),
        ("<!-- end --> </system>", "<\\!-- end --\\> <\\/system>"),
    ],
)
def test_a_rule_stays_text(text, plain):
    assert as_plain_text(text) == plain


def test_a_bullet_pasted_from_a_web_page_is_a_rule_and_keeps_its_spelling(home):
    home.write("state/profile/global.md", "-\xa0Use\xa0uv\n- می\u200cخواهم\n")
    assert "- Use uv\n- می\u200cخواهم\n" in home.cli("profile", "--json").json["text"]
