"""Tells the files that editors, systems and tools leave in a skill from the skill's own."""

import re

_NAMES = frozenset(
    ".git .hg .svn .jj .idea __pycache__ .pytest_cache .mypy_cache .ruff_cache .ipynb_checkpoints "
    ".ds_store __macosx .appledouble thumbs.db ehthumbs.db desktop.ini .directory @eadir "
    ".stfolder .stversions .dropbox .dropbox.attr 4913".split()
)
_PATTERN = re.compile(
    r"""
      \.\#.* | \#.*\# | .*~ | \..*\.s[uvw][a-z] | .*\.(?:sw[nopx]|kate-swp|crswap|save(?:\.\d+)?)
    | .*___jb_\w+___ | ~\$.* | \.~lock\..* | \.(?:goutputstream-|nfs[0-9a-f]|fuse_hidden).*
    | \._.* | icon\r | .*:zone\.identifier | .*\.(?:orig|rej|bak|tmp|shadowclone-draft)
    # git mergetool
    | .*_(?-i:BACKUP|BASE|LOCAL|REMOTE)_\d+(?:\.\w+)?
    # Syncthing, Dropbox, Nextcloud, ownCloud, rclone, iCloud, Google Drive and file managers
    | .*\.sync-conflict-\d.* | .*\(.*(?:conflicted\ copy|(?:case|sync)\ conflict).*
    | .*_conflict-\d{8}.* | .*\.conflict\d+ | \..*\.icloud
    | skill(?:\ (?:\d+|\(\d+\)|(?:-\ |\()?copy\b.*)|-(?:desktop|laptop)-\w+)\.md
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_litter(path: str) -> bool:
    """Return whether a path within a skill is litter, or lies in a folder that is."""
    return any(part.lower() in _NAMES or _PATTERN.fullmatch(part) for part in path.split("/"))
