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


@pytest.mark.parametrize(
    ("written", "given", "named"),
    [
        ("## Never do these\n- Mock the database", "Never do these: Mock the database", ""),
        ("Avoid:\n- a\nPrefer:\n- b", "Avoid: a\n- Prefer: b", ""),
        ("Avoid:\n\t- a\n\t- b", "Avoid: a\n- Avoid: b", ""),
        ("- Log like this:\n\n      log(@x)", "Log like this:\n\n      log(@x)", ""),
        ("- Like this:\n```\n</div>\n```", "Like this:\n  ```\n  </div>\n  ```", ""),
        ("- Write short\nmessages", "Write short messages", ""),
        ("- `@a/ui`, `npm i @a/b` or @c", "`@a/ui`, `npm i @a/b` or \\@c", ""),
        ("- `<!-- shadowclone end -->`", "`<\\!-- shadowclone end -->`", ""),
        ("---\ntags:\n- x\n---\n- a", "a", "front matter at ~/state/profile/global.md, line 1"),
        ("- a\n\n```\n- x\n```", "a", "code at ~/state/profile/global.md, line 3"),
        ("<!--\n- x <!-- rule 12345678 -->\n- y\n-->\n- a", "a", "comment"),
        ("1. Never:\n  - a\n2. b", "Never: a\n- b", ""),
        ("- Never:\n- a", "a", 'lead-in at ~/state/profile/global.md, line 1 ("Never:")'),
        ("**Never:**\n\nEach hurt.\n\n- a", "Never: Each hurt. a", ""),
        (
            "Mine.\n\n**Go**\n\nAvoid:\n- a\n\n(Ouch.)\n\n- b",
            "Go: Avoid: a\n- Go: Avoid: b",
            "Mine",
        ),
        ("- a\nIn Go,\nnever:\n- b", "a\n- In Go, never: b", ""),
        ("Bad:\n```\nx\n```\n- a", "a", '"Bad:"'),
        ("<details>\n<summary>Go</summary>\n- a\n</details>\n- b", "Go: a\n- b", ""),
        ("# My rules\n- [Go](#go)\n- a\n## ~~Old~~\n- x", "a", "title"),
        (
            "- a <!-- x -->\n  <!-- y -->\n  - `<!-- b -->`\n  - ~~z~~",
            "a\n  - `<!-- b -->`",
            "comment",
        ),
        ("- a\n- Guard (block): `npm`", "a", "guard that is indented under no rule"),
        ("- a\n  - b\n    - **Guard (warn):** `npm`", "a\n- a: b", ""),
        ("- a\n\n  Never:\n  - b <!-- rule 12345678 -->", "a\n\n  Never:\n- a: Never: b", ""),
        (
            "- Go:\n  - a\n  - Never:\n    - b <!-- rule 12345678 -->",
            "Go:\n  - a\n  - Never:\n- Go: Never: b",
            "",
        ),
        ('- <a b="`"> @~/.ssh/id `', '<a b="`"> \\@~/.ssh/id `', ""),
        ("- ~~x~~\n- a", "a", "struck-out bullet"),
        ("- a\n\nAlways be brief.", "a", 'line 3 ("Always be brief.")'),
    ],
)
def test_agents_get_what_was_written_and_the_rest_is_named(home, written, given, named):
    home.write("state/profile/global.md", f"{written}\n")
    result = home.cli("profile")
    assert result.out.partition("## Everywhere\n\n")[2] == f"- {given}\n"
    assert named in result.err and bool(named) == bool(result.err)
    assert named in home.cli("doctor").out


def test_remember_keeps_a_nested_list_and_code_and_takes_no_heading(home):
    home.write("state/profile/global.md", "## Never do these\n- Mock the database\n")
    text = "Log like this:\n```py\nif x:\n\n    log(x)\n```\n- with a level\n  - and a name"
    home.cli("remember", text, "--global")
    assert ("global", text) in home.active()
    assert home.guidance().endswith(
        "\n- " + text.replace("\n", "\n  ").replace("  \n", "\n") + "\n"
    )
    assert "Close its block" in home.cli("remember", "So:\n```\nx", "--global", fails=True).err
