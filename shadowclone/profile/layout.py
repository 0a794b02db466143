"""Which file of the profile holds which scope. Standard library only."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from shadowclone.core.errors import UserError
from shadowclone.core.scope import names

# A name near the system's limit is cut into several, each but the last ending in this.
_GOES_ON = "%+/"
_MAX_NAME_BYTES = 190


def file_of(profile: Path, scope: str) -> Path:
    """Return the path of the profile file that holds a scope's rules."""
    if scope == names.GLOBAL:
        return profile / "global.md"
    top = "folders" if names.is_local(scope) else "remotes"
    parts = [_escape(part) for part in scope.removeprefix(names.LOCAL).split("/") if part]
    return Path(f"{profile.joinpath(top, *parts)}.md")


def scope_of(profile: Path, file: Path) -> str | None:
    """Return the scope that a file stands for, or None. Its fixed parts may be in any case."""
    name = str(file.relative_to(profile))[: -len(".md")].replace(_GOES_ON, "")
    top, *parts = map(unquote, name.split("/"))
    if top.lower() == "global" and not parts:
        return names.GLOBAL
    if top.lower() == "folders":
        return names.local("/".join(parts))
    return "/".join(parts).lower() if top.lower() == "remotes" and len(parts) > 1 else None


def _escape(part: str) -> str:
    escaped = re.sub(r"[%\x00-\x1f]", lambda match: quote(match[0]), part)
    # "notes.md" must not collide with the file for "notes", nor "._a" pass for an editor's draft.
    escaped = re.sub(r"\.(?=md$)|^\.(?=[_#])", "%2E", escaped)
    if len(escaped.encode()) <= _MAX_NAME_BYTES:
        return escaped
    return _GOES_ON.join(re.findall(".{1,40}", escaped.replace(".", "%2E")))


def profile_files(profile: Path) -> list[str]:
    """Return the paths of the profile's Markdown files, or raise if any may be out of sight."""
    found: list[str] = []
    _list_folder(str(profile), True, found)
    return sorted(found)


def _list_folder(folder: str, is_top: bool, found: list[str]) -> None:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except FileNotFoundError:
        return
    except OSError as error:
        # Skipping an unreadable folder would make every rule in it look deleted.
        raise UserError(f"Cannot read {folder}: {error.strerror}. Mend or move it.") from None
    for entry in entries:
        name, path = entry.name.lower(), entry.path
        is_lost = entry.is_symlink() and (
            not os.path.exists(path) or Path(folder).resolve().is_relative_to(Path(path).resolve())
        )
        if is_lost and name[0] != ".":
            raise UserError(f"The link {path} leads nowhere, or in a circle. Mend or move it.")
        if is_lost or (is_top and (name == "readme.md" or (name[0] == "." and entry.is_dir()))):
            continue
        if entry.is_dir():
            _list_folder(path, False, found)
        # Editors keep their locks and drafts under names like these.
        elif name.endswith(".md") and not name.startswith((".#", "._")):
            found.append(path)
