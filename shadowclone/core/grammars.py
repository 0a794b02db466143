"""Loads tree-sitter's parsers. Hooks use it."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Parser


@cache
def parser_for(language: str) -> Parser:
    # The grammar alone. Its package imports as much again as a whole hook may take.
    package = find_spec(name := f"tree_sitter_{language}")
    spec = PathFinder.find_spec("_binding", package.submodule_search_locations if package else [])
    if spec is None or spec.loader is None:
        raise ImportError(name)
    grammar = module_from_spec(spec)
    spec.loader.exec_module(grammar)
    return Parser(Language(grammar.language()))
