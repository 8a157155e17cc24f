import time

import pytest

from memory_loop.core import clock
from memory_loop.core.config import load_config
from tests.support import configure, needs_posix, write


@pytest.fixture
def repository(project):
    (project / ".git").mkdir()
    (project / "a/b").mkdir(parents=True)
    return project


def test_the_nearest_repository_file_wins_over_the_users(repository):
    configure(tutorSessionCap=5, dayStartHour=0, unknown=1)
    write(repository / ".groundwork/memory-loop.json", {"tutorSessionCap": 6, "language": "ko"})
    write(repository / "a/.groundwork/memory-loop.json", {"tutorSessionCap": 7, "habitsPath": "H.md"})
    config = load_config(repository / "a/b")
    assert (config.session_cap, config.day_start_hour, config.language) == (7, 0, "auto")
    assert (config.habits_path, config.problems) == (str(repository / "a/H.md"), [])


def test_nothing_above_the_repository_counts(repository):
    write(repository.parent / ".groundwork/memory-loop.json", {"tutorSessionCap": 9})
    assert load_config(repository).session_cap == 3


@pytest.mark.parametrize(
    "content",
    ["{", "[]", b"\xff", {"habitsPath": "\ud800"}, *({"tutorSessionCap": v} for v in (0, True, "9", 1.5))],
)
def test_a_bad_file_or_value_warns_and_falls_back(repository, content):
    configure(tutorSessionCap=5)
    path = write(repository / ".groundwork/memory-loop.json", content)
    config = load_config(repository)
    assert config.session_cap == 5
    assert str(path) in config.problems[0]


@pytest.mark.parametrize("path", ["../secret.md", "~/secret.md", "/etc/hosts", "link.md", "../project2/x.md"])
def test_a_repository_names_no_path_outside_itself(repository, habits, path):
    needs_posix()
    (repository / "link.md").symlink_to("../secret.md")
    write(repository / ".groundwork/memory-loop.json", {"habitsPath": path, "extraLessonFiles": [path]})
    config = load_config(repository)
    assert config.lesson_files == [str(habits)]
    assert len(config.problems) == 2


@pytest.mark.parametrize(
    ("zone", "now", "day"),
    [
        ("KST-9", "2026-03-09T18:59:59Z", "2026-03-09"),
        ("KST-9", "2026-03-09T19:00:00Z", "2026-03-10"),
        ("EST5EDT,M3.2.0,M11.1.0", "2026-03-08T03:59:00-04:00", "2026-03-07"),
        ("EST5EDT,M3.2.0,M11.1.0", "2026-03-08T04:00:00-04:00", "2026-03-08"),
    ],
)
def test_the_day_starts_at_four_local_time(monkeypatch, zone, now, day):
    needs_posix()
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setenv("MEMORY_LOOP_NOW", now)
    time.tzset()
    assert clock.today(4).isoformat() == day


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("TUTOR_TODAY", value) for value in ("2026-02-30", "20260301", "9999-12-31")),
        ("MEMORY_LOOP_NOW", "2026-03-01T09:00:00"),
    ],
)
def test_a_bad_pin_exits_2(cli, name, value):
    assert name in cli("tutor", "due", code=2, **{name: value}).err
