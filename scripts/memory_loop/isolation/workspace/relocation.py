"""Points the tools in a copy at the copy. Installers write the project's full path into what they install."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memory_loop.core.errors import AgentError
from memory_loop.isolation import process
from memory_loop.isolation.workspace.layout import editable_installs

_LONGEST_SHEBANG = 127
_START_SECONDS = 30
_MADE_AT = re.compile(rb"""VIRTUAL_ENV=["']?(/[^"'\n]*)""")
_PYTHON_SHEBANG = re.compile(rb"#!(/.*/bin/(?:python|pypy)[\w.]*)( -\w+)?\n")
_SEARCH_PATHS = (
    *("PATH", "PYTHONPATH", "NODE_PATH"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT"),
)


class Relocation:
    """Rewrites files of the copy. `moves` maps each old folder to its new place."""

    def __init__(self, moves: Mapping[Path, Path]) -> None:
        self._moves = moves
        # A new place stays as it is, even where it lies inside an old one.
        moves = {**{new: new for new in moves.values()}, **moves}
        self._spelled = {os.fsencode(old): os.fsencode(new) for old, new in moves.items()}
        self._spelled.update({old.as_uri().encode(): new.as_uri().encode() for old, new in moves.items()})
        olds = b"|".join(map(re.escape, sorted(self._spelled, key=len, reverse=True)))
        self._old = re.compile(rb"(?<![\w./])(?:%b)(?![\w.+@\x80-\xff-])" % olds)

    def mend_shebangs(self, scripts: Iterable[Path]) -> None:
        """Point each script's shebang at the copy. The rest is the project's own text, and stays."""
        self._rewrite(scripts, only_shebang=True)

    def mend_node_modules(self, folder: Path) -> None:
        self._rewrite([*folder.glob(".bin/*"), *folder.glob(".modules.yaml"), *folder.glob(".pnpm-*.json")])

    def mend_python_environment(self, folder: Path, root: Path) -> None:
        """Point the Python environment in `folder` at `root`, the copy that holds it."""
        records = folder.glob("lib/*/site-packages/*.dist-info/direct_url.json")
        files = [folder / "pyvenv.cfg", *folder.glob("bin/*"), *editable_installs(folder), *records]
        Relocation({**_first_places(folder, root), **self._moves})._rewrite(files)

    def _rewrite(self, paths: Iterable[Path], *, only_shebang: bool = False) -> None:
        for path in paths:
            if path.is_symlink() or not path.is_file():
                continue
            with path.open("rb") as file:
                first = file.readline(4096)
                if b"\0" in first or (only_shebang and not first.startswith(b"#!")):
                    continue
                rest = file.read()
            moved_first, moved_rest = self._moved(first), rest if only_shebang else self._moved(rest)
            if (moved_first, moved_rest) != (first, rest) and b"\0" not in rest:
                mode = stat.S_IMODE(path.stat().st_mode)
                path.unlink()  # it may be read-only
                path.write_bytes(_startable(moved_first) + moved_rest)
                path.chmod(mode)

    def _moved(self, text: bytes) -> bytes:
        return self._old.sub(lambda old: self._spelled[old[0]], text)


def bring_interpreter(real: Path, duplicate: Path) -> None:
    """Copy the interpreter, since a write to a link would reach it. Link to one that runs only in place."""
    shutil.copy2(real, duplicate)
    with suppress(AgentError):
        if process.run([str(duplicate), "-V"], Path(os.sep), _START_SECONDS).code == 0:
            return
    duplicate.unlink()
    duplicate.symlink_to(real)


def moved_variables(source: Path, target: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that lead into the source, as an activated environment's do, pointed at the copy."""
    real_source = source.resolve()

    def moved(entry: str) -> str:
        real = Path(os.path.realpath(entry)) if os.path.isabs(entry) else None
        if real is None or not real.is_relative_to(real_source):
            return entry
        return str(target / real.relative_to(real_source))

    given = {name: environment[name] for name in _SEARCH_PATHS if name in environment}
    changed = {name: os.pathsep.join(map(moved, value.split(os.pathsep))) for name, value in given.items()}
    return {name: value for name, value in changed.items() if value != given[name]}


def _first_places(environment: Path, root: Path) -> dict[Path, Path]:
    """Map the paths at which an environment was made to their places in the copy.

    It may have been made through a link, or in another checkout from which it was copied.
    """
    try:
        match = _MADE_AT.search((environment / "bin/activate").read_bytes())
    except OSError:
        match = None
    if not match:
        return {}
    made_at, inside = Path(os.fsdecode(match[1])), environment.relative_to(root).parts
    places = {made_at: environment}
    if inside and made_at.parts[2:][-len(inside) :] == inside:
        places[made_at.parents[len(inside) - 1]] = root
    return places


def _startable(line: bytes) -> bytes:
    """A script's first line, in a form that the system can start.

    A shebang cannot be long or hold a space. Then a shell starts Python, in lines that Python skips.
    """
    shebang = _PYTHON_SHEBANG.fullmatch(line)
    if not shebang or (b" " not in shebang[1] and len(line) <= _LONGEST_SHEBANG):
        return line
    python = os.fsencode(shlex.quote(os.fsdecode(shebang[1])))
    return b"#!/bin/sh\n'''exec' %b%b \"$0\" \"$@\"\n' '''\n" % (python, shebang[2] or b"")
