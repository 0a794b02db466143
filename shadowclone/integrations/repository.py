"""Keeps what we put in a repository out of its commits."""

import os
import re
import subprocess
from pathlib import Path

from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.integrations.block import Markers
from shadowclone.scope import git


def root_of(paths: Paths, folder: Path) -> Path:
    folder = folder.resolve()
    return git.find_root(folder, paths.home.resolve()) or folder


def exclude_file(repo: Path) -> Path | None:
    return git.common_folder(repo) / "info/exclude" if (repo / ".git").exists() else None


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


def require_own(repo: Path, copy: Path) -> None:
    if not copy.resolve().is_relative_to(repo):
        raise UserError(f"{copy} leads out of {repo}, where others may read it. Make it global.")


def is_tracked(paths: Paths, file: Path) -> bool:
    """Whether a global file lies in a repository of dotfiles."""
    real = file.resolve()
    root = next((folder for folder in real.parents if (folder / ".git").exists()), None)
    return bool(root and real.exists() and _git(paths, root, "ls-files", "--", f":(literal){real}"))


def _names(repo: Path, file: Path) -> list[str]:
    spellings = dict.fromkeys([file, Path(os.path.realpath(file))])
    return [str(each.relative_to(repo)) for each in spellings if each.is_relative_to(repo)]


def _git(paths: Paths, repo: Path, *arguments: str, given: str = "") -> str:
    # A repository's config could name a program for git to run.
    command = ["git", "-C", str(repo), "-c", "core.fsmonitor=false", *arguments]
    environ = {k: v for k, v in paths.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        done = subprocess.run(
            command, input=given, env=environ, capture_output=True, text=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        done = None
    if done is None or done.returncode > 1:
        raise UserError(f"git cannot say what is tracked in {repo}. Check with: git status")
    return done.stdout
