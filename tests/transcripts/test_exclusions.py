import os
import shutil

import pytest

from shadowclone.transcripts.index.texts import commands
from tests import stores
from tests.home import wait_for
from tests.records import bash

THEIRS, OURS = "always use the zebrafish linter", "always use uv, never pip"
ACME = "github.com/acme"
WITH_GIT = pytest.mark.parametrize("git", [["git-metadata"], []], ids=["git", "no-git"])


@pytest.fixture(params=["exclude", "blocked", "forget"])
def leave_out(request, home, monkeypatch):
    """Each of the three ways, and then a check that only the other words are left."""

    def act(target, *sources):
        home.claude(OURS, cwd=home.repo("globex/web"))
        home.allow("claude-code", *sources)
        if request.param == "forget":
            home.learn()
            assert THEIRS in home.typed()
            home.cli("forget", "--repo", target, "--yes")
        elif request.param == "blocked":
            policy = home.write("policy.toml", f'blocked = ["{target}"]')
            monkeypatch.setenv("SHADOWCLONE_POLICY", str(policy))
        else:
            home.cli("sources", "exclude", target)
        home.learn()
        assert home.typed() == [OURS]
        assert b"zebrafish" not in home.stored()

    return act


def exclude(home, target, *sources):
    home.allow("claude-code", *sources)
    said = home.cli("sources", "exclude", target).out
    home.learn()
    return said


def worktree(home, repo, folder):
    home.git(repo, "commit", "--allow-empty", "-m", "Start")
    home.git(repo, "worktree", "add", "-b", "fix", folder)
    return folder


def test_an_owner_is_left_out_without_git_metadata(home, leave_out):
    home.claude(THEIRS)
    leave_out(ACME)
    assert home.active() == {(f"local:{home.repo('globex/web')}", OURS.capitalize())}
    assert b"github.com/globex" not in home.stored()


def test_init_says_what_it_covers_and_that_it_reads_remotes(home):
    home.claude(THEIRS)
    home.claude(THEIRS, cwd=home.repo("acme/web"))
    home.claude(THEIRS, cwd=home.repo("acme/web"))
    said = home.cli("init", "--yes", "--source", "claude-code", "--exclude", ACME).out
    assert "covers 2 repositories and 3 sessions" in said
    assert "for that purpose alone" in said
    assert "no repository and no session" in home.cli("sources", "exclude", "github.com/amce").out


def test_excluding_says_how_to_delete_what_was_learned_before(home):
    home.claude(THEIRS)
    home.learn()
    advice = home.cli("sources", "exclude", ACME).out.partition("there: shadowclone ")[2]
    assert "from earlier" not in home.cli(*advice.split(), "--yes").out
    assert b"zebrafish" not in home.stored()


def test_a_recorded_remote_excludes_and_is_not_kept(home):
    for words, owner in ((THEIRS, "acme"), (OURS, "globex")):
        remote = {"repository_url": f"https://github.com/{owner}/api", "branch": "zebrafish"}
        home.codex(words, cwd=home / f"gone/{len(words)}", git=remote)
    home.allow("codex")
    home.learn()
    exclude(home, ACME)
    assert home.typed() == [OURS]
    assert b"globex" not in home.stored()


@pytest.mark.parametrize("sources", [["git-metadata"], ["ssh-hosts"]])
def test_an_ssh_alias_is_left_out(home, leave_out, sources):
    home.write(".ssh/config", "Host github-work\n  HostName github.com\n")
    home.claude(THEIRS, cwd=home.repo("x/api", "git@github-work:acme/api.git"))
    leave_out(ACME, *sources)


