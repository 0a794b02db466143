import pytest

RULES = {
    "an order in prose, without the facts around it": (
        "The queue is Redis. Jobs run on two hosts. Retry a failed job once. It is cheap.",
        ["Retry a failed job once. It is cheap."],
    ),
    "a verb that no list holds": ("- Gzip the reports\n- Since the move, CI", ["Gzip the reports"]),
    "a noun that looks like a verb": ("- Test files mirror the source tree\n- Go 1.22 and up", []),
    "a sentence with the one that it leans on": (
        "The `seq` column feeds the invoices. Never reset that column.",
        ["The `seq` column feeds the invoices. Never reset that column."],
    ),
    "a pronoun with nothing before it": ("- Never edit it\n- Stick to these", []),
    "a question with its answer": (
        "Is a test red on main? Stop and tell me.",
        ["Is a test red on main? Stop and tell me."],
    ),
    "a label for a whole paragraph": (
        "rust: cargo, not make. Avoid macros.",
        ["rust: Avoid macros."],
    ),
    "the details of a long point": (
        f"- **Batch every insert.** {'The driver binds few values. ' * 14}Check with `make load`. "
        "Never build SQL by hand.",
        ["Batch every insert.", "Never build SQL by hand."],
    ),
    "commands without code marks": ("build:\n  make size\n  make CHIP=l0", []),
    "the end of a sentence": ("If types change, run\n\n    make gen\n\nand commit the files.", []),
    "wrapped lines": (
        "Keep each handler short enough to read without\nscrolling, and name it well.",
        ["Keep each handler short enough to read without scrolling, and name it well."],
    ),
    "long lines that each stand alone": (
        "the staging database is shared with the support people, dont truncate tables\nno emoji",
        [
            "the staging database is shared with the support people, dont truncate tables",
            "no emoji",
        ],
    ),
    "a topic that limits, and one that the rule repeats": (
        "## Testing Guidelines\n- Use fakes\n- Name tests for what they show",
        ["Testing: Use fakes", "Name tests for what they show"],
    ),
    "titles that limit nothing": (
        "## Things I keep telling you\n- Use tabs\n## Style and naming\n- Use short lines",
        ["Use tabs", "Use short lines"],
    ),
    "three kinds of boundary": (
        "## Boundaries\n### Always\n- Pin versions\n### Ask first\n- Schema changes\n"
        "### Never\n- Push to main\n- Secrets in logs",
        [
            "Always: Pin versions",
            "Ask first: Schema changes",
            "Never push to main",
            "Not allowed: Secrets in logs",
        ],
    ),
    "the same, as labels": (
        "- ⚠️ **Ask first:** new services\n- 🚫 **Never:** touch `vendor/`",
        ["Ask first: new services", "Never: touch `vendor/`"],
    ),
    "what is to be avoided": (
        "## Don't\n- Use `eval`\n- Global state\n## Anti-patterns\n- Use a map instead of a switch",
        ["Don't use `eval`", "Avoid global state"],
    ),
    "a cross below a stricter title": (
        "## Never\n- ❌ Force unwraps",
        ["Not allowed: force unwraps"],
    ),
    "a ban of nothing": ("Please don't. Find the bad rows.", ["Find the bad rows."]),
    "the cure below a ban": (
        "## Never\n- Use var\n### Do this instead\n- Use const",
        ["Never use var", "Use const"],
    ),
    "peeves that start like orders": ("## Pet peeves\nCatch blocks that hide errors.", []),
    "a lead-in that each item ends": (
        "Handlers must not:\n- allocate memory\n- call `printf`",
        ["Handlers must not:\n- allocate memory\n- call `printf`"],
    ),
    "plain statements among conventions": (
        "## Naming conventions\n- Flags are kebab-case\n- Lint rules are defined in `lint.toml`\n"
        "## Storage\n- Keys are hashed",
        ["Naming conventions: Flags are kebab-case"],
    ),
    "descriptions and commands": (
        "## Architecture\n- Call the API through the gateway\n- Rows must have an owner\n"
        "## Commands\n- `make up` - Start the stack\n- Run one test: `pytest -k NAME`",
        ["Rows must have an owner"],
    ),
    "code": ("```sh\n# Always run this first\n<rules>\n```\n\n    Never do that in code", []),
    "the steps of a task": ("## Rotating a key\n1. Create a key\n2. Delete the old key", []),
    "the steps of a habit": (
        "## Before you finish\n1. Run the linter\n2. Read the diff",
        ["Before you finish:\n- Run the linter\n- Read the diff"],
    ),
    "commands that a habit names": (
        "Before pushing, run:\n\n```sh\nmake lint  # quick\nmake test\n```",
        ["Before pushing, run: `make lint`, `make test`"],
    ),
    "plans": ("- [ ] Add a dark theme\n## Ideas\n- Let users share a board", []),
    "samples": (
        "Before:\n\n> The key should be rotated.\n\n<example>\nAlways say hello\n</example>",
        [],
    ),
    "rules that no longer hold": (
        "## Deprecated (no longer applies)\n- Never use Yarn\n## Obsolete\n- Use Bower\n"
        "- Never import `legacy`\n## Deprecated APIs\n- Add a warning first",
        ["Never import `legacy`", "Deprecated APIs: Add a warning first"],
    ),
    "tags": (
        '<rules>\n  <rule id="1">Sign every release</rule>\n  <rule>\n      Keep logs short\n'
        "  </rule>\n</rules>",
        ["Sign every release", "Keep logs short"],
    ),
    "tags that forbid": (
        "<forbidden>\n<git>\n- Skip the hooks\n</git>\n</forbidden>\n"
        "<never>Commit to main</never>\n"
        '<bad>Catch every error</bad>\n<rule type="forbidden">Drop a table</rule>\n- Sign each tag',
        [
            "Git: Never skip the hooks",
            "Never commit to main",
            "Never drop a table",
            "Sign each tag",
        ],
    ),
    "a ban that may be meant for what follows": (
        "Do not:\n\nUse sudo.\n\n- Delete tags\n- Never amend\n- ❌ Always squash",
        ["Never amend"],
    ),
    "every title that limits": (
        "## Billing\n### Storage\n#### For drafts that will be thrown away soon\n- Skip the tests",
        ["Billing: Storage: For drafts that will be thrown away soon: Skip the tests"],
    ),
    "a sentence that limits what follows": (
        "The following applies only to hotfixes. Skip the review.",
        ["The following applies only to hotfixes: Skip the review."],
    ),
    "what limits the rule before it": (
        "Push to main. Only do so for typos.\n\n- Rebase the branch\n  - never on main\n"
        "- Commit the build.\n\n  Except on forks.\n- Use ~~yarn~~ pnpm\n"
        f"- Delete old branches. {'They slow the fetch down. ' * 16}This applies only to yours.",
        [
            "Push to main. Only do so for typos.",
            "Rebase the branch\n- never on main",
            "Commit the build. Except on forks.",
            "Use pnpm",
        ],
    ),
    "banners and numbers": (
        "=== CSS ===\n\nUse rem units\n\n4.2. Colours MUST have names.\n\n@more.md",
        ["CSS: Use rem units", "CSS: Colours MUST have names."],
    ),
    "another language": (
        "## Reglas\n- Los precios van en céntimos\n## Evitar\n- Variables globales",
        ["Reglas: Los precios van en céntimos", "Evitar: Variables globales"],
    ),
}


@pytest.mark.parametrize(("text", "expected"), RULES.values(), ids=RULES)
def test_only_instructions_that_stand_alone_become_rules(home, text, expected):
    (file := home.repo() / "AGENTS.md").write_text(f"# Orchard\n\n{text}\n")
    home.cli("import", str(file), "--accept", "--yes")
    assert sorted(rule["text"] for rule in home.rules()) == sorted(expected)
