"""A checkout's remotes as git and ssh understand them, with their answers kept for hooks."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from shadowclone.core.scope import git_files, names
from shadowclone.core.scope.addresses import SSH, address_of, has_public_host, host_of, scope_in

# Where people push a copy of a repository. These say nothing about whose code it is.
_COPIES = re.compile(
    r"(?:my|fork|mine|me$|personal|mirror|backup|deploy|heroku|dokku|prod|staging).*", re.I
)

Listing = dict[str, list[str]]
"""Each remote's addresses, with the one that it fetches from first."""


class Checkout(NamedTuple):
    """What a work tree's remotes say about which repository it is."""

    spellings: list[str]
    """The addresses of its own repository. The first one names it."""
    addresses: list[str]
    """The addresses of all its remotes, and the `local:` folder of any that is a path."""
    is_fork: bool
    """Whether a further remote belongs to another owner."""
    is_certain: bool
    """False if an address is not plain, and git could not say what it stands for."""


class Remotes:
    """Reads the remotes of checkouts, asking git and ssh where the config alone is unclear."""

    def __init__(
        self,
        environ: Mapping[str, str],
        kept: Path | None = None,
        ssh_config: Path | None = None,
        *,
        afresh: bool = False,
    ) -> None:
        """Load the answers saved in the file `kept`. Without that file, none are kept.

        Aliases are resolved only with `ssh_config`. Unless answers are wanted `afresh`, a program
        is asked only about an address that cannot be understood as it is written, and only once.
        """
        self._environ, self._kept, self._ssh_config = environ, kept, ssh_config
        self._afresh = afresh
        self._saved: Any = {}
        with contextlib.suppress(OSError, ValueError):
            self._saved = json.loads(kept.read_bytes()) if kept else {}
        self._listings: dict[str, list[Listing]] = dict(self._saved.get("repositories", {}))
        self._hosts: dict[str, str] = dict(self._saved.get("hosts", {})) if ssh_config else {}
        self._asked: set[str] = set()
        self._ahead: dict[Path, Listing | None] = {}
        self._aliases: dict[str, str] = {}

    def ask_ahead(self, roots: Iterable[Path]) -> None:
        """Ask git about several work trees at once, so that `of` need not wait for each in turn."""
        from concurrent.futures import ThreadPoolExecutor

        from shadowclone.core.scope.lookup import ask_git

        folders = list(set(map(git_files.common_folder, roots)))
        with ThreadPoolExecutor() as threads:
            answers = threads.map(partial(ask_git, self._environ), folders)
            self._ahead = dict(zip(folders, answers, strict=True))

    def of(self, root: Path) -> Checkout:
        """Return the remotes of the work tree at `root`."""
        written, answer = self._look_up(root)
        answered = written if answer is None else answer
        remotes = {name: _joined(written.get(name, []), found) for name, found in answered.items()}
        hosted = {name: found for name, found in remotes.items() if not names.is_local(found[0])}
        own = next((name for name in ("origin", "upstream", *hosted) if name in hosted), "")
        owners = {
            _owner_name(answered[name][0])
            for name in hosted
            if name == own or not _COPIES.fullmatch(name)
        }
        every = dict.fromkeys(address for found in remotes.values() for address in found)
        fetched = {each[own][0].removeprefix(SSH) for each in (written, answered) if own in each}
        spellings = [each for each in hosted.get(own, []) if scope_in(each) in fetched]
        return Checkout(spellings, list(every), len(owners) > 1, answer is not None)

    def scope_of(self, address: str) -> str:
        """Return the repository's name: under its real host, if it is written with an alias."""
        real = self.resolved(address)[-1]
        is_clearer = has_public_host(real) and not has_public_host(address)
        return scope_in(real if is_clearer or host_of(real) in names.FORGES else address)

    def resolved(self, address: str) -> list[str]:
        """Return the address with its real host too. It keeps `ssh:` while that is in doubt."""
        if not address.startswith(SSH) or self._ssh_config is None:
            return [address]
        alias, _, path = scope_in(address).partition("/")
        is_unclear = alias not in self._hosts and alias not in names.FORGES
        if (self._afresh or is_unclear) and alias not in self._asked:
            from shadowclone.core.scope.lookup import ask_ssh

            self._asked.add(alias)
            if host := ask_ssh(self._environ, self._ssh_config, self._aliases.get(alias, alias)):
                self._hosts[alias] = host
        real = names.from_remote(f"ssh://{self._hosts.get(alias, '')}/{path}")
        return [scope_in(address), real] if real and has_public_host(real) else [address]

    def keep(self) -> None:
        """Save the answers of git and ssh to the `kept` file, if they have changed."""
        answers = {"repositories": self._listings, "hosts": self._hosts}
        if self._kept is None or answers == {key: self._saved.get(key, {}) for key in answers}:
            return
        draft = self._kept.with_name(f"{self._kept.name}.{os.getpid()}")
        with contextlib.suppress(OSError):  # They can be asked again.
            try:
                draft.write_text(json.dumps(answers))
                draft.replace(self._kept)
            finally:
                draft.unlink(missing_ok=True)

    def _look_up(self, root: Path) -> tuple[Listing, Listing | None]:
        """Return the remotes as they are written, and as git understands them if that is known."""
        folder = git_files.common_folder(root)
        urls, has_includes = git_files.written_remotes(root)
        written, key = self._listing(root, urls), str(folder)
        is_kept = self._listings.get(key, [None])[0] == written
        is_plain = not has_includes and all(
            url.startswith(("/", ".")) or has_public_host(address_of(url) or "")
            for found in urls.values()
            for url in found
        )
        if key not in self._asked and (self._afresh or not (is_kept or is_plain)):
            from shadowclone.core.scope.lookup import ask_git

            self._asked.add(key)
            answer = (
                self._ahead[folder] if folder in self._ahead else ask_git(self._environ, folder)
            )
            if answer is not None:
                answered, is_kept = self._listing(root, answer), True
                self._listings[key] = [written, answered]
                if is_plain and answered == written:
                    del self._listings[key]
        if is_kept:
            return written, self._listings.get(key, [written])[-1]
        return written, written if is_plain else None

    def _listing(self, root: Path, urls: dict[str, list[str]]) -> Listing:
        listing: Listing = {}
        for name, url in ((name, url) for name, found in urls.items() for url in found):
            if address := address_of(url):
                # An address is in lower case, and ssh matches an alias as it is spelled.
                spelled = re.search(re.escape(host_of(address)), url.rpartition("@")[2], re.I)
                self._aliases.setdefault(host_of(address), spelled[0] if spelled else "")
            elif ":" not in (path := url.removeprefix("file://")):
                address = names.local(os.path.realpath(root / path))
            if address and address not in listing.setdefault(name, []):
                listing[name].append(address)
        self._aliases = {alias: spelled for alias, spelled in self._aliases.items() if spelled}
        return listing


def _joined(written: list[str], answered: list[str]) -> list[str]:
    """Merge a remote's addresses as written with those that git gave, its own address first.

    A public host that git rewrites, to a mirror or an alias, is still the repository's own.
    """
    rewritten = [scope_in(each) for each in written if each not in answered]
    leads = bool(written) and written[0] not in answered and has_public_host(written[0])
    return rewritten + answered if leads else answered + rewritten


def _owner_name(address: str) -> str:
    """Return an address's owner without the host, for which each remote may have another alias."""
    return names.owner_of(scope_in(address)).partition("/")[2]
