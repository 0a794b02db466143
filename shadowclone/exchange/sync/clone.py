"""Reads and writes the rules' file in a remote, with the user's own git.

Nothing is ever checked out, so no path, link, filter or hook in the remote can act here.
"""

import shutil
from pathlib import Path

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UnsuccessfulError, UserError
from shadowclone.core.git import output_of, try_git
from shadowclone.core.ids import short_id
from shadowclone.core.processes.programs import NOT_RUN, Completed
from shadowclone.exchange.sync.records import FILE, MAX_BYTES

_NETWORK_SECONDS = 120
# A commit would otherwise name the user, their machine and their time zone.
_NOBODY = {
    "TZ": "UTC",
    **{f"GIT_{role}_NAME": "shadowclone" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "sync@shadowclone.invalid" for role in ("AUTHOR", "COMMITTER")},
}


class Clone:
    """The newest commit of a remote, in a folder that lasts until `discard`."""

    def __init__(self, paths: Paths, url: str) -> None:
        self._paths, self._url = paths, url
        self._folder = paths.clones / short_id(url)
        self._branch, self._others = "", list[str]()
        self.commit = ""
        """Empty while the remote is."""

    def fetch(self) -> bytes:
        """Return the content of the rules' file, which is empty if there is none."""
        self.discard()
        self._folder.mkdir(parents=True)
        options = (
            "--quiet",
            "--bare",
            "--no-local",
            "--depth=1",
            "--no-single-branch",
            "--no-tags",
        )
        done = self._try("clone", *options, "--template=", "--", self._url, ".")
        if done.code:
            raise self._failure(done, "The remote cannot be reached, so nothing was exchanged.")
        listing = self._git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads")
        branches = dict(line.split(" ") for line in listing.splitlines())
        head = self._in_clone("symbolic-ref", "HEAD").stdout.strip()
        # A bare repository's HEAD may name a branch that nobody has pushed.
        likely = (each for each in (head, "refs/heads/main", *sorted(branches)) if each in branches)
        self._branch = next(likely, head or "refs/heads/main")
        self.commit = branches.get(self._branch, "")
        entries = self._git("ls-tree", "-z", self.commit).split("\0")[:-1] if self.commit else []
        self._others = [each for each in entries if each.partition("\t")[2] != FILE]
        ours = next((each for each in entries if each not in self._others), None)
        return self._read(*ours.split()[:3:2]) if ours else b""

    def push(self, text: str) -> None:
        """Commit the file beside whatever else the remote holds, and push. It never forces."""
        blob = self._git("hash-object", "-w", "--no-filters", "--stdin", given=text)
        entries = "".join(f"{each}\0" for each in (*self._others, f"100644 blob {blob}\t{FILE}"))
        tree = self._git("mktree", "-z", given=entries)
        parent = ("-p", self.commit) if self.commit else ()
        commit = self._git("commit-tree", "--no-gpg-sign", *parent, "-m", "Sync rules", tree)
        done = self._in_clone("push", "--quiet", "--", self._url, f"{commit}:{self._branch}")
        if done.code:
            raise self._failure(done, "The push failed. Your changes wait here for the next sync.")

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, mode: str, blob: str) -> bytes:
        if not mode.startswith("100"):
            raise UserError(
                f"In the remote, {FILE} is a link or a folder, so nothing was changed. "
                "Delete it there, and sync again."
            )
        if int(self._git("cat-file", "-s", blob)) > MAX_BYTES:
            raise UserError(
                f"The remote's {FILE} is larger than {MAX_BYTES >> 20} MB, so nothing was changed."
            )
        return self._git("cat-file", "blob", blob).encode(errors="surrogateescape")

    def _git(self, *arguments: str, given: str = "") -> str:
        return output_of(self._in_clone(*arguments, given=given), "git", self._folder)

    def _in_clone(self, *arguments: str, given: str = "") -> Completed:
        return self._try("--git-dir=.", *arguments, given=given)

    def _try(self, *arguments: str, given: str = "") -> Completed:
        environ = self._paths.environ | _NOBODY
        return try_git(environ, self._folder, *arguments, given=given, seconds=_NETWORK_SECONDS)

    def _failure(self, done: Completed, message: str) -> UnsuccessfulError:
        said = f"git is missing, or got no answer within {_NETWORK_SECONDS} seconds."
        try:
            if done != Completed(NOT_RUN):
                output_of(done, "git", Path())
        except UserError as error:
            said = str(error)
        return UnsuccessfulError(message, quoted=f"({self._url}) {said}")
