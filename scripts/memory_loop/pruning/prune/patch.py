"""Turns changed texts into a unified diff of the real bytes, whatever their line ends and encoding."""

from __future__ import annotations

import codecs
import difflib
import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import repository
from memory_loop.core.errors import Refused
from memory_loop.core.system.disk import portable_name, relative_path
from memory_loop.core.text import shell_word
from memory_loop.rules.rule import Reading
from memory_loop.storage import user_files

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


class Original(NamedTuple):
    """A file as it is on disk. `text` is how it was read: decoded, and with every line end as LF."""

    path: Path
    data: bytes
    text: str
    encoding: str

    def rewritten(self, text: str) -> bytes:
        """The bytes that read as `text`. Each line that stays keeps its own bytes."""
        body = self.data.removeprefix(codecs.BOM_UTF8)
        real, old, new = body.splitlines(keepends=True), _lines(self.text), _lines(text)
        newline = match[0] if (match := re.search(rb"\r\n|\r|\n", body)) else b"\n"
        parts = [self.data[: len(self.data) - len(body)]]
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            written = (line.encode(self.encoding).replace(b"\n", newline) for line in new[new_start:new_end])
            parts += real[start:end] if tag == "equal" else written
        return b"".join(parts)


class Patch(NamedTuple):
    root: Path
    """The folder that its paths start from."""
    diff: bytes


def apply_command(root: Path, patch_file: Path, here: Path) -> str:
    """The shell command that applies a patch, when it is typed in `here`."""
    file = shell_word(portable_name(str(patch_file)))
    folder = shell_word(root.as_posix() if root == Path(root.anchor) else relative_path(root, here))
    if repository.checkout_root(root) == root:
        return f"git apply {file}" if root == here else f"git -C {folder} apply {file}"
    return f"patch -p1 -i {file}" if root == here else f"patch -p1 -d {folder} -i {file}"


def original(reading: Reading) -> Original | None:
    """The reading's file as it is on disk.

    Gives None if no patch can describe the file: it is UTF-16 or UTF-32, or it changed since it was read.
    """
    path = Path(os.path.realpath(reading.path))  # neither git nor patch writes through a link
    try:
        data = path.read_bytes()
        text, guessed = user_files.decode(data, str(path))
    except (OSError, Refused):
        return None
    return (
        Original(path, data, text, guessed or "utf-8") if text == reading.source and 0 not in data else None
    )


def make(changes: Mapping[Original, str], project: Path) -> Patch:
    """The patch that gives each file its new text.

    Neither git nor patch accepts `..`, so a file outside the project makes every path start at `/`.
    """
    root = Path(os.path.realpath(repository.checkout_root(project) or project))
    if not all(file.path.is_relative_to(root) for file in changes):
        root = Path(root.anchor)
    return Patch(root, b"".join(line for file, text in changes.items() for line in _diff(file, text, root)))


def _diff(file: Original, text: str, root: Path) -> Iterator[bytes]:
    name = os.fsencode(file.path.relative_to(root).as_posix())
    old, new = (io.BytesIO(data).readlines() for data in (file.data, file.rewritten(text)))
    for line in difflib.diff_bytes(
        difflib.unified_diff, old, new, _quoted(b"a/" + name), _quoted(b"b/" + name)
    ):
        yield line if line.endswith(b"\n") else line + _NO_NEWLINE


def _quoted(name: bytes) -> bytes:
    """A name as git writes it: a tab ends one that has spaces, and any stranger one is a C string."""
    escaped = re.sub(rb'["\\\x00-\x1f]', lambda match: b"\\%03o" % match[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()
