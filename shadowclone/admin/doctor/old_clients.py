"""Checks that an install suits the version of its client, and says what an old one lacks."""

from shadowclone.admin.doctor.finding import Finding
from shadowclone.agents.registry import client_of
from shadowclone.agents.versions import is_too_old, lacking_in
from shadowclone.deliver.installs.records import Install


def check_version(install: Install, version: str, finding: Finding) -> Finding:
    """Return `finding`, which is all else that is known of the install, with its version's part."""
    client, version = client_of(install.agent), version or install.old_client
    if not (client and version):
        return finding
    name, named, again = finding.check, f"{client.title} {version}", install.command("install")
    is_old = is_too_old(install.agent, version)
    if is_old and not install.old_client:
        return Finding(name, "problem", f"{named} is too old for hooks, and needs a file.", again)
    if install.old_client and not is_old:
        return Finding(name, "warning", f"{named} can take hooks now, and has only a file.", again)
    if is_old:
        lacks = "guards, rules that wait, live capture and learning at the end of a session"
        lacks = lacks if install.repo else f"each repository's own rules, {lacks}"
        detail = f"{named} is too old for hooks. It reads a file, and lacks {lacks}. "
        detail += f"Update it to {client.hooks_since} or later, and install again."
    elif lacking := lacking_in(install.agent, version):
        detail = f"{named} lacks {'; '.join(f'{what} ({v})' for v, what in lacking.items())}."
    else:
        return finding
    if finding.status != "ok":
        return finding._replace(detail=f"{finding.detail} {detail}")
    return Finding(name, "warning", detail, again if is_old else None)
