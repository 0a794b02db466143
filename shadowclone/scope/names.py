"""Scopes as strings: `global`, `host/owner`, `host/owner/repository` or `local:/folder`."""

import posixpath
import re

GLOBAL = "global"
LOCAL = "local:"
UNKNOWN_FOLDER = "/unknown-folder"

_HOST_ALIASES = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
    "vs-ssh.visualstudio.com": "dev.azure.com",
}


def local(folder: str) -> str:
    path = posixpath.normpath("/" + folder.replace("\\", "/").lstrip("/"))
    return LOCAL + path.encode(errors="replace").decode()


def is_local(scope: str) -> bool:
    return scope.startswith(LOCAL)


def unknown(source: str, session: str) -> str:
    """Each session has its own, since two unknown folders may be two owners'."""
    return local(f"{UNKNOWN_FOLDER}/{source}/{re.sub(r'[^A-Za-z0-9_-]', '_', session)}")


def is_unknown(scope: str) -> bool:
    return contains(LOCAL + UNKNOWN_FOLDER, scope)


def slug_of(folder: str) -> str:
    """A folder as Cursor names its project. Several folders can share one."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")


def owner_of(scope: str) -> str:
    """The boundary that evidence never crosses. A folder with no remote is its own owner."""
    return scope if is_local(scope) else "/".join(scope.split("/")[:2])


def contains(outer: str, inner: str) -> bool:
    return outer in (GLOBAL, inner) or inner.startswith(outer.rstrip("/") + "/")


def widening(scope: str) -> list[str]:
    """The scopes that contain this one, widest first, and then itself."""
    parts = [] if scope == GLOBAL else scope.split("/")
    return [GLOBAL, *("/".join(parts[:count]) for count in range(2, len(parts) + 1))]


def from_remote(url: str) -> str | None:
    """The scope of a remote in any of git's spellings, less credentials. None for a path."""
    scheme, separator, rest = url.strip().partition("://")
    if separator:
        if scheme.lower() == "file":
            return None
        # People paste passwords holding "/" and "@" unescaped, so cut at the last "@".
        host, _, path = rest.rpartition("@")[2].partition("/")
        host = re.sub(r":\d*$", "", host)
    else:
        host, colon, path = scheme.rpartition("@")[2].partition(":")
        if not colon or len(host) < 2:
            return None
    host = host.lower().removeprefix("www.")
    path = re.split(r"[?#]", path)[0].lower().rstrip("/").removesuffix(".git")
    parts = [part for part in path.split("/") if part not in ("", ".", "..", "~")]
    host, parts = _without_transport(_HOST_ALIASES.get(host, host), parts)
    if not parts or not re.fullmatch(r"\w[\w.-]*", host):
        return None
    return "/".join([host, *parts])


def _without_transport(host: str, parts: list[str]) -> tuple[str, list[str]]:
    """Drop the path segments that Azure DevOps and Bitbucket Server add for one protocol only."""
    if host.endswith(".visualstudio.com"):
        parts = [host.partition(".")[0], *(p for p in parts if p != "defaultcollection")]
        host = "dev.azure.com"
    if host == "dev.azure.com":
        return host, [part for part in parts if part not in ("v3", "_git")]
    if len(parts) == 3 and parts[0] == "scm":
        return host, parts[1:]
    return host, parts
