"""Asks git and ssh what a remote stands for. Neither opens a connection to answer."""

import re
from collections.abc import Mapping
from pathlib import Path

from shadowclone.core.git import try_git
from shadowclone.core.processes.programs import run_program
from shadowclone.core.text import valid_unicode

_SECONDS = 5


def ask_git(environ: Mapping[str, str], git_folder: Path) -> dict[str, list[str]] | None:
    """Return each remote's URLs after `insteadOf` and includes, or None if git cannot say."""
    # Listing remotes starts none of the programs that a repository's config can name.
    done = try_git(environ, Path("/"), f"--git-dir={git_folder}", "remote", "-v", seconds=_SECONDS)
    if done.code:
        return None
    listing = valid_unicode(done.stdout)
    urls: dict[str, list[str]] = {}
    for name, url in re.findall(r"(?m)^(.+?)\t(.+) \((?:fetch|push)\)", listing):
        urls.setdefault(name, []).append(url)
    return urls


def ask_ssh(environ: Mapping[str, str], config: Path, alias: str) -> str | None:
    """Return the host that an alias stands for, or None if ssh cannot say."""
    if not config.is_file():
        return alias
    # Without -F, ssh reads the account's home and not $HOME.
    command = ["ssh", "-G", "-F", str(config), "-o", "CanonicalizeHostname=no", "--", alias]
    done = run_program(command, environ, Path("/"), seconds=_SECONDS)
    named = re.search(r"(?m)^hostname (\S+)", valid_unicode(done.stdout))
    return named[1] if named and not done.code else None
