"""A path has one form, whichever system recorded it."""

import pytest

from memory_loop.core.system import paths
from memory_loop.transcripts.site import with_paths_moved
from tests.support.sessions import TESTED, Log, watch

SHOP = "C:\\shop"


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("C:\\shop\\a.js", "", "C:/shop/a.js"),
        ("c:/shop/a.js", "", "C:/shop/a.js"),
        ("\\\\?\\c:\\shop", "", "C:/shop"),
        ("\\\\nas\\share\\a", "", "//nas/share/a"),
        ("/c/shop/a.js", SHOP, "C:/shop/a.js"),
        ("/mnt/d/a.js", SHOP, "D:/a.js"),
        ("src\\a.js", SHOP, "src/a.js"),
        ("/tmp/a", SHOP, "/tmp/a"),
        ("/c/shop/a.js", "/home/me", "/c/shop/a.js"),
        ("odd\\name", "/home/me", "odd\\name"),
    ],
)
def test_one_form(path, folder, expected):
    assert paths.one_form(path, folder) == expected


def test_no_path_climbs_above_its_drive():
    assert paths.joined(SHOP, "..\\..\\etc") == "C:/etc"


def test_only_windows_ignores_the_case_of_a_folder():
    assert paths.inside("C:/Shop", "C:/shop/Src/a") == "Src/a"
    assert paths.inside("/Shop", "/shop/a") == paths.inside("C:/shop", "C:/shop-2/a") == ""


def test_each_spelling_of_a_folder_moves():
    text = "C:\\shop\\a c:/shop/b /c/shop/c C:\\shop-2"
    assert with_paths_moved(text, "C:/shop", "/copy") == "/copy\\a /copy/b /copy/c C:\\shop-2"


def audited(cli, log):
    report = cli.json("audit", "--sessions", log.save().path)
    return [(each["opportunities"], each["violations"]) for each in report["monitors"]]


@pytest.mark.parametrize(
    "path",
    ["C:\\shop\\src\\a.js", "c:/shop/src/a.js", "/c/shop/src/a.js", "C:\\Shop\\src\\a.js", "src\\a.js"],
)
def test_a_monitor_sees_an_edit_on_windows(cli, path):
    watch(cli, {"id": "quiet", "when": {"edits": "src/**"}, "never": {"writes": "console"}})
    log = Log("a", cwd=SHOP).prompt().call("Write", file_path=path, content="console.log(1)")
    assert audited(cli, log.call("Write", file_path="C:\\other\\src\\a.js", content="console")) == [(1, 1)]


def test_only_an_edit_inside_the_project_makes_a_test_stale(cli):
    watch(cli, TESTED)
    log = Log("a", cwd=SHOP).prompt().call("PowerShell", command="pytest")
    log.call("Write", file_path="C:\\Temp\\message", content="m").bash("git commit")
    log.bash("echo x >> /c/shop/a.py").call("PowerShell", command="git commit")
    assert audited(cli, log) == [(2, 1)]
