import shutil

import pytest

API = "github.com/acme/api"
RULE = "Always use uv, never pip"


@pytest.fixture
def file(home):
    home.claude(RULE)
    home.learn()
    return home.paths.profile / "remotes/github.com/acme/api.md"


def test_a_plain_bullet_is_a_rule_and_the_users_prose_survives(home, file):
    file.write_text(file.read_text() + "\nMy notes.\n\n* Keep functions small\n")
    assert "Keep functions small" in home.guidance()
    home.claude("never push directly to main")
    home.learn()
    assert "\nMy notes.\n\n* Keep functions small\n" in file.read_text()
    assert len(home.active()) == 3


def test_an_edited_bullet_is_the_users_from_then_on(home, file):
    file.write_text(file.read_text().replace(RULE, "Use uv, except in CI"))
    home.claude("always use uv instead of pip")
    home.learn()
    assert ("Use uv, except in CI", "declared") in [
        (r["text"], r["provenance"]) for r in home.rules()
    ]
    assert RULE not in file.read_text()


def test_a_deleted_bullet_is_rejected_for_good(home, file):
    file.write_text(file.read_text().partition("\n- ")[0])
    home.claude("always use uv instead of pip")
    home.learn(rebuild=True)
    assert [rule["status"] for rule in home.rules()] == ["rejected"]


def test_a_bullet_moved_to_another_file_changes_scope(home, file):
    file.rename(home.paths.profile / "global.md")
    assert home.active() == {("global", RULE)}


@pytest.mark.parametrize(
    "save",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"  \n\n"),
        lambda content: content.rstrip(),
        lambda content: content.replace(b"\n- ", b"\n* ").replace(b", never", b",\n  never"),
    ],
)
def test_saving_the_file_another_way_changes_no_rule(home, file, save):
    before, content = home.rules(), save(file.read_bytes())
    file.write_bytes(content)
    assert home.rules() == before
    assert file.read_bytes() == content


@pytest.mark.parametrize("damage", [b"caf\xe9\n", b"<<<<<<< HEAD\n", b"```\n"])
def test_a_file_that_cannot_be_read_is_named_and_left_alone(home, file, damage):
    content = b"# Mine\n" + damage + file.read_bytes()
    file.write_bytes(content)
    assert f"{file}, line 2" in home.cli("remember", "Use tabs", "--global", fails=True).err
    assert file.read_bytes() == content


def test_losing_the_profile_folder_rejects_nothing(home, file):
    shutil.rmtree(home.paths.profile)
    assert home.active() == {(API, RULE)}
    assert RULE in file.read_text()


def test_losing_the_database_keeps_the_profile(home, file):
    home.paths.database.unlink()
    home.learn()
    assert home.active() == {(API, RULE)}


def test_a_folder_of_the_profile_may_be_a_link(home, file):
    (home.paths.profile / "remotes").rename(home / "dotfiles")
    (home.paths.profile / "remotes").symlink_to(home / "dotfiles")
    assert home.active() == {(API, RULE)}
    (home / "dotfiles").rename(home / "unmounted")
    assert "leads nowhere" in home.cli("rules", fails=True).err


def test_two_scopes_may_share_one_file(home, file):
    file.with_name("web.md").symlink_to(file)
    home.cli("remember", "Use tabs", "--repo", home.repo())
    assert (API, "Use tabs") in home.active()
