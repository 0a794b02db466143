"""Whatever the remotes, the agents and the way of excluding, no excluded word gets anywhere."""

import random
import shutil

import pytest

from tests import stores
from tests.records import bash
from tests.stores import SOURCE_OF, Turn

SEEDS = range(12)
THEIRS = "zebrafish"
# The spellings of a remote, and of the exclusion of its owner.
SERVERS = [
    (
        [
            "https://github.com/{}/{}",
            "https://me:pw@GitHub.com/{}/{}.git/",
            "git@github.com:{}/{}.git",
            "ssh://git@ssh.github.com:443/{}/{}.git",
            "git@github-work:{}/{}.git",
            "gh:{}/{}",
        ],
        ["github.com/acme", "github.com/Acme/*", "https://github.com/orgs/acme"],
    ),
    (
        ["git@gitlab.com:agency/{}/{}.git", "https://gitlab.com/agency/{}/team/{}"],
        ["gitlab.com/agency/acme", "https://gitlab.com/groups/agency/acme/-/issues"],
    ),
    (
        ["https://s.test:8443/bitbucket/scm/{}/{}.git", "ssh://git@s.test:7999/{}/{}.git"],
        ["s.test:8443/acme", "https://s.test/bitbucket/projects/ACME"],
    ),
    (
        ["git@ssh.dev.azure.com:v3/{}/My Project/{}", "https://{}.visualstudio.com/P/_git/{}"],
        ["dev.azure.com/acme", "https://acme.visualstudio.com"],
    ),
    (["nas:/srv/git/{}/{}.git", "ssh://me@nas/srv/git/{}/{}"], ["nas:/srv/git/acme"]),
]
SHOWN = (
    "learn --deep --dry-run",
    "learn --deep --yes",
    "signals --all --json",
    "rules --all --json",
    "foundry --json",
    "guard --json",
    "history --json",
    "replay --from claude-code",
    "replay --backtest --json",
    "report --html",
    "sources held",
    "doctor",
)


def checkout(home, chance, remotes, owner, name):
    remote = chance.choice(remotes).format(owner, name)
    if chance.random() < 0.7:
        return home.repo(f"{owner}/{name}", remote)
    fork = home.repo(f"{owner}/{name}", f"git@github.com:me/{name}.git")
    home.git(fork, "remote", "add", chance.choice(["upstream", "client"]), remote)
    return fork


def somewhere_in(home, chance, repo):
    """Return a folder to work in, and what becomes of it afterwards."""
    tree = home / f".cursor/worktrees/{repo.name}/w"
    kind = chance.choice(["top", "below", "link", "worktree", "deleted", "removed"])
    if kind == "top":
        return repo, lambda: None
    if kind == "below":
        (repo / "src/app").mkdir(parents=True)
        return repo / "src/app", lambda: None
    if kind == "link":
        (home / f"link-{repo.name}").symlink_to(repo)
        return home / f"link-{repo.name}", lambda: None
    home.git(repo, "commit", "--allow-empty", "-m", "Start")
    home.git(repo, "worktree", "add", "--detach", tree)
    if kind == "removed":
        return tree, lambda: home.git(repo, "worktree", "remove", tree)
    return tree, lambda: kind == "deleted" and shutil.rmtree(tree)


def talk(home, chance, write, folder, word, name):
    prompts = [
        f"{chance.choice(['', 'in all my projects, '])}never use {word}",
        f"no, {word} again",
    ]
    commands = [f"pnpm exec {word} run --reporter dot tests/{n}.ts" for n in "ababab"]
    if write == "claude":
        home.claude(
            *prompts, *(bash(each, f"{name}{n}") for n, each in enumerate(commands)), cwd=folder
        )
    elif write == "codex":
        home.codex(*prompts, cwd=folder)
    else:
        write(home, [Turn(each, commands[0]) for each in prompts], folder, name)


def build(home, chance):
    """Return the target to exclude."""
    remotes, targets = chance.choice(SERVERS)
    home.write(".gitconfig", '[url "https://github.com/"]\ninsteadOf = gh:')
    home.write(".ssh/config", "Host github-work\n  HostName github.com\n")
    # Two stores of one agent may share a file, which the second writer would replace.
    writers = [
        "claude",
        "codex",
        *{SOURCE_OF[w]: w for w in chance.sample([*SOURCE_OF], 9)}.values(),
    ]
    typed = []
    for number, write in enumerate(chance.sample(writers, 4)):
        repo = checkout(home, chance, remotes, "acme", f"app{number}")
        folder, afterwards = somewhere_in(home, chance, repo)
        talk(home, chance, write, folder, THEIRS, f"chat{number}")
        afterwards()
        typed += [f"cd ~/code/acme/{repo.name} && {THEIRS} build --all {n}.txt" for n in "ababab"]
    home.write(".bash_history", "\n".join(typed) + "\n")
    talk(home, chance, "claude", checkout(home, chance, remotes, "globex", "web"), "lemur", "ours")
    optional = [each for each in ("git-metadata", "ssh-hosts") if chance.random() < 0.5]
    home.allow("claude-code", "codex", "shell", "agent-commands", *stores.SOURCE_OF.values())
    home.cli("sources", "disable", "git-metadata")
    home.allow("skills", *optional)
    return chance.choice([*targets, *targets, "~/code/acme"])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_excluded_word_is_shown_sent_or_stored(home, model, monkeypatch, seed):
    chance = random.Random(seed)
    target, way = build(home, chance), ("command", "file", "policy", "forget")[seed % 4]
    if way == "command":
        home.cli("sources", "exclude", target)
    elif way == "file":
        home.write("state/config.toml", f'exclude = ["{target}"]\n{home.paths.config.read_text()}')
    elif way == "policy":
        policy = home.write("policy.toml", f'blocked = ["{target}"]')
        monkeypatch.setenv("SHADOWCLONE_POLICY", str(policy))
    else:
        home.learn()
        home.cli("replay", "--from", "claude-code")
        assert THEIRS.encode() in home.stored()
        home.cli("forget", "--repo", target, "--yes")
    home.learn()
    results = [home.cli(*each.split()) for each in SHOWN]
    shown = [each.out + each.err for each in results]
    shown += [home.guidance(folder) for folder in (home.path, *home.path.glob("code/*/*"))]
    for place in ("".join(shown), "".join(model.prompts), home.stored().decode(errors="replace")):
        assert "lemur" in place
        assert place.lower().count(THEIRS) == 0, place[: place.lower().find(THEIRS)][-300:]
