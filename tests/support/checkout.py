import shutil
import subprocess

from tests.support import ON_WINDOWS, ROOT, WHEELS, require

_SHIPPED = (".claude-plugin", "bin", "evals", "hooks", "scripts", "skills")
_SHIPPED_FILES = ("LICENSE", "README.md", "plugin.json", "pyproject.toml", "requirements.txt")


def offline_installs():
    """The variables that make pip and uv install from the downloaded wheels."""
    require(WHEELS.is_dir(), "run scripts/check, which downloads the wheels")
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": WHEELS.as_uri(),
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": WHEELS.as_uri(),
    }


def git(folder, *arguments):
    require(shutil.which("git"), "git is not installed")
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    for arguments in (["init"], ["add", "-A"], ["commit", "--allow-empty", "-m", "all"]):
        git(folder, *arguments)
    return folder


def make_repository(folder):
    """With one commit. Under Wine, which has no git, only the folder by which a repository is known."""
    if ON_WINDOWS and not shutil.which("git"):
        (folder / ".git").mkdir()
        return folder
    return commit_all(folder)


def add_worktree(repository, path):
    git(repository, "worktree", "add", path)


def checkout(folder):
    """What a user would clone: the working tree, without the development tools."""
    for name in _SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "results"))
    for name in _SHIPPED_FILES:
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return make_repository(folder)
