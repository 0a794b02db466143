"""Parses shell commands. Hooks use it."""

from tree_sitter import Node

from shadowclone.core.grammars import parser_for


def parse(source: bytes) -> Node:
    return parser_for("bash").parse(source).root_node


def text_of(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")
