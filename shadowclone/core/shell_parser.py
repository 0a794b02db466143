"""Parses shell commands. Hooks use it."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser


def parse(source: bytes) -> Node:
    return _parser().parse(source).root_node


def text_of(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")


@cache
def _parser() -> Parser:
    # The grammar alone. Its package imports as much again as a whole hook may take.
    package = find_spec("tree_sitter_bash")
    spec = PathFinder.find_spec("_binding", package.submodule_search_locations if package else [])
    if spec is None or spec.loader is None:
        raise ImportError("tree_sitter_bash")
    grammar = module_from_spec(spec)
    spec.loader.exec_module(grammar)
    return Parser(Language(grammar.language()))
