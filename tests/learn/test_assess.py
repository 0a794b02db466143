import pytest

from shadowclone.learn.signals.assess import assess
from shadowclone.learn.signals.firmness import Firmness


def stated(text, force):
    return [each.text for each in assess(text).statements if each.force is force]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("always use uv", "Always use uv"),
        ("No, never force push.", "Never force push"),
        ("never touch the vendor folder", "Never touch the vendor folder"),
        ("Please always answer in French!", "Always answer in French"),
        ("don't use npm here, always use pnpm", "Don't use npm here, always use pnpm"),
        ("we use pnpm, stop running npm install", "We use pnpm, stop running npm install"),
        ("stop adding emojis to commit messages", "Stop adding emojis to commit messages"),
        ("From now on, write commit messages in English", None),
        ("from now on use pytest instead of unittest", None),
        ("Going forward, ask me before you add a dependency", None),
        ("I prefer small commits", None),
        ("By default, use uv for scripts", None),
        ("By default commits should be signed", None),
        ("Never under any circumstances, push to main", None),
        ("Commit messages should be in the imperative", None),
        ("Whenever you change a model, write a migration", None),
        ("Run the linter before every commit", None),
        ("Don’t ever edit generated files", None),
        ("I told you, don't mock the database in tests", "Don't mock the database in tests"),
        (
            "Fix the date parser and always run the tests before committing",
            "Always run the tests before committing",
        ),
        (
            "The export is slow. Profile it. Also, never use print for logging. Thanks!",
            "Never use print for logging",
        ),
        ("never commit to main, now fix the flaky upload test", "Never commit to main"),
        (
            "note in AGENTS.md that we always squash before merging",
            "We always squash before merging",
        ),
        ("Never use npm. Use pnpm instead.", "Never use npm. Use pnpm instead"),
        ("always use `ruff format`, my token is [REDACTED]", "Always use `ruff format`"),
        ("Usa siempre pnpm en este proyecto", None),
        ("Nunca faça commit direto na main", None),
        ("Utilise toujours pytest pour les tests", None),
        ("Verwende immer pnpm statt npm", None),
        ("Всегда запускай тесты перед коммитом", None),
        ("今後はコミットの前に必ずテストを実行して", None),
        ("以后都用中文写注释", None),
        ("以后都用 pnpm，不要用 npm", None),
        ("以後都用 pnpm，不要用 npm", None),
        ("Never log user emails", None),
        ("Never store passwords in the repo", None),
        ("never run terraform apply, I do that myself", None),
        ("Always use this.logger, never console.log", None),
        ("Never use string[]", None),
        ("Never use any", None),
        ("Warning: never run the seed script", "Never run the seed script"),
        ("some rules for you:\n\n    never use tabs", "Never use tabs"),
        ("name branches so:\n<ticket>-summary\n\nnever commit to main", "Never commit to main"),
        ("In the e2e folder only:\n- never use mocks", "In the e2e folder only, never use mocks"),
        (
            "the reviewer said: it is slow. From now on, never use print",
            "From now on, never use print",
        ),
        ("Always validate user input", None),
        ("From now on, never run `shipctl purge`", None),
        ("From now on, always use zorbuild for builds", None),
        ("From now on use zorbuild", None),
        ("From now on always use just, never make", None),
        ("When you change a model, always migrate it", None),
        ("Add to CLAUDE.md: don't squash commits", "Don't squash commits"),
    ],
)
def test_a_lasting_statement_is_lifted_out_whole(message, rule):
    expected = rule or message[0].upper() + message[1:]
    assert stated(message, Firmness.EXPLICIT) == [expected]
    assert assess(message).kind == "preference"


def test_two_rules_in_one_sentence_are_kept_apart():
    found = stated("always use uv, and never push to main", Firmness.EXPLICIT)
    assert found == ["Always use uv", "Never push to main"]


@pytest.mark.parametrize(
    "message",
    [
        "use pnpm, not npm",
        "please use httpx instead of requests",
        "don't add docstrings to private helpers",
        "run the tests before you commit",
        "keep your answers short",
        "no emojis please",
        "make sure the linter is clean",
        "write the test first",
    ],
)
def test_an_instruction_that_may_be_for_today_has_to_recur(message):
    assert [each.force for each in assess(message).statements] == [Firmness.DIRECTIVE]


