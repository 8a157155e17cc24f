"""Installs the pinned dependencies for `bin/memory-loop`, since Claude Code installs none."""

from __future__ import annotations

import os
import sys
import zlib

from memory_loop import language
from memory_loop.errors import Unfinished
from memory_loop.language import tr

_INSTALL_SECONDS = 300
_STAGING_PREFIX = "partial-"
# With pip's own retries, being offline would take minutes to report.
_PIP_DEFAULTS = {"PIP_RETRIES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
# These say where pip may install, and a private folder is none of those places. They outrank pip.conf.
_PIP_OVERRIDES = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_REQUIRE_VENV": "0", "PIP_USER": "0"}
_NETWORK_TROUBLE = "(?i)connect|network|timed out|resolve|offline|ssl|proxy|from versions: none|dns"


def launch(plugin_root: str) -> int:
    """Run the CLI on the pinned dependencies, installing them when they are not all there."""
    try:
        sys.path.insert(1, _dependencies(os.path.join(plugin_root, "requirements.txt")))
        from memory_loop.cli import main
    except KeyboardInterrupt:
        problem = tr("interrupted. Run the command again.", "중단했습니다. 명령을 다시 실행하세요.")
    except Unfinished as error:
        problem = str(error)
    else:
        return main()
    # A non-zero exit would abort the skill before the person saw the message.
    in_skill = sys.argv[1:3] == ["tutor", "start"]
    print(f"memory-loop: {problem}", file=sys.stdout if in_skill else sys.stderr)
    return 0 if in_skill else Unfinished.exit_code


def _dependencies(requirements: str) -> str:
    with open(requirements, "rb") as file:
        pins = file.read()
    cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    # Some wheels are compiled, so each Python version and platform has its own folder.
    platform = getattr(sys.implementation, "_multiarch", sys.platform)
    name = f"{sys.implementation.cache_tag}-{platform}-{zlib.crc32(pins):08x}"
    folder = os.path.join(cache, "memory-loop", name)
    packages = len({line.partition(b"==")[0] for line in pins.splitlines() if line[:1].isalpha()})
    if not _is_whole(folder, packages):
        _install(requirements, folder, packages)
    return folder


def _is_whole(folder: str, packages: int) -> bool:
    """Whether every file that the installer recorded is there: a cache cleaner may leave the folders."""
    try:
        records = [f"{folder}/{name}/RECORD" for name in os.listdir(folder) if name.endswith(".dist-info")]
        return len(records) >= packages and all(_has_its_files(folder, record) for record in records)
    except (OSError, ValueError):
        return False


def _has_its_files(folder: str, record: str) -> bool:
    with open(record, encoding="utf-8") as file:
        rows = [line.rsplit(",", 2) for line in file.read().splitlines()]
    return bool(rows) and all(
        os.stat(f"{folder}/{path}").st_size == int(size)
        for path, _, size in rows
        if size and not (path.startswith(("../", "bin/", '"')) or path.endswith(".pyc"))
    )


def _install(requirements: str, folder: str, packages: int) -> None:
    import shlex
    import shutil
    import subprocess

    from memory_loop.config import load_config

    def arguments(target: str) -> list[str]:
        return ["--quiet", "--no-deps", "--upgrade", "--target", target, "-r", requirements]

    language.choose(korean=load_config(os.getcwd()).speaks_korean(False))
    pip = [sys.executable, "-m", "pip", "install", "--prefix=", "--root=/"]
    uv = shutil.which("uv")
    uv_flags = ["--python", sys.executable]
    if os.path.lexists(folder):
        uv_flags.append("--no-cache")  # the files are links into uv's cache, which may be as damaged
        doing = tr(
            "some of its dependencies are gone, so reinstalling them", "의존성 일부가 없어져 다시 설치합니다"
        )
    else:
        doing = tr("installing its dependencies (first run only)", "의존성을 설치합니다(처음 한 번만)")
    print(f"memory-loop: {doing}...", file=sys.stderr)
    outputs = []
    for installer in [[uv, "pip", "install", *uv_flags], pip] if uv else [pip]:
        try:
            _install_with([*installer, *arguments("packages")], folder, packages)
            return
        except subprocess.CalledProcessError as error:
            outputs.append(error.stderr.decode(errors="replace"))
        except (OSError, subprocess.TimeoutExpired) as error:
            outputs.append(str(error))
    by_hand = [*map("=".join, _PIP_OVERRIDES.items()), shlex.join([*pip, *arguments(folder)])]
    raise Unfinished(f"{_explained(outputs)}\n  {' '.join(by_hand)}")


def _explained(outputs: list[str]) -> str:
    """The cause and the first step, from what the last installer that could start had to say."""
    import re

    started = [each for each in outputs if "No module named pip" not in each]
    output = (started or outputs)[-1]
    lines = output.strip().splitlines() or [""]
    cause = next((line for line in lines if line.lower().startswith("error")), lines[-1])
    if not started:
        first = tr(
            "Install uv or pip (python3 -m ensurepip --user, or your system's python3-pip package)",
            "uv나 pip을 설치(python3 -m ensurepip --user 또는 시스템의 python3-pip 패키지)",
        )
    elif re.search(_NETWORK_TROUBLE, output):
        first = tr("Check the network and the package index", "네트워크와 패키지 인덱스를 확인")
    else:
        first = tr("Put that right", "이 문제를 해결")
    return tr(
        f"could not install its dependencies: {cause}\n{first}, then run this in a terminal:",
        f"의존성을 설치하지 못했습니다: {cause}\n{first}한 뒤, 터미널에서 다음을 실행하세요:",
    )


def _install_with(command: list[str], folder: str, packages: int) -> None:
    """Install aside and rename, so that no half-made folder is used, whoever else is installing."""
    import contextlib
    import subprocess
    import tempfile

    cache = os.path.dirname(folder)
    os.makedirs(cache, exist_ok=True)
    _remove_abandoned(cache)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=cache) as staging:
        subprocess.run(
            command,
            cwd=staging,
            env={**_PIP_DEFAULTS, **os.environ, **_PIP_OVERRIDES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INSTALL_SECONDS,
            check=True,
        )
        if not _is_whole(os.path.join(staging, "packages"), packages):
            raise OSError(
                tr(f"{command[0]} left some files out", f"{command[0]}: 일부 파일을 설치하지 않았습니다")
            )
        if os.path.lexists(folder) and not _is_whole(folder, packages):
            with contextlib.suppress(FileNotFoundError):
                os.rename(folder, os.path.join(staging, "damaged"))
        try:
            os.rename(os.path.join(staging, "packages"), folder)
        except OSError:
            if not os.path.isdir(folder):
                raise


def _remove_abandoned(cache: str) -> None:
    import contextlib
    import shutil
    import time

    for entry in os.scandir(cache):
        with contextlib.suppress(OSError):
            age = time.time() - entry.stat().st_mtime
            if entry.name.startswith(_STAGING_PREFIX) and age > 2 * _INSTALL_SECONDS:
                shutil.rmtree(entry.path)