def test_ssh_hosts_tells_an_alias_from_a_namesake(home):
    hosts = "Host GitHub-Work\n  HostName github.com\nHost lab\n  HostName gitlab.com\n"
    home.write(".ssh/config", f"Include {home.write('.ssh/work', hosts)}\n")
    home.claude(THEIRS, cwd=home.repo("x/api", "git@GitHub-Work:acme/api.git"))
    home.claude(OURS, cwd=home.repo("y/api", "git@lab:acme/api.git"))
    home.claude("go on", cwd=home.repo("z/api", "https://gitlab.com/acme/web.git"))
    assert "enable ssh-hosts" in exclude(home, ACME, "git-metadata")
    assert home.typed() == ["go on"]
    home.cli("sources", "enable", "ssh-hosts")
    home.learn()
    assert home.active() == {("gitlab.com/acme/api", OURS.capitalize())}
    home.cli("sources", "disable", "ssh-hosts")
    assert home.active() == set()
    assert "gitlab.com" not in home.paths.remotes.read_text()


def test_ssh_is_not_asked_without_its_source(home):
    home.write(".ssh/config", "Host work\n  HostName github.com\n")
    home.program("ssh", f"touch {home / 'asked'}")
    home.claude(THEIRS, cwd=home.repo("x/api", "git@work:acme/api.git"))
    exclude(home, ACME, "git-metadata")
    assert (home.typed(), (home / "asked").exists()) == ([], False)


@WITH_GIT
@pytest.mark.parametrize(
    ("written", "rewrite"),
    [
        ("work:api", '[url "https://github.com/acme/"]\ninsteadOf = work:'),
        ("https://github.com/acme/api", '[url "https://proxy.test/"]\ninsteadOf = https://github'),
    ],
)
def test_a_remote_that_git_rewrites_is_left_out_under_either_name(home, git, written, rewrite):
    home.write(".gitconfig", rewrite)
    home.claude(THEIRS, cwd=home.repo("x/api", written))
    exclude(home, ACME, *git)
    assert home.typed() == []


def test_a_session_waits_while_git_cannot_say_what_its_remote_is(home):
    home.claude(THEIRS, cwd=home.repo("x/api", "work:api"))
    home.claude(OURS, cwd=home.repo("x/web", "own:web"))
    rewrites = '[url "https://github.com/acme/"]\ninsteadOf = work:\n'
    home.write(".gitconfig", f"{rewrites}[oops")
    assert "Held back: 2 sessions" in exclude(home, ACME)
    home.write(".gitconfig", rewrites)
    home.learn()
    assert home.typed() == [OURS]


def test_a_hook_uses_the_answer_that_a_command_kept(home):
    home.write(".gitconfig", '[url "git@work:acme/"]\ninsteadOf = w:')
    home.write(".ssh/config", "Host work\n  HostName github.com\n")
    home.claude(OURS, cwd=(repo := home.repo("x/api", "w:api")))
    home.allow("claude-code", "git-metadata", "ssh-hosts")
    home.learn()
    assert home.active() == {("github.com/acme/api", OURS.capitalize())}
    home.cli("install", "--agent", "claude-code", "--global", "--yes")
    line = home.hook_lines(".claude/settings.json", "session-start")[0]
    assert "never pip" in str(home.hook(line, {"cwd": str(repo), "session_id": "s"}))


@pytest.mark.parametrize("name", ["upstream", "client"])
def test_any_remote_counts(home, leave_out, name):
    home.claude(THEIRS, cwd=(fork := home.repo("me/api")))
    home.git(fork, "remote", "add", name, "https://github.com/acme/api")
    leave_out(ACME, "git-metadata")


@WITH_GIT
def test_a_remote_that_is_added_later_counts_at_once(home, git):
    home.claude(THEIRS, cwd=(fork := home.repo("me/api")))
    exclude(home, ACME, *git)
    assert home.typed() == [THEIRS]
    home.git(fork, "remote", "add", "upstream", "https://github.com/acme/api")
    assert (home.typed(), home.active()) == ([], set())
    home.git(fork, "commit", "--allow-empty", "-m", "Start")
    assert "excluded" in home.cli("run", "task", "--repo", fork, "--yes", fails=True).err


