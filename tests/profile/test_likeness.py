import pytest

from shadowclone.profile.language.likeness import contradicts, restates
from shadowclone.profile.language.meaning import meaning_of


def relation(one, other):
    first, second = meaning_of(one), meaning_of(other)
    assert restates(first, second) == restates(second, first)
    assert contradicts(first, second) == contradicts(second, first)
    if restates(first, second):
        return "same"
    return "opposite" if contradicts(first, second) else "apart"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use pnpm, not npm", "Always use pnpm instead of npm"),
        ("Use pnpm, not npm", "Stick with pnpm"),
        ("Use pnpm, not npm", "Stop running npm install"),
        ("Use pnpm, not npm", "Use pnpm rather than yarn"),
        ("I prefer uv over pip", "Always use uv for Python dependencies, never pip"),
        ("Never push straight to master", "Don't push to the main branch"),
        ("Always use rg", "Always use ripgrep"),
        ("Never force push", "Don't force-push, it wrecks the review"),
        ("Always run the tests before committing", "Run the test suite before every commit"),
        ("Always run the tests before committing", "Don't commit without running the tests"),
        ("Always run the tests", "Never skip the tests"),
        ("Never push without asking", "Always ask me before you push"),
        ("Keep your answers short", "Be concise in your replies"),
        ("No emojis in commit messages", "Stop putting emojis in commits"),
        ("Don't leave pointless comments", "Avoid comments that repeat the code"),
        ("Always use tabs for indentation", "Indent with tabs, not spaces"),
        ("コミットの前に必ずテストを実行して", "必ずコミット前にテストを実行してください"),
    ],
)
def test_restatements_are_one_rule(one, other):
    assert relation(one, other) == "same"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always use pnpm", "Never use pnpm"),
        ("Always use pnpm", "From now on use bun"),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("Use pnpm, not npm", "Use yarn, not npm"),
        ("Always use just, never make", "Use make, not just"),
        ("Use black for formatting", "Use ruff for formatting, not black"),
        ("Always use tabs", "From now on, indent with spaces instead of tabs"),
        ("Always write docstrings", "Stop adding docstrings"),
        ("Always use single quotes", "Always use double quotes"),
        ("Always answer in German", "Always answer in English"),
    ],
)
def test_contradictions_are_found(one, other):
    assert relation(one, other) == "opposite"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always run the tests before committing", "Always run the linter before committing"),
        ("Always run the tests before committing", "Always run the tests after committing"),
        ("Never commit to main", "Never commit secrets"),
        ("Never commit to main", "Never push to main"),
        ("Never push", "Never force push"),
        ("Never write obvious comments", "Never write comments in Japanese"),
        ("Always run the tests", "Never delete tests"),
        ("Always run the tests", "Always write tests"),
        ("Always write comments", "Never write obvious comments"),
        ("Use pnpm in the frontend", "Use npm in the backend"),
        ("Always use pnpm", "Always use uv"),
        ("Always use black", "Always use ruff"),
        ("Always run jest before committing", "Always run vitest before committing"),
        ("When writing Python, never use print", "When writing Python, never use lambda"),
        ("Never edit the vendor folder", "Never edit the generated folder"),
        ("Always use the alpha7 helper for parsing", "Always use the beta9 helper for parsing"),
    ],
)
def test_different_rules_stay_apart(one, other):
    assert relation(one, other) == "apart"
