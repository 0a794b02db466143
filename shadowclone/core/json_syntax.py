"""Parses JSON as settings files have it, which may be with comments and trailing commas."""

import json
import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENT = re.compile(r"/[/*]")


class Dialect(IntEnum):
    """What a program accepts in its JSON. Each accepts all that the one before does."""

    PLAIN = 0
    COMMENTS = 1
    TRAILING_COMMAS = 2


def load_json(text: str, dialect: Dialect = Dialect.TRAILING_COMMAS) -> Any:
    """Return the text's value. It raises as `json.loads` does."""
    return json.loads(as_plain_json(text, dialect), parse_constant=int)  # No client takes NaN.


@lru_cache(maxsize=4)
def as_plain_json(text: str, dialect: Dialect = Dialect.TRAILING_COMMAS) -> str:
    """Return the text with spaces for what the dialect adds, so that every offset holds."""
    if dialect is Dialect.PLAIN:
        return text
    letters, last, comma = list(text), "[", None
    for token in tokens_of(text):
        span = slice(token.start_byte, token.end_byte)
        if token.type == "comment":
            letters[span] = (each if each in "\r\n" else " " for each in text[span])
            continue
        if comma is not None and token.type in ("]", "}") and dialect is Dialect.TRAILING_COMMAS:
            letters[comma] = " "
        comma = span.start if token.type == "," and last not in ("[", "{", ",") else None
        last = token.type
    return "".join(letters)


@lru_cache(maxsize=4)
def syntax_tree(text: str) -> "Node":
    """Return the root of the text's tree, in which a byte's offset is a character's."""
    from shadowclone.core.grammars import parser_for  # Late, since most hooks parse no settings.

    # The grammar knows no plus sign in an exponent.
    source = text.encode("ascii", "replace").replace(b"e+", b"e0").replace(b"E+", b"E0")
    return parser_for("json").parse(source).root_node


def tokens_of(text: str) -> Iterator["Node"]:
    """Yield the comments, values and punctuation in their order. A value of plain JSON is one."""
    waiting = [syntax_tree(text)]
    while waiting:
        node = waiting.pop()
        may_differ = node.has_error or _COMMENT.search(text, node.start_byte, node.end_byte)
        if node.child_count and node.type != "string" and may_differ:
            waiting += reversed(node.children)
        elif not node.is_missing:
            yield node
