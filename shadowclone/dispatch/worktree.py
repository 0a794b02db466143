"""A fresh worktree of one commit, with two git folders: the agent's and ours.

`git worktree add` would share the user's branches, config and hooks with the agent. These borrow
only the user's objects. We never run git on the agent's folder once the agent has had it.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.git import git
from shadowclone.core.text import valid_unicode
from shadowclone.core.user_files import read_bytes
from shadowclone.deliver.installs.repository import exclude_patterns
from shadowclone.dispatch.repository import Repository


class Worktree:
    def __init__(self, paths: Paths, repository: Repository, place: Path) -> None:
        self._paths, self._repository = paths, repository
        self.folder, self.ours = place.resolve() / "work", place.resolve() / "git"

    def create(self, shared: tuple[str, ...]) -> None:
        source, commit = self._repository.folder, self._repository.commit
        self.remove()
        self.folder.mkdir(parents=True)
        hashes = "sha256" if len(commit) == 64 else "sha1"
        start = ("init", "-q", "--template=", f"--object-format={hashes}", "-b", "work")
        git(self._paths, self.folder, *start)
        git(self._paths, self.folder, *start, "--bare", self.ours)
        links = self._link(shared)
        common = self._repository.objects.parent
        excludes = exclude_patterns(source, [source / name for name in links]).encode()
        excludes += read_bytes(common / "info/exclude") or b""
        for folder in (self.folder / ".git", self.ours):
            (folder / "objects/info/alternates").write_text(f"{self._repository.objects}\n")
            (folder / "info").mkdir()
            (folder / "info/exclude").write_bytes(excludes)
            if (common / "shallow").exists():
                shutil.copy(common / "shallow", folder)
        if git(self._paths, source, "config", "--default=", "filter.lfs.clean"):
            git(self._paths, self.folder, "config", "lfs.storage", common / "lfs")
            self.git("config", "lfs.storage", common / "lfs")
        git(self._paths, self.folder, "reset", "-q", "--hard", commit)

    @contextmanager
    def copy(self, tree: str, shared: tuple[str, ...]) -> Iterator[Path]:
        """Yield a copy of one snapshot, and throw it away with whatever a check did to it."""
        copy = Worktree(self._paths, self._repository, self.ours.parent / "check")
        try:
            copy.create(shared)
            (copy.ours / "objects/info/alternates").write_text(f"{self.ours / 'objects'}\n")
            copy.git("read-tree", self._repository.commit)
            copy.git("read-tree", "-u", "--reset", tree)
            yield copy.folder
        finally:
            remove_folder(copy.ours.parent)

    def remove(self) -> None:
        for folder in (self.folder, self.ours):
            remove_folder(folder)

    def git(self, *arguments: str | Path, given: str = "") -> str:
        where = (f"--git-dir={self.ours}", f"--work-tree={self.folder}")
        return git(self._paths, self.folder, *where, *arguments, given=given)

    def snapshot(self) -> str:
        """Return the git tree of what the folder holds now, less what is ignored."""
        (self.ours / "index.lock").unlink(missing_ok=True)
        self.git("read-tree", self._repository.commit)
        # Git would start itself inside a nested repository, whose config the agent can write.
        tracked = (each.split("\t", 1) for each in self._list("--stage"))
        files = [name for mode, name in tracked if not mode.startswith("160000")]
        files += [n for n in self._list("--others", "--exclude-standard") if not n.endswith("/")]
        kept = [name for name in files if self._is_file(name)]
        self.git(
            "update-index", "--force-remove", "-z", "--stdin", given=_listed({*files} - {*kept})
        )
        self.git("update-index", "--add", "--replace", "-z", "--stdin", given=_listed({*kept}))
        return self.git("write-tree")

    def holds_more(self, since: float) -> bool:
        """Return whether there is work that no snapshot has. Newer ignored files count."""
        entries = (each.split("\t", 1) for each in self._list("--stage"))
        submodules = (self.folder / name for mode, name in entries if mode.startswith("160000"))
        ignored = self._list("--others", "--ignored", "--exclude-standard")
        own_git = self.folder / ".git"
        heads = {each.read_text().strip() for each in own_git.glob("refs/**/*") if each.is_file()}
        return (
            heads != {self._repository.commit}
            or any(name.endswith("/") for name in self._list("--others", "--exclude-standard"))
            or any(each.is_dir() and any(each.iterdir()) for each in submodules)
            or any((self.folder / name).lstat().st_mtime > since for name in ignored)
        )

    def changed(self, tree: str, since: str | None = None) -> list[str]:
        names = self.git(
            "diff-tree", "-r", "-z", "--name-only", since or self._repository.commit, tree
        )
        return [valid_unicode(name) for name in names.split("\0") if name]

    def diff(self, tree: str) -> str:
        return valid_unicode(
            self.git("diff-tree", "-p", "--no-textconv", self._repository.commit, tree)
        )

    def _link(self, shared: tuple[str, ...]) -> list[str]:
        found = self._repository.shared_folders(shared)
        for name, source in found.items():
            _mirror(source, self.folder / name, source)
        return list(found)

    def _list(self, *options: str) -> list[str]:
        return [name for name in self.git("ls-files", "-z", *options).split("\0") if name]

    def _is_file(self, name: str) -> bool:
        path = self.folder / name
        is_direct = os.path.realpath(path.parent) == str(path.parent)
        return is_direct and (path.is_symlink() or path.is_file())


def _mirror(source: Path, target: Path, top: Path) -> None:
    """Make a folder of links to `source`, so that tools can keep their caches in it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not source.is_dir():
        target.symlink_to(source)
        return
    target.mkdir()
    for entry in source.iterdir():
        if entry.is_symlink() and not entry.resolve().is_relative_to(top.resolve()):
            # A workspace's own package, which must lead into the worktree and not the checkout.
            (target / entry.name).symlink_to(os.readlink(entry))
        elif entry.name.startswith("@"):
            _mirror(entry, target / entry.name, top)
        elif not entry.name.startswith((".cache", ".vite", ".tmp")):
            (target / entry.name).symlink_to(entry)


def remove_folder(folder: Path) -> None:
    """Delete a folder, even with the read-only folders that tools such as Go leave in it."""
    for parent, folders, _ in os.walk(folder):
        for each in (Path(parent, name) for name in folders):
            if not each.is_symlink():
                each.chmod(0o700)
    if folder.exists():
        shutil.rmtree(folder)


def _listed(names: set[str]) -> str:
    return "".join(f"{name}\0" for name in sorted(names))
