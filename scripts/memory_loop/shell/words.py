"""Parses a script with tree-sitter, and turns its nodes into the words that a program would be given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from memory_loop.core.patterns import lazy_regex

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_EXPANSIONS = ("simple_expansion", "expansion")
_IN_DOUBLE_QUOTES = lazy_regex(r'\\([$`"\\])|\$(\w+)|\$\{(\w+)\}')
# Variables that are made from each other can double in length with each line.
_MAX_VALUE_CHARS = 10_000


def parsed(script: str) -> Node:
    from tree_sitter import Parser

    # A parser cannot be shared between threads, and costs little to make.
    return Parser(_bash()).parse(script.encode(errors="replace")).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def words_of(nodes: Iterable[Node], variables: Mapping[str, str]) -> list[str]:
    """The nodes' words, unquoted and with known variables filled in. Any other expansion stays as typed."""
    words: list[str] = []
    end = -1
    for node in nodes:
        value = value_of(node, variables)
        if node.start_byte == end and words:  # the grammar splits some words, such as `a$b$`
            words[-1] += value
        elif node.type in _EXPANSIONS and value != text_of(node):
            words += value.split()
        else:
            words.append(value)
        end = node.end_byte
    return words


def value_of(node: Node, variables: Mapping[str, str]) -> str:
    kind, text = node.type, text_of(node)
    if kind == "word":
        return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return unescaped(text[2:-1])
    if kind == "string":
        # Substitutions nest, and each level would go through all the text inside it again.
        is_costly = len(text) > _MAX_VALUE_CHARS and '"$(' in text[1:]
        return text[1:-1] if is_costly else _expanded(text[1:-1], variables)
    if kind in _EXPANSIONS:
        return _expanded(text, variables)
    if kind == "concatenation":
        return "".join(value_of(child, variables) for child in node.children)
    return text


def unescaped(text: str) -> str:
    """The text, with its backslash escapes read as `printf` reads them."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        value = match[1] or variables.get(match[2] or match[3], match[0])
        return value if len(value) <= _MAX_VALUE_CHARS else match[0]

    return _IN_DOUBLE_QUOTES.sub(replacement, text)


@lru_cache(maxsize=1)
def _bash() -> Language:
    """The grammar, from its extension alone. Its package is slow for a guard's hook to import."""
    from importlib.machinery import ExtensionFileLoader, PathFinder

    from tree_sitter import Language

    package = PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not (spec and isinstance(spec.loader, ExtensionFileLoader)):
        raise ImportError("tree_sitter_bash")
    binding = spec.loader.create_module(spec)
    spec.loader.exec_module(binding)
    return Language(binding.language())
