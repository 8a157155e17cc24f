"""Pure helpers for text that users wrote."""

from __future__ import annotations

import json
import math
import re
import shlex
import unicodedata

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.patterns import lazy_regex

MAX_TEXT_CHARS = 20_000

# Control characters but tab and newline, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_HANGUL = lazy_regex("[\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3]")

# shlex would also quote every Korean word.
_PLAIN = lazy_regex(r"[\w@./-]+")


def printable(text: str) -> str:
    """Spell out whatever could drive the terminal."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    """Cut text to at most `limit` bytes of UTF-8, with a mark where it was cut."""
    data = text.encode(errors="replace")
    return text if len(data) <= limit else data[: limit - 3].decode(errors="ignore") + "…"


def clip_middle(text: str, limit: int) -> str:
    """Like `clip`, but keeps the end too. That is where a command with a long message has its flags."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text
    return clip(text, limit - limit // 3) + data[-(limit // 3) :].decode(errors="ignore")


def is_korean(text: str) -> bool:
    return not text.isascii() and _HANGUL.search(text) is not None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def accepted_text(text: str, name: str) -> str:
    """Text as it is stored: in NFC, within the limit, and whole even when the locale mangled argv."""
    if len(text) > MAX_TEXT_CHARS:
        raise Refused(
            tr(
                f"{name} has {len(text):,} characters. Shorten it to {MAX_TEXT_CHARS:,} at most.",
                f"{name}: {len(text):,}자입니다. {MAX_TEXT_CHARS:,}자 이하로 줄이세요.",
            )
        )
    try:
        return unicodedata.normalize("NFC", text.encode(errors="surrogateescape").decode())
    except UnicodeError:
        raise Refused(
            tr(
                f"{name} is not valid Unicode. Pass it as UTF-8.",
                f"{name}: 올바른 유니코드가 아닙니다. UTF-8로 전달하세요.",
            )
        ) from None


def digest(value: object) -> str:
    """SHA-256 of bytes, of text as UTF-8, or of anything else as canonical JSON."""
    import hashlib  # slow to load, and a guard's hook does without it

    if not isinstance(value, (str, bytes)):
        value = json.dumps(value, sort_keys=True, separators=(",", ":"))
    data = value if isinstance(value, bytes) else value.encode(errors="backslashreplace")
    return hashlib.sha256(data).hexdigest()


def normalized(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def estimated_tokens(text: str) -> int:
    """A rough count of tokens: one for four ASCII characters, and one for each other character."""
    narrow = len(text.encode("ascii", errors="ignore"))
    return math.ceil(narrow / 4) + len(text) - narrow


def shell_word(word: str) -> str:
    """The word, quoted for a shell if it must be. A leading `~/` still means the home folder."""
    home, rest = ("~/", word[2:]) if word.startswith("~/") else ("", word)
    return home + (rest if _PLAIN.fullmatch(rest) else shlex.quote(rest))


def memory_loop(*words: str) -> str:
    return " ".join(["memory-loop", *map(shell_word, words)])