@WITH_GIT
def test_a_clone_of_a_clone_and_a_repository_inside_one_are_left_out(home, git):
    home.claude(THEIRS, cwd=home.repo("x/copy", str(home.repo())))
    home.claude(THEIRS, cwd=home.repo("acme/api/vendor/lib", "https://github.com/oss/lib"))
    home.claude(OURS, cwd=home.repo("oss/lib"))
    exclude(home, ACME, *git)
    assert home.typed() == [OURS]


@WITH_GIT
def test_a_verdict_outlives_the_folder(home, git):
    home.claude(THEIRS)
    home.claude(OURS, cwd=home.repo("globex/web"))
    exclude(home, ACME, *git)
    shutil.rmtree(home / "code")
    home.cli("sources", "enable", "codex")
    assert home.typed() == [OURS]
    assert home.cli("sources", "held", "--json").json == []


@WITH_GIT
@pytest.mark.parametrize("removal", ["none", "rm", "git"])
def test_an_excluded_folders_worktree_is_left_out_wherever_it_was(home, git, removal):
    tree = worktree(home, home.repo(), home / ".codex/worktrees/1f/api")
    home.claude(THEIRS, cwd=tree)
    home.claude(OURS, cwd=home / "deleted/notes")
    if removal == "rm":
        shutil.rmtree(tree)
    elif removal == "git":
        home.git(home.repo(), "worktree", "remove", tree)
    exclude(home, "~/code/acme", *git)
    assert home.typed() == [OURS]


@pytest.mark.parametrize("target", [ACME, "~/clients"])
def test_a_session_with_no_known_folder_is_held_back(home, leave_out, target):
    stores.cursor_jsonl(home, [THEIRS], home / ".cursor/worktrees/api/gone")
    leave_out(target, "cursor", "git-metadata")
    assert [each["session"] for each in home.cli("sources", "held", "--json").json] == ["one"]
    assert "sources held" in home.cli("doctor").out


def test_the_user_is_told_when_an_active_rule_is_held_back(home):
    home.claude(OURS, cwd=home / "gone/web")
    home.learn()
    config = home.paths.config
    config.write_text(f'exclude = ["{ACME}"]\n{config.read_text()}')
    assert "sources held" in home.cli("rules").err
    assert "by hand" not in home.cli("history", "--json").json[0]["summary"]


def test_history_shows_no_rule_that_is_set_aside(home):
    home.claude(THEIRS)
    home.learn()
    home.cli("install", "--agent", "cursor", "--repo", home.repo(), "--yes")
    home.cli("sources", "exclude", ACME)
    assert THEIRS[1:] not in home.cli("history").out + home.cli("history", "--json").out
    home.cli("sources", "include", ACME)
    assert THEIRS[1:] in home.cli("history").out


def test_placing_a_session_lets_it_in_or_keeps_it_out(home):
    stores.cursor_jsonl(home, [OURS], home / "gone/web", "ours")
    home.claude(THEIRS, cwd=home / "gone/api/src")
    assert "Held back: 2 sessions" in exclude(home, ACME, "cursor", "git-metadata")
    assert "which is excluded" in home.cli("sources", "place", "~/gone/api", f"{ACME}/api").out
    home.cli("sources", "place", "ours", home.repo("globex/web"))
    assert home.learn().totals.held_back == 0
    assert home.active() == {("github.com/globex/web", OURS.capitalize())}
    assert "sources held" in home.cli("sources", "place", "nope", ACME, fails=True).err


def test_a_folder_that_holds_an_excluded_checkout_or_has_changed_hands_is_held_back(home):
    home.claude(THEIRS, cwd=home.repo().parent)
    home.claude(THEIRS, cwd=home.repo().parent.parent)
    home.claude(THEIRS, cwd=(moved := home.repo("me/app")))
    home.learn()
    home.git(moved, "remote", "set-url", "origin", "https://github.com/acme/app")
    assert "Held back: 3 sessions" in exclude(home, ACME)
    assert home.typed() == []


