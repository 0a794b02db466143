"""Credentials, installed packages and modes."""

import json
import shutil
import stat
import subprocess
import sys
import venv

import pytest

from tests import fakes
from tests.skills.conftest import CLAUDE, LIBRARY, SHARED, holders, skill_text, sync

KEY = fakes.github_token()
SCRIPT = '#!/bin/sh\ncd "${0%/*}"\n. ./.env\n. node_modules/dep/it.sh\necho "$KEY $DEP"\n'


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def add_script(home, folder):
    home.write(folder / "go.sh", SCRIPT).chmod(0o755)
    home.write(folder / ".env", f"KEY={KEY}\n")
    home.write(folder / "node_modules/dep/it.sh", "DEP=found\n")


def test_no_credential_file_is_copied_or_stored(home, ship):
    names = (".env", "scripts/.env.local", "prod.env", ".ENV", ".env.bak", ".netrc", "id_ed25519")
    files = dict.fromkeys((*names, "credentials.json", "secrets/db", "a.p12", "tls.key"), KEY) | {
        ".npmrc": f"//registry.example.com/:_authToken={KEY}\n",
        "config.json": "\ufeff" + json.dumps({"apiKey": KEY}),
        "settings.yaml": f"github:\r\n  token: {KEY}\r\n",
        ".my.cnf": f"[client]\npassword={KEY}\n",
        "call.py": f'import os\n\nprint(get("{KEY}"))\n',
        "examples/secret.yaml": f"password: {KEY}\n",
        "secrets.sh": f"#!/bin/sh\n\nexport API_KEY={KEY}\n",
        "state.json": json.dumps({"cookies": [{"name": "sid", "value": KEY, "path": "/"}]}),
        "deploy": f"{fakes.key_marker('BEGIN')}\n{KEY}\n{fakes.key_marker('END')}\n",
    }
    own = sorted(home.write(ship[0].parent / name, text) for name, text in files.items())
    assert "ship/.env is a credential" in sync(home).err
    assert holders(home, KEY) == own
    assert sync(home).err == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terraform.tfvars", 'region = "eu"\ndb_password = "{}"\n'),
        (".my.cnf", "[client]\npassword={}\n"),
        ("key.txt", "{}\n"),
        ("state.json", '{{"refresh_token": "{}"}}'),
    ],
)
def test_a_key_of_no_known_shape_is_told_by_its_name(home, ship, name, text):
    key = fakes.noise(32, "0123456789abcdef")
    own = home.write(ship[0].parent / name, text.format(key))
    sync(home)
    assert holders(home, key) == [own]


def test_a_key_in_the_skills_text_is_not_copied_into_a_git_repository(home, ship):
    home.git(home / ".agents", "init", "-q")
    ship[0].write_text(f"{ship[0].read_text()}Log in with {KEY}\n")
    assert "seems to hold a key" in sync(home, fails=True).err
    assert holders(home, KEY) == [ship[0]]
    home.cli("skills", "resolve", "ship", "--keep", ship[0].parent, "--yes")
    assert KEY in ship[1].read_text()


def test_files_that_only_resemble_credentials_are_copied(home, ship):
    files = {
        ".env.example": "KEY=\n",
        ".npmrc": "save-exact=true\n",
        "config.json": '{"apiKey": "YOUR_API_KEY", "max_token": 4000}',
        "tokens.json": '{"color": "#fff"}',
        "secrets.py": "import os\n",
        "format.md": f"A token looks like ghp_{'x' * 36}.\n",
        "templates/secret.yaml": "stringData:\n  password: CHANGE_ME\n",
        "credentials.md": f"A key starts with {fakes.key_marker('BEGIN')}.\n",
        "ca.pem": "-----BEGIN CERTIFICATE-----\n",
    }
    for name, text in files.items():
        home.write(ship[0].parent / name, text)
    sync(home)
    assert {name: (home / LIBRARY / "ship" / name).read_text() for name in files} == files


def test_a_key_that_is_replaced_in_one_of_our_copies_alone_is_named(home, ship):
    add_script(home, ship[0].parent)
    sync(home)
    (ship[1].parent / ".env").unlink()
    home.write(ship[1].parent / ".env", "KEY=new\n")
    assert f"{SHARED}/ship/.env differs" in sync(home).err


