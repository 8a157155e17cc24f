"""Reads text that a person saved, in whatever encoding their editor chose."""

from __future__ import annotations

import codecs
import re
import sys
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.errors import Refused, cause_of
from memory_loop.core.language import tr

MAX_FILE_BYTES = 5_000_000

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class UserText(NamedTuple):
    text: str
    guessed_encoding: str = ""


def read_file(path: Path) -> UserText:
    try:
        if path.exists() and not path.is_file():
            raise Refused(
                tr(
                    f"{path} is not a regular file. Name a text file.",
                    f"{path}: 일반 파일이 아닙니다. 텍스트 파일을 지정하세요.",
                )
            )
        with path.open("rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        remedy = tr("Check the path and its permissions.", "경로와 권한을 확인하세요.")
        raise Refused(f"{path}: {cause_of(error)}. {remedy}") from None


def read_stdin() -> str:
    return decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "stdin").text


def decode(data: bytes, name: str) -> UserText:
    if len(data) > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 1_000_000
        raise Refused(
            tr(
                f"{name} is larger than the limit of {limit} MB. Split it.",
                f"{name}: 크기 한도({limit} MB)를 넘습니다. 파일을 나누세요.",
            )
        )
    encoding = _unicode_encoding(data)
    guessed = ""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        guessed = _legacy_encoding(data) if encoding == "utf-8" else ""
        if not guessed:
            line = data.count(b"\n", 0, error.start) + 1
            raise Refused(
                tr(
                    f"{name}:{line} is not valid {encoding.upper()}. Save it as UTF-8.",
                    f"{name}:{line}: 올바른 {encoding.upper()} 텍스트가 아닙니다. UTF-8로 저장하세요.",
                )
            ) from None
        text = data.decode(guessed)
    if "\0" in text:
        raise Refused(
            tr(f"{name} is not text. Save it as UTF-8.", f"{name}: 텍스트가 아닙니다. UTF-8로 저장하세요.")
        )
    return UserText(text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n"), guessed)


def _unicode_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 16:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    """Guess Windows' Korean or Western code page. Gives "" if neither fits, or for UTF-8 with a bad byte."""
    as_utf8 = data.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(re.findall("[^\0-\x7f]", as_utf8)) - damaged > damaged:
        return ""
    for encoding, evidence in (("cp949", "[가-힣]{2}"), ("cp1252", "")):
        try:
            if re.search(evidence, data.decode(encoding)):
                return encoding
        except UnicodeDecodeError:
            continue
    return ""
