"""Keeps what we put in a repository out of its commits."""

import os
import re
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.git import try_git
from shadowclone.core.scope import git_files
from shadowclone.deliver.installs.block import Markers


def root_of(paths: Paths, folder: Path) -> Path:
    folder = folder.resolve()
    return git_files.find_root(folder, paths.home.resolve()) or folder


def exclude_file(repo: Path) -> Path | None:
    return git_files.common_folder(repo) / "info/exclude" if (repo / ".git").exists() else None


def exclude_markers(name: str) -> Markers:
    return Markers(f"# shadowclone begin {name}", f"# shadowclone end {name}")


def exclude_patterns(repo: Path, files: list[Path]) -> str:
    names = sorted({name for file in files for name in _names(repo, file)})
    return "".join("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) + "\n" for name in names)


def require_private(paths: Paths, repo: Path, file: Path) -> None:
    """Refuse a file that git tracks, or would offer for a commit although we exclude it."""
    if exclude_file(repo) is None:
        return
    # A link that came with the repository could lead anywhere.
    links = [str(p.relative_to(repo)) for p in file.parents if repo in p.parents and p.is_symlink()]
    names = _names(repo, file)
    advice = "so nothing personal may go there. Make it global instead."
    tracked = _git(paths, repo, "--literal-pathspecs", "ls-files", "-z", "--", *names, *links)
    if tracked:
        raise UserError(f"{file} is tracked by git, {advice}")
    # Git does not answer for a path beyond a link, and the last name is the real one.
    asked = "" if links and len(names) == 1 else names[-1] + "\0"
    verdict = _git(paths, repo, "check-ignore", "-v", "-z", "--no-index", "--stdin", given=asked)
    if verdict and verdict.split("\0")[2].startswith("!"):
        raise UserError(f"A .gitignore asks for {file} to be committed, {advice}")


def is_private(paths: Paths, repo: Path, file: Path) -> bool:
    """Return whether a file lies inside the repository and can be kept out of its commits."""
    try:
        require_inside_repo(repo, file)
        require_private(paths, repo, file)
    except UserError:
        return False
    return True


def require_inside_repo(repo: Path, copy: Path) -> None:
    """Refuse a file that a link would put outside the repository."""
    if not copy.resolve().is_relative_to(repo):
        raise UserError(f"{copy} leads out of {repo}, where others may read it. Make it global.")


def is_tracked(paths: Paths, file: Path) -> bool:
    """Return whether git tracks the file, as it may a global one in a repository of dotfiles."""
    real = file.resolve()
    root = next((folder for folder in real.parents if (folder / ".git").exists()), None)
    return bool(root and real.exists() and _git(paths, root, "ls-files", "--", f":(literal){real}"))


def _names(repo: Path, file: Path) -> list[str]:
    spellings = dict.fromkeys([file, Path(os.path.realpath(file))])
    return [str(each.relative_to(repo)) for each in spellings if each.is_relative_to(repo)]


def _git(paths: Paths, repo: Path, *arguments: str, given: str = "") -> str:
    done = try_git(paths.environ, repo, *arguments, given=given, seconds=30)
    if done.code > 1:  # 1 only means that nothing matched.
        raise UserError(f"git cannot say what is tracked in {repo}. Check with: git status")
    return done.stdout