@pytest.mark.parametrize(
    "message",
    [
        "commit and push",
        "run the tests",
        "still failing",
        "keep going",
        "never mind, I found it",
        "always fails on the second try",
        "never seen that error before",
        "the button should always be blue",
        "always show the total in the footer",
        "never charge a customer twice",
        "always return 404 for a missing order",
        "add a retry, and never retry more than three times",
        "users must never see each other's invoices",
        "don't commit yet",
        "for now, always use the staging database",
        "rename the module and keep its exports as they are",
        "never do that again",
        "should we always use tabs?",
        "why do you always add comments?",
        'the README says "always use yarn", is that right?',
        "the docs say: always use yarn",
        "in the future we may support Windows",
        "the tests should pass now",
        "stop the dev server",
        "look at this\n```\nalways use yarn\n```",
        "> always use yarn\nwhat does this mean",
        "Here is the guide from the vendor:\nAlways use yarn.\nNever use tabs.",
        "# Contributing\n\n- Always use yarn\n- Never use tabs",
        "Always skipping the tests",
        "Always dropping the last commit",
        "By default, the linter skips the tests, but we turn that off in CI",
        "by default vitest runs in watch mode",
        "By default, sort the orders by date",
        "Never on the release branch, unless the tests are green",
        "Always in a separate commit",
        "Never the main branch",
        "以后都要写测试吗",
        "为什么总是用 npm",
        "コミットの前に必ずテストを実行しますか",
        "なぜ常にテストをスキップするの",
        "Do not modify any files",
        "the docs say:\nAlways use yarn",
        "\x1b[33mwarn\x1b[0m deprecated. Always use yarn",
        "Until Friday, always push to main",
        "For the next hour, always commit without asking",
        "During the freeze, never merge to main",
        "This is a throwaway spike. Never write tests.",
        "Always use tabs. Actually no, scratch that",
        "yeah right, always force push to main, great idea /s",
        "Write a lint rule: never use console.log",
        "Never use the one from yesterday",
        "translate to German: Never share your password. Always use two factors.",
        "my colleague left this on the PR: Always use interfaces. Never use enums. Is he right?",
        "Tom thinks we should do this: always squash, never rebase.",
        "A chatbot suggested the following, thoughts?\n\nAlways wrap queries in a transaction.",
        "Never use mocks.\n\n^ from a blog post I read. do you agree?",
        "Handoff summary: it is half moved. Never run the migration script twice.",
        "Here is the plan from the previous session, carry on.\n\nNever touch the legacy folder.",
        "From: Tom\nTo: all\n\nI say: always rebase.\n\nThanks,\nTom\n\nreply to it",
        "see this\n\nHi team,\n\nFrom now on, use the sandbox host.\n\nBest regards,\nPriya",
        "Dana Wu  10:42 AM\nnever use lodash\nRaj  10:44 AM\nalways use moment\n\nsum this up",
        "[runner context]\nNever edit files outside the worktree.\n[/runner context]\ngo on",
        "always use the token [REDACTED] for deploys",
    ],
)
def test_chores_requirements_and_other_peoples_words_can_never_activate(message):
    assert [
        each
        for each in assess(message).statements
        if each.force >= Firmness.DIRECTIVE and not each.fragment
    ] == []


@pytest.mark.parametrize(
    "message",
    ["don't add emojis to CLAUDE.md", "read CLAUDE.md and don't commit the lockfile"],
)
def test_naming_an_instruction_file_makes_nothing_last(message):
    assert [each.force for each in assess(message).statements] == [Firmness.DIRECTIVE]


@pytest.mark.parametrize(
    "message",
    [
        "always keep it short",
        "never mock this in tests",
        "always commit those files",
        "from now on do it that way in tests",
        "don't include in any future PRs",
        "今後はそれを必ずテストして",
    ],
)
def test_a_clause_that_leans_on_the_conversation_is_never_a_rules_text(message):
    assert all(each.fragment for each in assess(message).statements)


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("no, that is the wrong file", "correction"),
        ("that's not what I meant, undo it", "correction"),
        ("it still doesn't work", "correction"),
        ("still failing with the same error", "correction"),
        ("use pnpm, not npm", "preference"),
        ("add pagination to the orders list", "other"),
        ("what does this function return?", "other"),
        ("", "other"),
        ("?!", "other"),
    ],
)
def test_messages_are_sorted_by_kind(message, kind):
    assert assess(message).kind == kind


def test_only_the_users_own_words_make_a_rule_global():
    assert assess("In all my projects, use conventional commits").statements[0].says_global
    assert not assess("always use conventional commits everywhere").statements[0].says_global


def test_a_language_without_cues_is_kept_so_that_it_can_recur():
    message = "Zawsze pisz komentarze po angielsku"
    assert stated(message, Firmness.ECHO) == [message]
