import os

import pytest

from memory_loop.audit import workers
from tests.support.sessions import TESTED, Log, watch

pytestmark = pytest.mark.skipif(workers.available() < 2, reason="this system reads sessions in one process")


def test_results_come_in_order_even_when_a_worker_dies():
    parent = os.getpid()

    def work(job):
        if job == 4 and os.getpid() != parent:
            os._exit(1)
        return job, os.getpid() == parent

    with workers.results(work, range(8), 2) as results:
        assert list(results) == [(job, job in (4, 6)) for job in range(8)]


def test_several_workers_find_what_one_does(cli, monkeypatch):
    watch(cli, TESTED)
    for number in range(24):
        log = Log(f"s{number}").bash(*["pytest"] * (number % 2), *["git commit"] * number).save()
    arguments = ("audit", "--sessions", log.path.parent, "--events")

    together = cli.json(*arguments, day="2026-03-05")
    monkeypatch.setattr(workers, "available", lambda: 1)
    assert together == cli.json(*arguments, day="2026-03-05")
    assert (together["monitors"][0]["opportunities"], together["monitors"][0]["violations"]) == (276, 132)
