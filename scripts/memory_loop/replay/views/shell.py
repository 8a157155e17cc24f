"""Writes the words of a command for a person to copy. Pure."""

from __future__ import annotations

import re
import shlex

# shlex would also quote every Korean word.
_PLAIN = re.compile(r"[\w@./-]+")


def shell_word(word: str) -> str:
    """Quoted where it must be. A leading `~/` still means the home folder."""
    home, rest = ("~/", word[2:]) if word.startswith("~/") else ("", word)
    return home + (rest if _PLAIN.fullmatch(rest) else shlex.quote(rest))


def memory_loop(*words: str) -> str:
    return " ".join(["memory-loop", *map(shell_word, words)])


def blame_command(name: str, folder: str) -> str:
    """Blame tests the checkout in which it is started, so a failure in another one needs its `folder`."""
    blame = memory_loop("replay", "blame", name)
    return f"(cd {shell_word(folder)} && {blame})" if folder else blame
