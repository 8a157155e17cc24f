"""Starts `bin/memory-loop`, first installing the dependencies, as Claude Code does not. It never compiles."""

from __future__ import annotations

import os
import sys
import zlib

from memory_loop.core import language, system
from memory_loop.core.errors import Unfinished
from memory_loop.core.language import tr

_INSTALL_SECONDS = 300
_STAGING_PREFIX = "partial-"
_MANIFEST = "installed.txt"
# With pip's own retries, being offline would take minutes to report.
_PIP_DEFAULTS = {"PIP_RETRIES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
# These say where pip may install, and a private folder is none of those places. They outrank pip.conf.
_PIP_OVERRIDES = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_REQUIRE_VENV": "0", "PIP_USER": "0"}

# How pip and uv word each failure.
_NO_PIP = "No module named pip"
_NO_NETWORK = (
    r"(?i)\b(New)?Connect(ion)?(Error|Timeout)|connection (broken|refused|failed)|(Proxy|SSL)Error"
    r"|failed to (connect|establish)|timed out|error sending request|network (was|is|connectivity)"
)
_NO_WHEEL = r"(?i)no matching distribution|no solution found|has no (usable )?wheels|ResolutionImpossible"


def launch(plugin_root: str) -> int:
    """Run the CLI on its own copy of the dependencies, installing them when they are not all there."""
    system.prepare_process()
    try:
        sys.path.insert(1, _dependencies(plugin_root))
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


def dependency_folder(plugin_root: str) -> str:
    """Where the dependencies are kept, whether or not they have been installed."""
    with open(os.path.join(plugin_root, "requirements.txt"), "rb") as file:
        pins = file.read()
    cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    return os.path.join(cache, "memory-loop", f"{system.wheel_tag()}-{zlib.crc32(pins):08x}")


def _dependencies(plugin_root: str) -> str:
    """The folder that holds the dependencies. They are installed first if any is missing."""
    folder = dependency_folder(plugin_root)
    if not _is_whole(folder):
        _install(plugin_root, folder)
    return folder


def _is_whole(folder: str) -> bool:
    """Whether every file that the installer recorded is there: a cache cleaner may leave the folders."""
    try:
        with open(os.path.join(folder, _MANIFEST), encoding="utf-8") as file:
            packages = file.read().split()
        return bool(packages) and all(_has_its_files(folder, f"{folder}/{name}/RECORD") for name in packages)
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


def _install(plugin_root: str, folder: str) -> None:
    """Try each installer with the pins. If none has wheels of those, try the ranges."""
    import re
    import shlex
    import subprocess

    from memory_loop.core.config import load_config

    language.choose(korean=load_config(os.getcwd()).speaks_korean(False))
    is_repair = os.path.lexists(folder)
    if is_repair:
        doing = tr(
            "some of its dependencies are gone, so reinstalling them", "의존성 일부가 없어져 다시 설치합니다"
        )
    else:
        doing = tr("installing its dependencies (first run only)", "의존성을 설치합니다(처음 한 번만)")
    print(f"memory-loop: {doing}...", file=sys.stderr)
    pins = ["--no-deps", "-r", os.path.join(plugin_root, "requirements.txt")]
    for wanted in (pins, _ranges(plugin_root)):
        outputs = []
        for installer in _installers(is_repair):
            flags = ["--quiet", "--only-binary", ":all:", "--upgrade", "--target", "packages"]
            try:
                return _install_with([*installer, *flags, *wanted], folder)
            except subprocess.CalledProcessError as error:
                outputs.append(error.stderr.decode(errors="replace"))
            except (OSError, subprocess.TimeoutExpired) as error:
                outputs.append(str(error))
        output = next((text for text in reversed(outputs) if _NO_PIP not in text), outputs[-1])
        if re.search(_NO_NETWORK, output) or not re.search(_NO_WHEEL, output):
            break
    launcher = os.path.join(plugin_root, "bin", "memory-loop").replace(os.sep, "/")
    raise Unfinished(f"{_explained(output)}\n  {shlex.quote(launcher)} --version")


def _ranges(plugin_root: str) -> list[str]:
    """The version ranges of the dependencies in pyproject.toml. Python cannot read TOML before 3.11."""
    with open(os.path.join(plugin_root, "pyproject.toml"), encoding="utf-8") as file:
        listed = file.read().partition("\ndependencies = [")[2].partition("\n]")[0]
    return listed.split('"')[1::2]


def _installers(is_repair: bool) -> list[list[str]]:
    import shutil

    pip = [sys.executable, "-m", "pip", "install", *system.pip_target_flags()]
    if not (uv := shutil.which("uv")):
        return [pip]
    # The damaged files are links into uv's cache, which may be as damaged.
    return [[uv, "pip", "install", "--python", sys.executable, *["--no-cache"] * is_repair], pip]


def _explained(output: str) -> str:
    """The message for a failed install: its cause and the first step, from the installer's output."""
    import re

    lines = output.strip().splitlines() or [""]
    cause = next((line for line in lines if line.lower().startswith("error")), lines[-1])
    python = sys.version.split()[0]
    if _NO_PIP in output:
        remedy = tr(
            "Install uv or pip (on Debian and Ubuntu, the python3-pip package)",
            "uv나 pip을 설치(Debian과 Ubuntu에서는 python3-pip 패키지)",
        )
    elif re.search(_NO_NETWORK, output):
        remedy = tr("Check the network and the package index", "네트워크와 패키지 인덱스를 확인")
    elif re.search(_NO_WHEEL, output):
        remedy = tr(
            f"The package index offers no wheel of it for Python {python} on this system. "
            "Put an earlier Python first on PATH, or check pip's index settings",
            f"패키지 인덱스에 이 시스템의 Python {python}용 wheel이 없습니다. "
            "이전 버전의 Python을 PATH 맨 앞에 두거나 pip의 인덱스 설정을 확인",
        )
    else:
        remedy = tr("Put that right", "이 문제를 해결")
    return tr(
        f"could not install its dependencies: {cause}\n{remedy}, then run this in a terminal:",
        f"의존성을 설치하지 못했습니다: {cause}\n{remedy}한 뒤, 터미널에서 다음을 실행하세요:",
    )


def _install_with(command: list[str], folder: str) -> None:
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
        packages = os.path.join(staging, "packages")
        with open(os.path.join(packages, _MANIFEST), "w", encoding="utf-8") as manifest:
            manifest.writelines(f"{name}\n" for name in os.listdir(packages) if name.endswith(".dist-info"))
        if not _is_whole(packages):
            raise OSError(
                tr(f"{command[0]} left some files out", f"{command[0]}: 일부 파일을 설치하지 않았습니다")
            )
        if os.path.lexists(folder) and not _is_whole(folder):
            with contextlib.suppress(FileNotFoundError):
                os.rename(folder, os.path.join(staging, "damaged"))
        try:
            os.rename(packages, folder)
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
