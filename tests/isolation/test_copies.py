"""A copy works by itself, and nothing in it leads back."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_loop.isolation import workspace
from memory_loop.isolation.workspace import relocation
from memory_loop.isolation.workspace.warnings import warnings_before_copy
from tests.support import contents, needs_posix, write
from tests.support.checkout import commit_all, git

WHERE = "import sys, app; print(sys.prefix); print(app.__file__)"
INSTALLS = {
    "a .pth file": {"app.pth": "{project}/src\n"},
    "an egg link": {"app.egg-link": "{project}/src\n.", "easy-install.pth": "{project}/src\n"},
    "a finder": {
        "__editable__.app.pth": "import __editable___app_finder\n",
        "__editable___app_finder.py": "import sys\nsys.path.append('{project}/src')\n",
    },
}


def script(path, text):
    write(path, text).chmod(0o755)


def python_project(project, install="a .pth file"):
    needs_posix()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    [site] = project.glob(".venv/lib/*/site-packages")
    for name, text in INSTALLS[install].items():
        write(site / name, text.format(project=project))
    write(project / "src/app.py", "")
    for path in (".venv/bin/where", "tools/where"):
        script(project / path, f"#!{project}/.venv/bin/python\n{WHERE}\n")
    return site


def output(command, folder, **variables):
    needs_posix()
    environment = {**os.environ, **variables}
    return subprocess.check_output(
        ["bash", "-ec", command], cwd=folder, env=environment, text=True
    ).splitlines()


def its_own(copy):
    return [f"{copy}/.venv", f"{copy}/src/app.py"]


def warnings(project, with_env_files=True):
    return "\n".join(map(str, warnings_before_copy(project, with_env_files=with_env_files)))


@pytest.mark.parametrize("install", INSTALLS)
def test_a_virtual_environment_runs_in_the_copy_and_imports_the_copy(project, tmp_path, install):
    python_project(project, install)
    assert output(".venv/bin/where", project) == its_own(project)
    before, copy = contents(project), tmp_path / "copy"
    workspace.copy(project, copy)
    for command in (".venv/bin/where", "tools/where", f". .venv/bin/activate; python -c '{WHERE}'"):
        assert output(command, copy) == its_own(copy)
    assert not [
        name for name, data in contents(copy).items() if bytes(project) in data and ".pyc" not in name
    ]
    assert all(path.resolve().is_relative_to(copy) for path in copy.glob(".venv/bin/python*"))
    assert contents(project) == before
    assert warnings(project) == ""


@pytest.mark.parametrize("name", ["a b", "long" * 40, "한글"])
def test_a_copy_of_a_copy_works_under_any_name(project, tmp_path, name):
    python_project(project)
    write(".gitignore", ".venv\n__pycache__\n")
    commit_all(project)
    workspace.copy(project, tmp_path / f"{name}-first")
    workspace.copy(tmp_path / f"{name}-first", tmp_path / name)
    assert output(".venv/bin/where", tmp_path / name) == its_own(tmp_path / name)
    assert git(tmp_path / name, "log", "--format=%s").strip() == "Start"
    assert git(tmp_path / name, "status", "--short") == ""


def test_an_environment_taken_from_another_checkout_leads_to_neither(project, tmp_path):
    python_project(project)
    shutil.copytree(project, tmp_path / "second", symlinks=True)
    workspace.copy(tmp_path / "second", tmp_path / "copy")
    assert output(".venv/bin/where", tmp_path / "copy") == its_own(tmp_path / "copy")


def test_a_copy_inside_its_source_is_moved_once(project):
    python_project(project)
    (project / "scratch").mkdir()
    workspace.copy(project, project / "scratch/copy")
    assert output(".venv/bin/where", project / "scratch/copy") == its_own(project / "scratch/copy")


def test_an_activated_environment_is_swapped_for_the_copys(project, tmp_path):
    python_project(project)
    workspace.copy(project, tmp_path / "copy")
    active = {"PATH": f"{project}/.venv/bin:{os.environ['PATH']}", "VIRTUAL_ENV": f"{project}/.venv"}
    moved = relocation.moved_variables(
        project, tmp_path / "copy", {**active, "NODE_PATH": f"{project}-other"}
    )
    assert set(moved) == set(active)
    assert output("where", tmp_path / "copy", **moved) == its_own(tmp_path / "copy")


def test_node_modules_and_hard_links_stay_in_the_copy(project, tmp_path):
    stored = write(tmp_path / "store/index.js", "stored")
    shim = f'#!/bin/sh\necho "{project}/node_modules/.pnpm:{project}-other"\n'
    script(project / "node_modules/.bin/tool", shim)
    script(project / "node_modules/.pnpm/a@1/node_modules/.bin/tool", shim)
    os.link(stored, project / "node_modules/.pnpm/a@1/index.js")
    write(project / "packages/lib/index.js", f"// lives in {project}")
    (project / "node_modules/lib").symlink_to(project / "packages/lib")
    (project / "node_modules/linked").symlink_to(stored.parent)
    before, copy = contents(project), tmp_path / "copy"

    workspace.copy(project, copy)
    assert (copy / "packages/lib/index.js").read_text() == f"// lives in {project}"
    edits = "echo x > lib/index.js; echo x > .pnpm/a@1/index.js; test ! -e linked"
    printed = output(f"{edits}; .bin/tool; .pnpm/a@1/node_modules/.bin/tool", copy / "node_modules")
    assert printed == [f"{copy}/node_modules/.pnpm:{project}-other"] * 2
    assert contents(project) == before
    assert "node_modules/linked" in warnings(project)


def test_env_files_are_left_out_or_warned_of(project, tmp_path):
    secret = [".env", ".env.local", "api/prod.env", ".envrc", ".claude/settings.local.json"]
    kept = [".env.example", "api/.env/pyvenv.txt", "env.py"]
    for name in (*secret, *kept):
        write(project / name, "SECRET" if name in secret else "")
    commit_all(project)
    workspace.copy(project, tmp_path / "without", with_env_files=False)
    workspace.copy(project, tmp_path / "with")
    assert git(tmp_path / "without", "ls-files").split() == sorted(kept)
    assert not any((tmp_path / "without" / name).exists() for name in secret)
    assert all((tmp_path / "with" / name).exists() for name in secret)
    assert "includes .env, .env.local, .envrc, ... (+2)" in warnings(project)
    assert "`env_files: true`" in warnings(project, with_env_files=False)


def test_a_copy_for_reading_has_only_the_markdown_of_packages(project, tmp_path):
    for name in (
        "src/a.js",
        "node_modules/a/AGENTS.md",
        "node_modules/a/lib/a.js",
        "v/pyvenv.cfg",
        "v/lib/a.py",
    ):
        write(project / name, "")
    workspace.copy_for_reading(project, tmp_path / "copy")
    assert sorted(contents(tmp_path / "copy")) == ["node_modules/a/AGENTS.md", "src/a.js"]


def test_what_a_copy_cannot_mend_is_said_first(project, tmp_path, monkeypatch):
    needs_posix()
    write(tmp_path / "outside/lib/python3.11/site-packages/app.pth", f"{project}\n")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "outside"))
    for name in ("poetry.lock", "build/CMakeCache.txt", "package.json", "web/package.json", "node_modules/a"):
        write(project / name, "")
    for words in ("imports the real", "keeps its Python environment elsewhere", "CMake"):
        assert words in warnings(project)
    assert f"lacks the packages installed in {project}" in warnings(project / "web")

    write(python_project(project) / "sibling.pth", f"{Path.home()}\n")
    assert f"editable install of {Path.home()}" in warnings(project)
