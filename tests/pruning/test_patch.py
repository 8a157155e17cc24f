import shutil
import subprocess

import pytest

from memory_loop.pruning.prune import patch
from memory_loop.rules.rule import Reading
from memory_loop.storage.user_files import read_file
from tests.support import require, write


def read(path):
    return Reading(path.name, str(path), read_file(path).text)


def drop_and_apply(project, *paths):
    changes = {}
    for path in paths:
        reading = read(path)
        kept = (line for line in reading.source.split("\n") if "Drop" not in line)
        changes[patch.original(reading)] = "\n".join(kept)
    made = patch.make(changes, project)
    command = patch.apply_command(made.root, write(project.parent / "my prune.patch", made.diff), project)
    subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL)
    return command


@pytest.fixture(params=["git", "patch"])
def tool(request, project):
    require(shutil.which(request.param), f"needs {request.param}")
    if request.param == "git":
        subprocess.run(["git", "init", "-q"], check=True)
    return request.param


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"- A\n- Drop\n- B\n", b"- A\n- B\n"),
        (b"- A\r\n- Drop\r\n- B\r\n", b"- A\r\n- B\r\n"),
        (b"- A\r\n- Drop\n- B\n- C\r\n", b"- A\r\n- B\n- C\r\n"),
        (b"- A\r- Drop\r- B\r", b"- A\r- B\r"),
        (b"- Drop\n- B", b"- B"),
        (b"- A\r\n- Drop", b"- A"),
        (b"\xef\xbb\xbf- Drop\n- B\n", b"\xef\xbb\xbf- B\n"),
        ("- 가\x0c\u2028나  \n- Drop\n".encode(), "- 가\x0c\u2028나  \n".encode()),
        ("- 한글 규칙\r\n- Drop".encode("cp949"), "- 한글 규칙".encode("cp949")),
        (b"-- a\n++ b\n- Drop\n", b"-- a\n++ b\n"),
    ],
)
def test_it_applies_to_the_real_bytes(project, tool, before, after):
    path = write(project / "CLAUDE.md", before)
    assert drop_and_apply(project, path).startswith(tool)
    assert path.read_bytes() == after


@pytest.mark.parametrize("name", ["my rules.md", "규칙.md", 'a"b\\c\t.md'])
def test_any_name(project, tool, name):
    path = write(project / "docs" / name, "- A\n- Drop\n")
    drop_and_apply(project, path)
    assert path.read_text() == "- A\n"


def test_a_file_outside_the_project_and_one_behind_a_link(project, habits, tool):
    target = write(project / "AGENTS.md", "- A\r\n- Drop\r\n")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    drop_and_apply(project, project / "CLAUDE.md", write(habits, "- Drop\n- B\n"))
    assert (target.read_bytes(), habits.read_bytes()) == (b"- A\r\n", b"- B\n")
    assert (project / "CLAUDE.md").is_symlink()


def test_no_patch_for_utf16_or_a_file_that_has_changed(project):
    assert patch.original(read(write(project / "wide.md", "- A\n".encode("utf-16")))) is None
    reading = read(write(project / "CLAUDE.md", "- A\n"))
    write(project / "CLAUDE.md", "- B\n")
    assert patch.original(reading) is None