@WITH_GIT
def test_a_deleted_folder_in_a_repository_may_have_been_another_checkout(home, git):
    home.claude(THEIRS, cwd=home.repo("me/blog") / "tmp/api")
    home.claude(OURS, cwd=home.repo("me/blog") / ".claude/worktrees/fix")
    assert "Held back: 1 session" in exclude(home, ACME, *git)
    assert home.typed() == [OURS]


def test_the_checkouts_of_an_excluded_folder_that_is_renamed_are_held_back(home):
    home.claude(THEIRS)
    exclude(home, "~/code/acme")
    (home / "code/acme").rename(home / "code/customer")
    home.claude(THEIRS, cwd=home / "code/customer/api")
    home.claude(OURS, cwd=home.repo("globex/web"))
    assert home.learn().totals.held_back == 1
    assert home.typed() == [OURS]
    assert "not there" in home.cli("sources").out


def test_a_skill_or_instructions_linked_from_there_are_neither_copied_nor_sent(home, model):
    skill = f"---\nname: ship\ndescription: Ships.\n---\n{THEIRS}\n"
    shipping = home.write(home.repo() / "skills/ship/SKILL.md", skill).parent
    home.claude(OURS, cwd=home.repo("globex/web"))
    (home / ".claude/skills").mkdir()
    (home / ".claude/skills/ship").symlink_to(shipping)
    (home / ".claude/CLAUDE.md").symlink_to(home.write(home.repo() / "CLAUDE.md", THEIRS))
    exclude(home, ACME, "skills", "agent-instructions")
    home.cli("remember", "Answer briefly", "--global")
    assert "excluded" in home.cli("skills", "sync", "--yes").err
    home.cli("skills", "maintain", "--deep", "--yes")
    home.cli("learn", "--deep", "--yes")
    assert ["zebrafish" in each for each in model.prompts] == [False, False]
    assert b"zebrafish" not in home.stored()


def test_undo_does_not_lift_the_exclusion_of_what_was_forgotten(home):
    exclude(home, ACME)
    home.cli("forget", "--repo", ACME, "--yes")
    assert "nothing to undo" in home.cli("undo", fails=True).err


def test_forget_keeps_a_held_sessions_evidence_if_it_could_not_be_read_again(home):
    transcript = home.claude(OURS, cwd=home / "gone/notes")
    home.learn()
    transcript.unlink()
    assert "learned again: 1 quote" in home.cli("forget", "--repo", ACME, "--yes").out
    assert home.active() == set()
    home.cli("sources", "place", "~/gone", "github.com/globex/web")
    assert home.active() == {("github.com/globex/web", OURS.capitalize())}


def test_commands_that_name_what_is_excluded_are_dropped(home):
    (home / "clients/My Project").mkdir(parents=True)
    (home / "shortcut").symlink_to(home / "clients")
    home.repo()
    kept = ["pytest tests/clients", "cd ~/clients-old && make", "ls", "cd ~/notes", "make docs"]
    dropped = [
        "cd ~/clients/x && make",
        'cd "$HOME/clients/My Project"; make',
        f"sh -c 'cat {home.path}/Clients/a'",
        "make -C clients/x",
        "rsync -a ~/shortcut/x/ /mnt",
        "docker run --volume=${HOME}/clients:/app image",
        "git -C ~/code/acme/api log",
        "git clone git@github.com:acme/web.git",
        "gh pr list -R acme/web",
        "gh api repos/acme/web/pulls",
        "docker pull ghcr.io/acme/web",
    ]
    entries = [*kept[:2], *dropped, kept[2], "cd clients/x", "make zebrafish", *kept[3:]]
    home.write(".bash_history", "\n".join(entries) + "\n")
    home.claude("go", bash(dropped[0]), bash("make", "2"), cwd=home.repo("globex/web"))
    home.allow("shell", "agent-commands")
    exclude(home, "~/clients")
    exclude(home, ACME)
    home.cli("replay", "--from", "shell")
    assert (b"make docs" in home.stored(), b"zebrafish" in home.stored()) == (True, False)
    with home.workspace() as workspace:
        assert sorted(said.text for said in commands(workspace)) == sorted([*kept, "make"])


