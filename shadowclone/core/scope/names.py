"""Scopes as strings: `global`, `host/owner`, `host/owner/repository` or `local:/folder`."""

import posixpath
import re
from urllib.parse import urlsplit

GLOBAL = "global"
LOCAL = "local:"
UNKNOWN_FOLDER = "/unknown-folder"

FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
"""Hosts on which every name in a path is somebody's."""

# What other servers put in a path, and what people call the folder that holds all they have.
_NO_OWNER = re.compile(
    r"[_+]?git(?:root|olite|ea|lab|hub|web)?|(?:git[-_]?)?repo(?:s|sitory|sitories)?|bitbucket|stash"
    r"|scm|tfs|defaultcollection|gerrit|plugins|gitiles|[arp]|v\d|\d+|srv|var|opt|usr|local|lib|www"
    r"|pub|data|share|shared|storage|volume\d*|home|homes|users|groups|mnt|media|backups?|bare"
    r"|mirrors?|code|src|source|work|projects|clients|customers"
)
_ACCOUNTS = ("home", "homes", "users", "mnt", "media", "volumes")
_HOST_ALIASES = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
    "vs-ssh.visualstudio.com": "dev.azure.com",
}


def local(folder: str) -> str:
    """Return the `local:` scope of a folder."""
    path = posixpath.normpath("/" + folder.replace("\\", "/").lstrip("/"))
    return LOCAL + path.encode(errors="replace").decode()


def is_local(scope: str) -> bool:
    return scope.startswith(LOCAL)


def can_be_looked_up(folder: str) -> bool:
    """Return whether a folder that a transcript names is a path that the disk can be asked for."""
    return folder.startswith("/") and "\0" not in folder


def unknown(source: str, session: str) -> str:
    """Return a scope for a session whose folder is not known.

    Each session has its own, since two unknown folders may be two owners'.
    """
    return local(f"{UNKNOWN_FOLDER}/{source}/{re.sub(r'[^A-Za-z0-9_-]', '_', session)}")


def is_unknown(scope: str) -> bool:
    return contains(LOCAL + UNKNOWN_FOLDER, scope)


def slug_of(folder: str) -> str:
    """Return the name that Cursor gives a folder's project. Several folders can share one."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")


def owner_of(scope: str) -> str:
    """Return the owner of a repository or a folder: the boundary that evidence never crosses.

    That is a repository's parent. A folder, or an address that names no owner, is its own owner.
    """
    host, *parents = scope.split("/")[:-1] or [scope]
    if parents[-1:] == ["_git"]:
        parents.pop()
    if is_local(scope) or not parents:
        return scope
    is_account = len(parents) > 1 and parents[-2] in _ACCOUNTS
    if host not in FORGES and (is_account or _NO_OWNER.fullmatch(parents[-1])):
        return scope
    return "/".join([host, *parents])


def top_of(scope: str) -> str:
    """Return the widest scope around this one, short of `global`. It may hold several owners."""
    return scope if is_local(scope) else "/".join(scope.split("/")[:2])


def contains(outer: str, inner: str) -> bool:
    return outer in (GLOBAL, inner) or inner.startswith(outer.rstrip("/") + "/")


def around(scope: str, other: str) -> str:
    """Return the narrowest scope that holds both, or the first if they have different owners."""
    if contains(scope, other) or is_local(scope) or is_local(other):
        return scope
    if contains(other, scope):
        return other
    return owner_of(scope) if owner_of(scope) == owner_of(other) else scope


def widening(scope: str) -> list[str]:
    """Return the scopes that contain this one, widest first, and then itself."""
    parts = [] if scope == GLOBAL else scope.split("/")
    return [GLOBAL, *("/".join(parts[:count]) for count in range(2, len(parts) + 1))]


def from_remote(url: str) -> str | None:
    """Return the scope of a remote in any of git's spellings, less credentials.

    None if the remote is a path.
    """
    scheme, separator, rest = url.strip().partition("://")
    if separator:
        if scheme.lower() == "file":
            return None
        # People paste passwords holding "/" and "@" unescaped, so cut at the last "@".
        location = rest.rpartition("@")[2]
    else:
        # Git's short form, `host:path`, is no URL. One letter before the colon is a drive.
        host, colon, path = scheme.rpartition("@")[2].partition(":")
        if not colon or len(host) < 2 or "/" in host:
            return None
        location = f"{host}/{path}"
    try:
        split = urlsplit(f"//{location}")
        host, _ = split.hostname or "", split.port  # Raises if a path stands where the port does.
    except ValueError:
        return None
    path = split.path.lower().rstrip("/").removesuffix(".git").replace(" ", "%20")
    parts = [part for part in path.split("/") if part not in ("", ".", "..", "~")]
    host, parts = _without_transport(host, parts)
    if not parts or not re.fullmatch(r"\w[\w.-]*", host):
        return None
    return "/".join([host, *parts])


def from_host(host: str) -> str:
    """Return what a host stands for: itself, or an owner, as `acme.visualstudio.com` does."""
    host, parts = _without_transport(host, [])
    return "/".join([host, *parts])


def _without_transport(host: str, parts: list[str]) -> tuple[str, list[str]]:
    """Drop what a forge adds to a host or a path for one protocol only."""
    host = host.lower().removeprefix("www.")
    host = _HOST_ALIASES.get(host, host)
    if host.endswith(".visualstudio.com"):
        parts = [host.partition(".")[0], *(p for p in parts if p != "defaultcollection")]
        host = "dev.azure.com"
    if host == "dev.azure.com":
        return host, [part for part in parts if part not in ("v3", "_git")]
    if len(parts) == 3 and parts[0] == "scm":
        return host, parts[1:]
    return host, parts
