import pytest

RULE = "always use uv, never pip"
LAYOUTS = {
    "https://s.test/bitbucket/scm/{}/{}.git": "s.test/bitbucket/scm/one",
    "https://s.test/tfs/{}/_git/{}": "s.test/tfs/one",
    "https://s.test/tfs/{}/project/_git/{}": "s.test/tfs/one/project",
    "https://s.test/gitlab/{}/{}": "s.test/gitlab/one",
    "git@gitlab.com:agency/{}/{}.git": "gitlab.com/agency/one",
    "nas:/srv/git/{}/{}.git": "nas/srv/git/one",
    "https://dev.azure.com/agency/{}/_git/{}": "dev.azure.com/agency/one",
}


def clone(home, layout, client, name):
    return home.repo(f"{client}/{name}", layout.format(client, name))


def fork(home, client, name, remote="upstream"):
    repo = home.repo(f"me/{client}-{name}")
    home.git(repo, "remote", "add", remote, f"https://github.com/{client}/{name}")
    return repo


def scopes(home):
    return sorted(scope for scope, _ in home.active())


@pytest.mark.parametrize(("layout", "owner"), LAYOUTS.items())
def test_a_rule_widens_only_to_its_repositorys_parent(home, layout, owner):
    for name in "ab":
        home.claude(RULE, cwd=clone(home, layout, "one", name))
    home.learn()
    assert scopes(home) == [owner]
    assert "uv" in home.guidance(clone(home, layout, "one", "c"))
    assert "uv" not in home.guidance(clone(home, layout, "two", "c"))


def test_evidence_never_adds_up_between_the_clients_of_one_group(home):
    for client in ("one", "two", "three"):
        repo = clone(home, "git@gitlab.com:agency/{}/{}.git", client, "api")
        home.claude("don't mock the database", cwd=repo)
    home.learn()
    assert [each["sessions"] for each in home.cli("rules", "--all", "--json").json] == [1, 1, 1]


@pytest.mark.parametrize(
    "layout",
    [
        "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/{}-{}",
        "nas:/srv/git/{}-{}.git",
        "nas:/home/me/{}-{}.git",
        "https://review.test/a/{}-{}",
    ],
)
def test_an_address_that_names_no_owner_never_widens(home, layout):
    for name in "ab":
        home.claude(RULE, cwd=clone(home, layout, "one", name))
    home.learn()
    assert len(scopes(home)) == 2
    assert "uv" not in home.guidance(clone(home, layout, "two", "c"))
    assert "no owner" in home.cli("rules", "move", home.rules()[0]["id"], "owner", fails=True).err


@pytest.mark.parametrize("remote", ["upstream", "client"])
def test_forks_do_not_pool_under_the_users_name(home, remote):
    for client in ("one", "two"):
        home.claude(RULE, cwd=fork(home, client, "api", remote))
    home.learn()
    assert scopes(home) == ["github.com/me/one-api", "github.com/me/two-api"]
    assert "uv" not in home.guidance(fork(home, "three", "api"))


def test_a_widened_rule_goes_back_once_its_repositories_turn_out_to_be_forks(home):
    for client in ("one", "two"):
        home.claude(RULE, cwd=home.repo(f"me/{client}-api"))
    home.learn()
    assert scopes(home) == ["github.com/me"]
    for client in ("one", "two"):
        fork(home, client, "api")
    assert scopes(home) == ["github.com/me/one-api", "github.com/me/two-api"]


def test_a_remote_for_ones_own_copy_makes_no_fork(home):
    for name in ("api", "web"):
        home.claude(RULE, cwd=(repo := home.repo(f"acme/{name}")))
        home.git(repo, "remote", "add", "fork", f"https://github.com/me/{name}")
    home.learn()
    assert scopes(home) == ["github.com/acme"]


def test_a_group_gives_its_subgroups_only_the_rules_that_the_user_placed(home):
    for name in "ab":
        home.claude(RULE, cwd=home.repo(f"agency/{name}", f"git@gitlab.com:agency/{name}"))
    home.learn()
    client = clone(home, "git@gitlab.com:agency/{}/{}.git", "one", "api")
    assert "uv" not in home.guidance(client)
    home.cli("rules", "move", home.rules()[0]["id"], "gitlab.com/agency")
    assert "uv" in home.guidance(client)


def test_a_model_is_shown_one_client_at_a_time(home, model):
    for client, words in (("one", RULE), ("two", "always use tabs")):
        home.claude(words, cwd=clone(home, "git@gitlab.com:agency/{}/{}.git", client, "api"))
    home.cli("learn", "--deep", "--yes")
    for prompts in (model.readings, model.consolidations):
        shown = sorted(("never pip" in each, "use tabs" in each) for each in prompts)
        assert shown == [(False, True), (True, False)]


def test_without_git_metadata_a_rule_from_a_subfolder_reaches_the_root(home):
    (source := home.repo() / "packages/ui").mkdir(parents=True)
    home.allow("claude-code")
    home.claude(RULE, cwd=source)
    home.learn()
    assert scopes(home) == [f"local:{home.repo()}"]
    assert "uv" in home.guidance()
    assert "uv" in home.guidance(source)