@pytest.mark.parametrize(
    ("target", "remote"),
    [
        ("github.com/acme/*", "git@github.com:acme/api.git"),
        ("github.com/ac*", "https://github.com/acme/api"),
        ("https://github.com/Acme/api/tree/main/src?x=1", "https://github.com/acme/api"),
        ("github.com/orgs/acme/repositories", "https://github.com/acme/api"),
        ("gitlab.com/groups/acme/team/-/issues", "https://gitlab.com/acme/team/api"),
        ("git.acme.test:8443/acme", "https://git.acme.test:8443/acme/api.git"),
        ("git.acme.test/acme/api/src/branch/main", "https://git.acme.test/acme/api.git"),
        ("git.acme.test", "ssh://git@git.acme.test:7999/pay/api.git"),
        ("dev.azure.com/acme/My%20Project", "git@ssh.dev.azure.com:v3/acme/My Project/api"),
        ("dev.azure.com/acme/My Project", "https://dev.azure.com/acme/My%20Project/_git/api"),
        ("https://s.test/projects/PAY/repos/api/browse", "https://s.test/bitbucket/scm/pay/api"),
        ("s.test/PAY", "https://s.test/bitbucket/scm/pay/api.git"),
        ("nas:/srv/git/acme", "nas:/srv/git/acme/api.git"),
        ("git@github-work:acme", "https://github.com/acme/api"),
        ("$HOME/code/x/*", "https://github.com/acme/api"),
        ("~/link", "https://github.com/acme/api"),
        ("~/links", "https://github.com/acme/api"),
    ],
)
def test_a_target_is_understood_as_it_was_meant(home, target, remote):
    home.claude(THEIRS, cwd=(repo := home.repo("x/api", remote)))
    home.claude(OURS, cwd=home.repo("globex/web"))
    (home / "links").mkdir()
    for link in ("link", "links/api"):
        os.symlink(repo, home / link)
    assert "covers 1 repository and 1 session" in exclude(home, target, "git-metadata")
    assert home.typed() == [OURS]
    home.cli("sources", "include", target)
    home.learn()
    assert THEIRS in home.typed()


@pytest.mark.parametrize("edit", ['exclude = ["github.com/acme"]\n{}', "[sources]\ncodex = true"])
@pytest.mark.parametrize("command", ["rules", "sources"])
def test_withdrawing_consent_by_hand_purges_traces(home, edit, command):
    home.claude("go", bash("make zebrafish"))
    home.learn()
    home.cli("replay", "--from", "claude-code")
    assert b"zebrafish" in home.stored()
    home.write("state/config.toml", edit.format(home.paths.config.read_text()))
    home.cli(command)
    assert b"zebrafish" not in home.stored()


@WITH_GIT
def test_a_hook_obeys_an_exclusion_that_no_command_has_seen(home, git):
    fork = home.repo("me/api")
    home.git(fork, "remote", "add", "upstream", "https://github.com/acme/api")
    home.claude(f"in all my projects, {THEIRS}", cwd=fork)
    home.allow("claude-code", *git)
    home.learn()
    home.cli("remember", "Answer briefly", "--global")
    home.cli("install", "--agent", "claude-code", "--global", "--yes")
    line = home.hook_lines(".claude/settings.json", "session-start")[0]
    assert "zebrafish" in str(home.hook(line, {"cwd": str(home.path)}))
    home.write("state/config.toml", f'exclude = ["{ACME}"]\n{home.paths.config.read_text()}')
    reply = str(home.hook(line, {"cwd": str(home.path)}))
    assert ("briefly" in reply, "zebrafish" in reply) == (True, False)
    wait_for(lambda: b"zebrafish" not in (home.paths.profile / "global.md").read_bytes())


def test_a_held_session_is_placed_once_its_folder_is_back(home):
    home.claude(OURS, cwd=home / "code/me/web")
    assert "Held back: 1 session" in exclude(home, ACME, "git-metadata")
    home.repo("me/web")
    assert home.cli("sources", "held", "--json").json == []
