import subprocess

import pytest
from skills_ref import validate

from shadowclone.skills.foundry.shapes import shape_of
from tests import fakes
from tests.records import bash, tool_result

TEST = "pnpm exec vitest run tests/{}.test.ts 2>&1 | tail -30"


def ran(home, template, values="ababab", failed=False, **where):
    turns = ["go on"]
    for number, value in enumerate(values):
        call = f"call{number}"
        turns += [bash(template.format(value), call), tool_result("out", call, is_error=failed)]
    home.claude(*turns, **where)


def shapes(home):
    home.learn()
    return [tool["shape"] for tool in home.cli("foundry", "--json").json]


@pytest.mark.parametrize(
    ("command", "shape"),
    [
        ("sed  -n '1,40p' src/a.ts", "sed -n <str> <path>"),
        ("git log --oneline -5 --grep='x y'", "git log --oneline -<num> --grep=<str>"),
        ("./gradlew build > out.log 2>&1", "./gradlew build > <path> 2>&1"),
        ('echo "$HOME" src/*.ts é/ü.txt', 'echo "$HOME" src/*.ts <path>'),
    ],
)
def test_paths_numbers_and_strings_become_holes_and_bare_words_stay(command, shape):
    assert str(shape_of(command)[0]) == shape


def test_only_a_long_reused_command_that_worked_is_proposed(home):
    ran(home, TEST)
    ran(home, "cargo nextest run --no-fail-fast {}.rs", "abcdef")
    ran(home, "docker compose --profile local up web.{}", "aaaaaa")
    ran(home, "terraform plan -var-file envs/{}.tfvars", failed=True)
    ran(home, "cat docs/{}.md")
    ran(home, "kubectl --namespace staging {} pods")
    ran(home, "python3 -W ignore -X utf8 -I -c 'print({})'")
    ran(home, f"deploy-tool publish --token {fakes.github_token()} dist/{{}}.zip")
    assert shapes(home) == ["pnpm exec vitest run <path> 2>&1 | tail -30"]


def test_owners_do_not_add_up_and_consent_counts_at_once(home):
    for owner in ("acme", "globex"):
        ran(home, TEST, "abab", cwd=home.repo(f"{owner}/api"))
    assert shapes(home) == []
    ran(home, TEST, "ab")
    assert len(shapes(home)) == 1
    home.cli("sources", "disable", "agent-commands")
    assert shapes(home) == []


def test_a_command_of_two_owners_is_shown_once_and_each_gets_a_skill_of_its_own(home):
    home.allow("skills", "claude-code", "git-metadata", "agent-commands")
    repos = [home.repo(f"{owner}/api") for owner in ("acme", "globex")]
    for repo in repos:
        ran(home, TEST, cwd=repo)
    assert len(shapes(home)) == home.cli("foundry").out.count("vitest") == 1
    (tool,) = home.cli("foundry", "--json").json
    assert sorted(tool["scopes"]) == ["github.com/acme/api", "github.com/globex/api"]
    home.cli("foundry", "accept", tool["id"])
    for repo, other in zip(repos, ("globex", "acme"), strict=True):
        (skill,) = repo.glob(".claude/skills/*/SKILL.md")
        assert other not in skill.read_text()
    assert shapes(home) == []
    home.cli("undo")
    home.cli("foundry", "accept", tool["id"], "--scope", "github.com/acme")
    assert home.cli("foundry", "--json").json[0]["scopes"] == ["github.com/globex/api"]
    home.cli("undo")
    home.cli("foundry", "reject", tool["id"])
    assert shapes(home) == []


def test_accepting_writes_a_valid_skill_whose_arguments_stay_data(home):
    home.allow("skills", "claude-code", "git-metadata", "agent-commands")
    ran(home, "show-report --verbose --title '{0}' --rows 5 data/{0}.csv")
    home.learn()
    home.program("show-report", "touch ran; printf '%s\\n' \"$@\"")
    (tool,) = home.cli("foundry", "--json").json
    home.cli("foundry", "accept", tool["id"])
    skill = home.repo() / ".claude/skills/show-report"
    assert validate(skill) == []
    assert home.git(home.repo(), "status", "--porcelain") == ""
    assert not (home / "ran").exists()
    hostile = "$(touch owned); `touch owned` *"
    done = subprocess.run(
        [skill / "scripts/run.sh", hostile, "-rf"], capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["--verbose", "--title", hostile, "--rows", "5", "./-rf"]
    assert not (home / "owned").exists()
    assert shapes(home) == []
    home.cli("forget", "--all", "--yes")
    assert [path.name for path in home.repo().iterdir()] == [".git"]


@pytest.mark.parametrize(
    "command",
    [
        "sed --quiet /a/p",
        "echo 'x' | bash",
        "git rebase --exec 'x'",
        "git submodule foreach 'x'",
        "python3 -u a.py",
        "nix-shell --run 'x'",
    ],
)
def test_what_would_be_run_as_code_is_known(command):
    assert [hole.is_code for hole in shape_of(command)[0].holes] == [True]