def test_a_key_put_into_synced_settings_stays_in_that_copy(home, ship):
    own = home.write(ship[0].parent / "config.json", '{"apiKey": ""}')
    ship[0].write_text(skill_text(body="Read config.json.\n"))
    sync(home)
    own.write_text(json.dumps({"apiKey": KEY}))
    sync(home)
    assert holders(home, KEY) == [own]
    assert KEY in (ship[1].parent / "config.json").read_text()


def test_a_copy_in_dotfiles_runs_and_gives_git_no_credential(home):
    home.allow("skills")
    dotfiles = home.repo("me/dotfiles")
    (home / ".agents").symlink_to(dotfiles)
    folder = home.write(f"{CLAUDE}/ship/SKILL.md", skill_text()).parent
    add_script(home, folder)
    before = home.files()
    sync(home)
    assert output_of(home / SHARED / "ship/go.sh") == f"{KEY} found"
    assert holders(home, KEY) == [folder / ".env"]
    untracked = home.git(dotfiles, "ls-files", "--others", "--exclude-standard")
    assert untracked.split() == ["skills/ship/SKILL.md", "skills/ship/go.sh"]
    home.cli("undo")
    assert home.files() == before


def test_an_edit_that_replaces_our_link_is_kept_and_stays_out_of_git(home, ship):
    home.git(home / ".agents", "init", "-q")
    add_script(home, ship[0].parent)
    sync(home)
    (edited := ship[1].parent / ".env").unlink()
    edited.write_text("KEY=other\n")
    sync(home)
    assert holders(home, "KEY=other") == [edited]
    assert ".env" not in home.git(home / ".agents", "status", "--porcelain", "-uall")


@pytest.mark.parametrize("name", [".venv", "scripts/venv"])
def test_a_copy_runs_in_the_originals_virtual_environment(home, ship, name):
    venv.create(ship[0].parent / name, symlinks=True)
    packages = "lib/python{}.{}/site-packages".format(*sys.version_info)
    home.write(ship[0].parent / name / packages / "dep.py", "print('found at last')")
    sync(home)
    assert output_of(ship[1].parent / name / "bin/python", "-c", "import dep") == "found at last"
    assert b"found at last" not in home.stored()


def test_copies_keep_the_modes_of_files_and_folders_and_follow_a_change(home, ship):
    folder = home.write(f"{CLAUDE}/own/SKILL.md", skill_text("own")).parent
    home.write(folder / "private/notes.md", "Mine")
    home.write(folder / "go.sh", "exit 0")
    modes = {".": 0o700, "private": 0o750, "private/notes.md": 0o600, "go.sh": 0o700}
    for wanted in (modes, modes | {".": 0o755, "private": 0o700, "private/notes.md": 0o640}):
        for name, mode in wanted.items():
            (folder / name).chmod(mode)
        sync(home)
        for shelf in (CLAUDE, SHARED, LIBRARY):
            assert {name: mode_of(home / shelf / "own" / name) for name in wanted} == wanted
    home.cli("undo")
    assert {name: mode_of(home / SHARED / "own" / name) for name in modes} == modes


def test_links_go_with_the_credential_and_the_packages(home, ship):
    add_script(home, ship[0].parent)
    sync(home)
    assert (ship[1].parent / ".env").is_symlink()
    (ship[0].parent / ".env").unlink()
    shutil.rmtree(ship[0].parent / "node_modules")
    sync(home)
    assert sorted(path.name for path in ship[1].parent.iterdir()) == ["SKILL.md", "go.sh"]


@pytest.mark.parametrize("shelf", [CLAUDE, SHARED, LIBRARY])
def test_forgetting_leaves_the_original_working_wherever_its_key_stood(home, ship, shelf):
    add_script(home, home / shelf / "ship")
    sync(home)
    home.cli("forget", "--all", "--yes")
    assert output_of(ship[0].parent / "go.sh") == f"{KEY} found"
    assert holders(home, KEY) == [ship[0].parent / ".env"]
    assert not (home / ".agents").exists()


def test_forgetting_keeps_a_key_that_leaves_the_library_private_and_out_of_git(home):
    home.allow("skills")
    (home / ".claude").symlink_to(dotfiles := home.repo("me/dotfiles"))
    add_script(home, home.write(f"{LIBRARY}/ship/SKILL.md", skill_text()).parent)
    sync(home)
    home.cli("forget", "--all", "--yes")
    assert holders(home, KEY) == [dotfiles / "skills/ship/.env"]
    assert mode_of(dotfiles / "skills/ship/.env") == 0o600
    assert ".env" not in home.git(dotfiles, "status", "--porcelain", "-uall")
