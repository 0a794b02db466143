"""Edits, deletions, syncs and undos in a seeded random order."""

import random
import shutil

import pytest

from shadowclone.cli.main import run
from tests.skills.conftest import CLAUDE, GEMINI, LIBRARY, SHARED, skill_text

SHELVES = (CLAUDE, SHARED, GEMINI, LIBRARY, ".codex/skills")


class User:
    """Every edit writes a new token. It may vanish only when the user deletes it somewhere."""

    def __init__(self, home, seed):
        self.home, self.random = home, random.Random(seed)
        self.wanted, self.made = set(), 0

    def token(self):
        self.made += 1
        self.wanted.add(token := f"token{self.made}x")
        return token

    def give_up(self, *files):
        text = "".join(file.read_text() for file in files if file.is_file())
        self.wanted = {token for token in self.wanted if token not in text}

    def any_folder(self):
        found = sorted(f.parent for s in SHELVES for f in (self.home / s).glob("*/SKILL.md"))
        return self.random.choice(found) if found else self.create()

    def create(self):
        folder = self.home / self.random.choice(SHELVES) / self.random.choice("ab")
        if not folder.exists():
            self.home.write(folder / "SKILL.md", skill_text(folder.name) + self.token() + "\n")
        return folder

    def edit(self):
        if (file := self.any_folder() / "SKILL.md").exists():
            lines = file.read_text().splitlines(keepends=True)
            lines.insert(self.random.randrange(4, len(lines)), self.token() + "\n")
            file.write_text("".join(lines))

    def add_file(self):
        file = self.any_folder() / self.random.choice(["one.md", "docs/two.md"])
        self.give_up(file)
        self.home.write(file, self.token()).chmod(self.random.choice([0o644, 0o755]))

    def delete_file(self):
        self.give_up(file := self.any_folder() / "one.md")
        file.unlink(missing_ok=True)

    def delete(self):
        self.give_up(*(folder := self.any_folder()).rglob("*"))
        shutil.rmtree(folder)

    def sync(self):
        command = ["skills", "sync", "--yes", self.random.choice(["--deletions", "--no-deletions"])]
        run(command)
        before = self.everything()
        run(command)
        assert self.everything() == before

    def undo(self):
        before = self.everything()
        if run(["undo"]):
            assert self.everything() == before
        self.home.allow("skills")

    def everything(self):
        files = (file for shelf in SHELVES for file in (self.home / shelf).rglob("*"))
        return {file: (file.read_text(), file.stat().st_mode) for file in files if file.is_file()}


@pytest.mark.parametrize("seed", range(12))
def test_no_byte_that_the_user_wrote_is_lost(home, seed, capsys):
    (home / ".gemini").mkdir()
    home.allow("skills")
    user = User(home, seed)
    steps = [
        user.create,
        user.edit,
        user.add_file,
        user.delete_file,
        user.delete,
        user.sync,
        user.undo,
    ]
    for step in [*user.random.choices(steps, [1, 5, 2, 1, 1, 6, 2], k=45), user.edit]:
        step()
        assert "Failed with" not in capsys.readouterr().err
        text = "".join(content for content, _ in user.everything().values())
        assert [token for token in user.wanted if token not in text] == []
    home.cli("forget", "--all", "--yes")
    text = "".join(file.read_text() for file in home.path.rglob("*") if file.is_file())
    assert user.wanted
    assert [token for token in user.wanted if token not in text] == []
