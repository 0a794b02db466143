import json
import os
import subprocess

import pytest

from tests.home import Home

FILE = "shadowclone-rules.jsonl"


class Machine(Home):
    """A further home. Using any of its attributes makes it the one that commands run in."""

    def __getattribute__(self, name):
        path = vars(self).get("path") if name != "__dict__" else None
        if path:
            os.environ.update(HOME=str(path), SHADOWCLONE_HOME=str(path / "state"))
            os.chdir(path)
        return super().__getattribute__(name)

    def remember(self, text, scope="global"):
        self.cli("remember", text, "--scope", scope)
        return self.id_of(text)

    def learn(self, rebuild=False):
        self.allow()
        return super().learn(rebuild)

    def id_of(self, text):
        return next(rule["id"] for rule in self.everything() if rule["text"] == text)

    def everything(self):
        return self.cli("rules", "--all", "--json").json

    def texts(self, status="active"):
        return {rule["text"] for rule in self.everything() if rule["status"] == status}

    def join(self, remote, *options):
        return self.cli("sync", "init", remote.path, "--yes", *options)

    def sync(self, **expected):
        return self.cli("sync", "--yes", **expected)


class Remote:
    """A bare repository, which a test can also change as a person with a clone would."""

    def __init__(self, home, path):
        self.path, self._home = path, home
        path.mkdir()
        self.git("init", "-q", "--bare", "--template=", "-b", "main")

    def git(self, *arguments):
        return self._home.git(self.path, *arguments)

    def text(self):
        return self.git("show", f"main:{FILE}")

    def records(self):
        return [json.loads(line) for line in self.text().splitlines()[1:]]

    def head(self):
        return self.git("rev-parse", "main").strip()

    def history(self):
        """Every object that it has ever been sent."""
        command = ["git", "-C", self.path, "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, capture_output=True).stdout.decode(errors="replace")

    def commit(self, change):
        work = self.path.with_name(f"clone-{len(list(self.path.parent.iterdir()))}")
        self.git("clone", "-q", "--template=", ".", work)
        change(work)
        for step in (
            ("add", "-A"),
            ("commit", "-qm", "By hand"),
            ("push", "-q", "origin", "HEAD:main"),
        ):
            self._home.git(work, *step)

    def rewrite(self, change):
        self.commit(lambda work: (work / FILE).write_bytes(change(self.text()).encode()))


@pytest.fixture
def machine(home, capsys):
    made = []

    def make(name):
        (path := home.path.with_name(name)).mkdir()
        made.append(Machine(path, capsys))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def remote(home):
    return Remote(home, home / "rules.git")


@pytest.fixture
def plain_flows(monkeypatch):
    """Flows and tasks are called as functions, which spares a test Prefect's bookkeeping."""
    from prefect import Flow, Task  # Late, since its environment must be sealed first.

    for kind in (Flow, Task):
        monkeypatch.setattr(kind, "__call__", lambda work, *given: work.fn(*given))
    monkeypatch.setattr("shadowclone.flows.recording._publish", lambda *_: None)


@pytest.fixture
def pair(machine, remote, plain_flows):
    """Two machines that share the remote, and one rule."""
    laptop, desk = machine("laptop"), machine("desk")
    rule = laptop.remember("Use uv, not pip")
    laptop.join(remote)
    desk.join(remote)
    return laptop, desk, rule
