"""Asks at the terminal. At every prompt, q quits and s skips."""

from __future__ import annotations

import sys
from collections.abc import Collection

from memory_loop.console import say

# The same keys, with a Korean keyboard layout on.
_KEYS = {"ㅂ": "q", "ㄴ": "s", "ㅁ": "a", "ㅍ": "v", "ㅛ": "y", "ㅜ": "n"}


class Quit(Exception):
    pass


class Skip(Exception):
    pass


def ask(prompt: str) -> str:
    try:
        reply = input(prompt).strip()
    except EOFError:
        say()
        raise Quit from None
    if not sys.stdin.isatty():
        say(reply)  # a terminal would have echoed it
    if _key(reply) == "q":
        raise Quit
    if _key(reply) == "s":
        raise Skip
    return reply


def choose(prompt: str, keys: Collection[str]) -> str:
    while (key := _key(ask(prompt))) not in keys:
        pass
    return key


def _key(reply: str) -> str:
    word = reply.casefold()
    return word[0] if word in ("quit", "skip", "accept", "veto", "yes", "no") else _KEYS.get(word, word)
