"""Shows a change as a diff in which no key can be read."""

import re
from difflib import unified_diff

from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from shadowclone.core.revisions.plan import Change

# In these tables of a settings file any value may be a key, whatever it is called.
_TABLE = re.compile(r'"(?:env|\w*[hH]eaders)"\s*:\s*\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+')
_VALUE = re.compile(r'("(?:[^"\\]|\\.)*+"\s*:\s*)"(?:[^"\\]|\\.)*+"')
# A command that prints a key may hold it.
_HELPER = re.compile(r'("\w*(?:Helper|AuthRefresh|CredentialExport)"\s*:\s*)"(?:[^"\\]|\\.)*+"')


def masked_diff(change: Change, name: str, new_name: str | None = None) -> str:
    """Return a unified diff of the change, with the secrets on both sides redacted."""
    if b"\0" in (change.before or b"") + (change.after or b""):
        return f"Binary file {name} differs\n"
    before, after = _masked_lines(change.before), _masked_lines(change.after)
    old = "/dev/null" if change.before is None else name
    new = "/dev/null" if change.after is None else new_name or name
    lines = unified_diff(before, after, old, new, lineterm="")
    return "".join(f"{line}\n" for line in lines) or f"Changed: {name}\n"


def _masked_lines(content: bytes | None) -> list[str]:
    text = (content or b"").decode("utf-8-sig", "replace")
    text = _TABLE.sub(lambda table: _VALUE.sub(rf'\1"{PLACEHOLDER}"', table[0]), text)
    text = _HELPER.sub(rf'\1"{PLACEHOLDER}"', text)
    return redact(text).splitlines()
