"""A rule's id, and the comment that carries it in the profile. Standard library only."""

import re
import zlib
from collections.abc import Container

ID_COMMENT = re.compile(r"<!--\s*rule\s([0-9a-f]{8})(?:\s(\w+))?\s*-->", re.IGNORECASE)


def id_for(scope: str, text: str) -> str:
    """Return a checksum of a scope and a text, which is a rule's default id."""
    return f"{zlib.crc32(f'{scope} {text}'.encode()):08x}"


def new_id(scope: str, text: str, taken: Container[str]) -> str:
    rule_id = id_for(scope, text)
    while rule_id in taken:
        rule_id = id_for(rule_id, text)
    return rule_id


def ids_in(content: bytes) -> set[str]:
    """Return the ids of the rules whose bullets are in a file."""
    found = ID_COMMENT.findall(content.decode(errors="replace"))
    return {rule_id.lower() for rule_id, _ in found}
